"""Stops a download that is not worth finishing, and refuses a compressed body that is cut short."""

import zlib

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, StopDownload
from scrapy.http import Headers, Response

from search.causes import INCOMPLETE
from search.extract.kinds import name_only, unreadable
from search.model import SIZE_LIMIT_HEADER, Result
from searchbot.middlewares.context import Component
from searchbot.middlewares.errors import NotFetched
from searchbot.scrapy_internals import brotli, zstd

_SNIFFED_BYTES = 8192


class BodyMiddleware(Component):
    """A request with `first_bytes` in its meta gets about so many, however long the body is."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._max_size = self.settings.getint("DOWNLOAD_MAXSIZE")
        self._fails_on_data_loss = self.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")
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
        if "received" not in meta:  # An earlier middleware has answered, as that for folders does.
            return response
        if meta.pop("is_name_only", False):
            return response.replace(body=response.body[:_SNIFFED_BYTES])
        if (reason := meta.pop("refusal", None)) and is_page:
            raise NotFetched(Result.REFUSED, reason, response.status)
        is_start = "first_bytes" in meta
        if is_start:
            meta["download_maxsize"] = self._max_size  # For its decompression.
        if not (is_page and response.body) or (is_start and not _is_sniffed(request)):
            return response
        limit = _SNIFFED_BYTES if is_start else meta["download_maxsize"] or 2**31 - 2
        body, is_whole = _unpacked(response, limit + 1)
        if _is_sniffed(request) and (is_start or len(body) > limit):
            response.headers.pop("Content-Encoding", None)
            response.headers[SIZE_LIMIT_HEADER] = str(meta["download_maxsize"])
            return response.replace(body=body[:_SNIFFED_BYTES])
        fails = meta.get("download_fail_on_dataloss", self._fails_on_data_loss)
        if fails and not is_whole and len(body) <= limit:  # Scrapy would pass on the part that it can read.
            raise NotFetched(Result.FAILED, INCOMPLETE(), response.status)
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        """Scrapy keeps nothing of a body past the size limit. Its start tells whether it is a file to find by name."""
        if isinstance(exception, DownloadCancelledError) and _is_sniffed(request) and "first_bytes" not in request.meta:
            return request.replace(meta=request.meta | {"first_bytes": _SNIFFED_BYTES})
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
    """Whether its first bytes decide if it is read. Not with a callback, which may read any type, such as JSON."""
    return "lease" in request.meta and not request.meta.get("any_type")


def _unpacked(response: Response, limit: int) -> tuple[bytes, bool]:
    """The body without its Content-Encoding, up to about `limit` bytes, and whether that is all of it."""
    body, encoding = response.body, (response.headers.get("Content-Encoding") or b"").strip().lower()
    try:
        if encoding == b"br":
            reader = brotli.Decompressor()
            return reader.process(body, output_buffer_limit=limit), reader.is_finished()
        if encoding == b"zstd":
            stream = zstd.ZstdDecompressor()
        elif encoding in (b"gzip", b"x-gzip", b"deflate"):
            has_header = encoding != b"deflate" or (body[0] & 15 == 8 and int.from_bytes(body[:2]) % 31 == 0)
            stream = zlib.decompressobj(zlib.MAX_WBITS | 32 if has_header else -zlib.MAX_WBITS)
        else:
            return body, True
        return stream.decompress(body, limit), stream.eof
    except (zlib.error, brotli.error, zstd.ZstdError):
        return b"", False
