"""Digests and MinHash bands. They are stored, so any change here needs a migration."""

import hashlib
from collections.abc import Callable
from typing import AnyStr

import numpy as np

from search.dedup.words import checksums, encoded_words, mixed, trigrams, words
from search.document import Document
from search.model import Fingerprint

# Two texts with a Jaccard similarity of 0.8 share none of 16 bands of 4 values in one case of 4,600.
_BANDS, _ROWS = 16, 4
_MULTIPLIERS = (mixed(np.arange(1, _BANDS * _ROWS + 1, dtype=np.uint64)) | np.uint64(1)).reshape(-1, 1)
_CHUNK = 4096
MIN_WORDS = 12  # A shorter text is like another only when it is the same.


def fingerprint(document: Document) -> Fingerprint:
    return Fingerprint(digest(document.title, document.text), bands(document))


def digest(*texts: str) -> str:
    joined = "\n".join(" ".join(text.split()) for text in texts)
    return hashlib.sha256(joined.encode()).hexdigest()[:32]


def bands(document: Document) -> tuple[int, ...]:
    own_words = _core(document, encoded_words)
    if len(own_words) < MIN_WORDS:
        return ()
    grams = trigrams(checksums(own_words))
    chunks = [(_MULTIPLIERS * grams[start : start + _CHUNK]).min(axis=1) for start in range(0, len(grams), _CHUNK)]
    sums = mixed(np.min(chunks, axis=0)).reshape(_BANDS, _ROWS).sum(axis=1, dtype=np.uint64)
    return tuple((sums >> np.uint64(17)).tolist())


def core_words(document: Document) -> list[str]:
    """The words that a document is judged by: those of its main content, where that was found."""
    return _core(document, words)


def _core(document: Document, split: Callable[[str], list[AnyStr]]) -> list[AnyStr]:
    main = split(document.main)
    return main if len(main) >= MIN_WORDS else split(document.text)
