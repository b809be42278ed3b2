"""Stops a download that is not worth finishing, and refuses a compressed body that is cut short."""

import zlib

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response

from search.causes import INCOMPLETE
from search.extract.kinds import unreadable
from search.model import Result
from searchbot.middlewares.context import Component
from searchbot.middlewares.errors import NotFetched
from searchbot.scrapy_internals import brotli, zstd

_SNIFFED_BYTES = 8192


class BodyMiddleware(Component):
    """A request with `first_bytes` in its meta gets about so many, however long the body is."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._max_size = self.settings.getint("DOWNLOAD_MAXSIZE")
        self._heads: dict[Request, tuple[str, bytearray]] = {}
        crawler.signals.connect(self._headers_received, signals.headers_received)
        crawler.signals.connect(self._bytes_received, signals.bytes_received)
        crawler.signals.connect(self._forget, signals.request_left_downloader)

    def process_request(self, request: Request) -> None:
        request.meta["received"] = 0
        request.meta.setdefault("download_maxsize", self._max_size)
        if "first_bytes" in request.meta:
            request.meta["download_maxsize"] = 0

    def process_response(self, request: Request, response: Response) -> Response:
        meta, is_page = request.meta, 200 <= response.status < 300
        if "first_bytes" in meta:
            meta["download_maxsize"] = self._max_size  # For its decompression.
        elif (reason := meta.pop("unreadable", None)) and is_page:
            raise NotFetched(Result.REFUSED, reason, response.status)
        elif is_page and response.body and (encoding := response.headers.get("Content-Encoding")):
            fails = meta.get("download_fail_on_dataloss", self.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS"))
            if fails and is_cut(response.body, encoding.strip().lower(), meta["download_maxsize"] or 2**31 - 1):
                raise NotFetched(Result.FAILED, INCOMPLETE(), response.status)
        return response

    def _headers_received(self, headers: Headers, request: Request) -> None:
        is_sniffed = "lease" in request.meta and not request.meta.get("any_type")  # A callback may read JSON, say.
        if is_sniffed and headers.get("Content-Encoding", b"identity") == b"identity":
            self._heads[request] = ((headers.get("Content-Type") or b"").decode("latin-1"), bytearray())

    def _bytes_received(self, data: bytes, request: Request) -> None:
        meta = request.meta
        meta["received"] += len(data)
        if "first_bytes" in meta and meta["received"] >= meta["first_bytes"]:
            raise StopDownload(fail=False)
        if request in self._heads:
            content_type, head = self._heads[request]
            head += data[: _SNIFFED_BYTES - len(head)]
            if len(head) == _SNIFFED_BYTES:
                del self._heads[request]
                if reason := unreadable(content_type or None, bytes(head)):
                    meta["unreadable"] = reason
                    raise StopDownload(fail=False)

    def _forget(self, request: Request) -> None:
        self._heads.pop(request, None)


def is_cut(body: bytes, encoding: bytes, limit: int) -> bool:
    """Whether a compressed stream breaks off within `limit` bytes. Scrapy would pass on the part that it can read."""
    try:
        if encoding == b"br":
            reader = brotli.Decompressor()
            return len(reader.process(body, output_buffer_limit=limit)) < limit and not reader.is_finished()
        if encoding == b"zstd":
            stream = zstd.ZstdDecompressor()
        elif encoding in (b"gzip", b"x-gzip", b"deflate"):
            has_header = encoding != b"deflate" or (body[0] & 15 == 8 and int.from_bytes(body[:2]) % 31 == 0)
            stream = zlib.decompressobj(zlib.MAX_WBITS | 32 if has_header else -zlib.MAX_WBITS)
        else:
            return False
        return len(stream.decompress(body, limit)) < limit and not stream.eof
    except (zlib.error, brotli.error, zstd.ZstdError):
        return True
