"""Stops a download that is not worth finishing, and refuses a compressed body that is cut short."""

import zlib

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, StopDownload
from scrapy.http import Headers, Response

from search.causes import INCOMPLETE
from search.extract.kinds import name_only, unreadable
from search.model import Result
from searchbot.middlewares.context import Component
from searchbot.middlewares.errors import NotFetched, too_large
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
        if meta.pop("is_name_only", False):
            return response.replace(body=response.body[:_SNIFFED_BYTES])
        if (reason := meta.pop("refusal", None)) and is_page:
            raise NotFetched(Result.REFUSED, reason, response.status)
        if "first_bytes" in meta:
            meta["download_maxsize"] = self._max_size  # For its decompression.
        elif is_page and response.body and (encoding := response.headers.get("Content-Encoding")):
            fails = meta.get("download_fail_on_dataloss", self.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS"))
            if fails and is_cut(response.body, encoding.strip().lower(), meta["download_maxsize"] or 2**31 - 1):
                raise NotFetched(Result.FAILED, INCOMPLETE(), response.status)
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        """Scrapy reads nothing of a file whose stated size is past the limit. Its start may let it be found by name."""
        meta = request.meta
        if isinstance(exception, DownloadCancelledError) and _is_sniffed(request) and not meta["received"]:
            return request.replace(
                meta=meta | {"first_bytes": _SNIFFED_BYTES, "refusal": too_large(meta["download_maxsize"])}
            )
        return None

    def _headers_received(self, headers: Headers, request: Request) -> None:
        if _is_sniffed(request) and headers.get("Content-Encoding", b"identity") == b"identity":
            self._heads[request] = ((headers.get("Content-Type") or b"").decode("latin-1"), bytearray())

    def _bytes_received(self, data: bytes, request: Request) -> None:
        meta = request.meta
        meta["received"] += len(data)
        if request in self._heads:
            content_type, head = self._heads[request]
            head += data[: _SNIFFED_BYTES - len(head)]
            if len(head) == _SNIFFED_BYTES:
                del self._heads[request]
                meta["is_name_only"] = name_only(content_type or None, bytes(head))
                if reason := unreadable(content_type or None, bytes(head)):
                    meta["refusal"] = reason
                if reason or meta["is_name_only"]:
                    raise StopDownload(fail=False)
        if "first_bytes" in meta and meta["received"] >= meta["first_bytes"]:
            raise StopDownload(fail=False)

    def _forget(self, request: Request) -> None:
        self._heads.pop(request, None)


def _is_sniffed(request: Request) -> bool:
    """A page with a callback is not, since that may read any type, such as JSON."""
    return "lease" in request.meta and not request.meta.get("any_type")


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
