"""WARC: stored pages as `response` records, written and read.

What Searchbot knows of a page goes into record fields named Searchbot-*, which other readers ignore. A document that
was imported as text has no page, and becomes a `resource` record that holds its JSON line.
"""

import copy
import io
import json
import re
import string
from collections.abc import Iterator
from datetime import datetime
from http.client import responses
from importlib import metadata
from typing import IO, Annotated, Any, Literal, NamedTuple
from urllib.parse import quote

from pydantic import BaseModel, Field
from urllib3 import HTTPResponse
from urllib3.exceptions import DecodeError
from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from search import urls
from search.archive import lines
from search.archive.rows import Problem, Row, timestamp
from search.document import Document
from search.extract.dates import utc_offset
from search.model import Page
from search.vertical import Select, Source

MAX_PAGE_BYTES = 64 * 2**20

_MAX_TITLE_LENGTH = 300
_READING = "Searchbot-Reading"
_CHUNK = re.compile(rb"[0-9a-fA-F]+(;.*)?\r\n")
_LAST_CHUNK = re.compile(rb"(^|\n)0+(;.*)?\r\n(.+\r\n)*(\r\n)?\Z")
_LINE_TYPE = "application/json; profile=searchbot"
# The body is kept decoded and whole, so these would misdescribe it; and cookies are never kept.
_DROPPED_HEADERS = {"content-encoding", "transfer-encoding", "content-length", "set-cookie"}


class HowRead(BaseModel):
    """What the extraction of an exported page depended on, so that another vertical reads it the same way."""

    source: str | None = None
    kind: Literal["site", "news"]
    select: Select
    title: str
    published: float | None = None
    utc_offset: Annotated[int, Field(gt=-86400, lt=86400)] | None = None


class Capture(NamedTuple):
    place: str
    page: Page
    fetched: float
    ip: str | None
    how_read: HowRead | None
    is_whole: bool = True


class Skipped(NamedTuple):
    """A sound record that holds no document."""

    reason: str


class Writer:
    def __init__(self, out: IO[bytes], collection: str, *, compress: bool) -> None:
        self._warc = WARCWriter(out, gzip=compress, warc_version="1.1")
        software = f"Searchbot/{metadata.version('searchbot-engine')}"
        about = {"software": software, "format": "WARC File Format 1.1", "isPartOf": collection}
        self._warc.write_record(self._warc.create_warcinfo_record(None, about))

    def write_line(self, fields: dict[str, Any]) -> None:
        self._write("resource", fields, lines.encode(fields), {"Content-Type": _LINE_TYPE})

    def write_page(self, fields: dict[str, Any], page: Page, ip: str | None, source: Source) -> None:
        published = fields["published"] and timestamp(fields["published"])
        how = HowRead(
            source=fields["source"],
            kind=source.kind,
            select=source.select,
            title=fields["title"],
            published=published,
            utc_offset=utc_offset(datetime.fromisoformat(fields["published"])) if published else None,
        )
        headers = [(_ascii(name), _ascii(value)) for name, value in _kept(page.headers)]
        status = f"{page.status} {responses.get(page.status, 'OK')}"
        http = StatusAndHeaders(status, [*headers, ("Content-Length", str(len(page.body)))], protocol="HTTP/1.1")
        extra = {"WARC-IP-Address": ip, _READING: json.dumps(how.model_dump(exclude_none=True))}
        self._write("response", fields, page.body, extra, http)

    def _write(self, kind: str, fields: dict[str, Any], body: bytes, extra: dict[str, Any], http: Any = None) -> None:
        named = {
            "WARC-Date": f"{datetime.fromisoformat(fields['fetched']):%Y-%m-%dT%H:%M:%SZ}",
            "Searchbot-Content-Hash": fields["content_hash"],
            "Searchbot-Depth": fields["depth"],
            "Searchbot-Referrer": fields["referrer"],
        }
        headers = {name: str(value) for name, value in (named | extra).items() if value is not None}
        record = self._warc.create_warc_record(
            fields["url"], kind, io.BytesIO(body), len(body), warc_headers_dict=headers, http_headers=http
        )
        self._warc.write_record(record)


def read(stream: IO[bytes]) -> Iterator[Capture | Row | Skipped | Problem]:
    """What each record of an uncompressed stream holds."""
    number, last_page = 0, None
    try:
        for number, record in enumerate(WARCIterator(stream), 1):
            try:
                found = _content(record, f"record {number}", last_page)
                _read_to_end(record)
                last_page = found.page.url if isinstance(found, Capture) else last_page
                yield found
            except ValueError as error:
                yield Problem(f"record {number}", str(error))
    # warcio raises AttributeError for a response that names no URL, as one cut off in its header does.
    except (ArchiveLoadFailed, AttributeError):
        yield Problem(f"record {number + 1}", "the WARC is damaged from here on. Copy or make the file again")


def _content(record: Any, place: str, last_page: str | None) -> Capture | Row | Skipped:
    field, http, kind = record.rec_headers.get_header, record.http_headers, record.rec_type
    if record.content_type == _LINE_TYPE:
        return lines.decode(_body(record)[0].decode())._replace(place=place)
    if kind not in ("response", "resource", "conversion"):
        return Skipped(f"a {kind} record holds no page")
    if not field("WARC-Target-URI", "").lower().startswith(("http:", "https:")):
        return Skipped("its address is not http or https")
    if kind == "response" and (status := http.get_statuscode() if http else "missing") not in ("200", "203"):
        return Skipped(f"its HTTP status is {status}")
    url = urls.normalise(field("WARC-Target-URI"))
    try:
        fetched = timestamp(field("WARC-Date", ""))
    except ValueError as error:
        raise ValueError(f"its WARC-Date {error}") from None
    body, is_whole = _body(record)
    if kind == "response":
        page = Page(url, body, tuple(_kept(http.headers)), int(status))
    elif kind == "conversion" and url == last_page:
        return Skipped("it is a conversion of the page before it")
    elif kind == "conversion" and (record.content_type or "").startswith("text/plain"):
        return _converted(url, body, fetched, place)
    else:
        page = Page(url, body, (("Content-Type", record.content_type or ""),))
    return Capture(place, page, fetched, field("WARC-IP-Address"), _how_read(field(_READING)), is_whole)


def _converted(url: str, body: bytes, fetched: float, place: str) -> Row | Skipped:
    """A page's text, as in Common Crawl's WET files. Its first line is the page's title."""
    if len(body) > MAX_PAGE_BYTES:
        raise ValueError(f"{url} is past the page size limit of {MAX_PAGE_BYTES >> 20} MiB")
    if not (text := body.decode(errors="replace").strip()):
        return Skipped("its text is empty")
    title = text.partition("\n")[0].strip()
    return Row(Document(url, text, title if len(title) <= _MAX_TITLE_LENGTH else ""), None, fetched, {}, place)


def _how_read(field: str | None) -> HowRead | None:
    try:
        return HowRead.model_validate_json(field) if field else None
    except (ValueError, TypeError):
        raise ValueError(f"its {_READING} field is damaged. Export the file again") from None


def _body(record: Any) -> tuple[bytes, bool]:
    """The body, and whether it is whole. It ends one byte past the limit, so that a video costs little."""
    sent, http = record.raw_stream.read(2 * MAX_PAGE_BYTES), record.http_headers
    _read_to_end(record)
    in_memory = copy.copy(record)
    in_memory.raw_stream = io.BytesIO(sent)
    stream = in_memory.content_stream()
    encoding = http.get_header("Content-Encoding", "").lower() if http else ""
    if encoding in ("br", "zstd") or "," in encoding:  # warcio decodes only gzip or deflate, and only once.
        stream = HTTPResponse(io.BytesIO(stream.read()), {"Content-Encoding": encoding}, preload_content=False)
    try:
        body: bytes = stream.read(MAX_PAGE_BYTES + 1)
    except DecodeError:
        raise ValueError(f"its body is not the {encoding} that its Content-Encoding says") from None
    is_cut = record.rec_headers.get_header("WARC-Truncated") or _ends_early(sent, http)
    return body, not is_cut and getattr(getattr(stream, "decompressor", None), "eof", True)


def _ends_early(sent: bytes, http: Any) -> bool:
    """Not every recorder marks a download that broke off. Some take the chunks apart, and leave their header."""
    if http is None:
        return False
    if "chunked" in http.get_header("Transfer-Encoding", "").lower():
        return bool(_CHUNK.match(sent[:256])) and not _LAST_CHUNK.search(sent[-1024:])
    length = http.get_header("Content-Length", "").strip()
    return length.isdecimal() and len(sent) < float(length)


def _read_to_end(record: Any) -> None:
    # warcio gives the part that there is of a record that is cut off, and says nothing.
    while record.length is not None and record.raw_stream.read(2**20):
        pass
    if record.length is None or record.raw_stream.limit:
        raise ValueError("the file ends in the middle of it. Copy or make the file again")


def _kept(headers: Any) -> Iterator[tuple[str, str]]:
    return ((name, value) for name, value in headers if name.lower() not in _DROPPED_HEADERS)


def _ascii(text: str) -> str:
    return quote(text, safe=string.punctuation + " ", errors="replace")
