"""Zstandard for stored values. Its own functions make a new context for each, which takes longer than a short text."""

import threading

import zstandard
from zstandard import ZstdError

__all__ = ["ZstdError", "compress", "decompress"]


class _Contexts(threading.local):
    def __init__(self) -> None:
        self.compressor, self.decompressor = zstandard.ZstdCompressor(), zstandard.ZstdDecompressor()


_contexts = _Contexts()


def compress(data: bytes) -> bytes:
    return _contexts.compressor.compress(data)


def decompress(data: bytes) -> bytes:
    return _contexts.decompressor.decompress(data)
