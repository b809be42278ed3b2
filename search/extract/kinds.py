"""What a body is. Servers mislabel, so its first bytes decide, and Content-Type speaks only where they do not."""

import codecs
import re
import zlib
from enum import StrEnum

from search.model import Page

_HEAD = 8192
_FLAGS = re.DOTALL | re.IGNORECASE


class Kind(StrEnum):
    HTML = "html"
    PDF = "pdf"
    TEXT = "text"
    ZIP = "zip"
    GZIP = "gzip"
    FEED = "feed"
    SITEMAP = "sitemap"
    XML = "xml"
    JSON = "json"
    OTHER = "other"


_OLE = b"\xd0\xcf\x11\xe0"
_SIGNATURES = {
    "an old Word (.doc) or other binary Office file": re.compile(_OLE),
    "a PostScript file": re.compile(rb"\x04?%!(PS|\r|\n)|\xc5\xd0\xd3\xc6"),
    "an RTF file": re.compile(rb"\{\\rtf"),
    "audio": re.compile(rb"ID3[\x02-\x04]|OggS\x00|fLaC[\x00\x80]|RIFF....WAVE|....ftypM4A|\xff[\xf2\xf3\xfb]", re.S),
    "an image": re.compile(rb"\x89PNG|GIF8[79]a|\xff\xd8\xff|RIFF....WEBP|II\*\x00|MM\x00\*|....ftyp(avif|heic)", re.S),
    "video": re.compile(rb"\x00...ftyp|\x1a\x45\xdf\xa3|RIFF....AVI |\x00\x00\x01[\xb3\xba]|FLV\x01", re.S),
}
_MEDIA = {"audio": "audio", "video": "video", "image": "an image", "font": "a font"}
_CODE = re.compile(r"text/css|.*(java|ecma)script|.*/postscript")
_BINARY = re.compile(rb"[\x00-\x07\x0e-\x19\x1c-\x1f]")
_PROLOGUE = rb"(?:\s|\xef\xbb\xbf|<\?.*?>|<!--.*?-->|<!doctype(?!\s+html)[^>\[]*(?:\[.*?\]\s*)?>)*+"
_ROOT = re.compile(_PROLOGUE + rb"<(?:[\w.-]+:)?(!doctype|[a-z][\w.-]*)[\s/>]", _FLAGS)
_ROOTS = {
    **dict.fromkeys((b"rss", b"feed", b"rdf"), Kind.FEED),
    **dict.fromkeys((b"urlset", b"sitemapindex"), Kind.SITEMAP),
    **dict.fromkeys((b"!doctype", b"html", b"head", b"body", b"frameset", b"meta"), Kind.HTML),
}
_FRAGMENTS = {b"title", b"div", b"p", b"h1", b"h2", b"a", b"table", b"script", b"ul", b"article", b"main"}
# A server-side warning printed above a feed leaves the XML declaration in the middle of the body.
_LATE_ROOT = re.compile(rb"<\?xml [^>]*>\s*<(rss|feed|urlset|sitemapindex)\s")
_OFFICE_PART = re.compile(
    rb"\[|_rels/|docProps/|word/|customXml/|mimetype|META-INF/|Configurations2/|Thumbnails/|Pictures/|\w+\.(xml|rdf)"
)


def kind_of(content_type: str | None, body: bytes) -> Kind:
    head, media = _head(body), _media_type(content_type)
    if head.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        return Kind.ZIP if head.startswith(b"PK") else Kind.GZIP
    root = match[1].lower() if (match := _ROOT.match(head)) else b""
    if root in _ROOTS:
        return _ROOTS[root]
    if head.lstrip().startswith(b"%PDF-") or re.search(rb"%PDF-\d\.\d\s+(%|\d+ 0 obj)", head[:1024]):
        return Kind.PDF
    if _signature(head) or len(_BINARY.findall(head)) > 2 + len(head) // 50:
        return Kind.OTHER
    if late := _LATE_ROOT.search(head):
        return _ROOTS[late[1]]
    if re.match(rb'\s*\{\s*("|$)', head) and ("json" in media or b"jsonfeed.org" in head or b'"items"' in head):
        return Kind.JSON
    return _by_label(media, root, head)


def is_html(page: Page) -> bool:
    return kind_of(page.header("Content-Type"), page.body) is Kind.HTML


def unreadable(content_type: str | None, first_bytes: bytes) -> str | None:
    """Why a download that begins like this is not worth finishing, if it is not."""
    kind = kind_of(content_type, first_bytes)
    if kind is Kind.ZIP:
        first_name = first_bytes[30:]
        is_office = len(first_name) < 32 or _OFFICE_PART.match(first_name) or "document" in _media_type(content_type)
        return None if is_office else not_read("a ZIP archive")
    if kind is Kind.GZIP:
        return None if _may_hold_a_listing(first_bytes) else not_read("a gzip archive")
    return refusal(content_type, first_bytes) if kind is Kind.OTHER else None


def refusal(content_type: str | None, body: bytes) -> str:
    """The reason for a body of a type that is not read."""
    media = _media_type(content_type)
    if body.startswith(_OLE) and ("openxml" in media or "EncryptedPackage".encode("utf-16-le") in body):
        return "It is an encrypted Office file, which needs a password."
    name = _signature(body) or _MEDIA.get(media.partition("/")[0], "a file")
    return not_read(f"{name} ({media[:80]})" if media else name)


def not_read(name: str) -> str:
    return f"It is {name}, a type that is not read."


def _by_label(media: str, root: bytes, head: bytes) -> Kind:
    if "html" in media:
        return Kind.HTML
    if media.partition("/")[0] in _MEDIA or _CODE.fullmatch(media) or root == b"svg":
        return Kind.OTHER
    if "json" in media:
        return Kind.JSON
    if head.lstrip().startswith(b"<?xml") or (root and media.endswith("xml")):
        return Kind.XML
    return Kind.HTML if root in _FRAGMENTS and not media.startswith("text/") else Kind.TEXT


def _may_hold_a_listing(packed: bytes) -> bool:
    try:
        head = _head(zlib.decompressobj(wbits=31).decompress(packed, _HEAD)).lstrip()
    except zlib.error:
        return False
    return len(head) < 4 or head.startswith((b"<", b"{", b"http", b"#", b"\x1f\x8b"))


def _signature(head: bytes) -> str | None:
    return next((name for name, signature in _SIGNATURES.items() if signature.match(head)), None)


def _media_type(content_type: str | None) -> str:
    return (content_type or "").partition(";")[0].strip().lower()


def _head(body: bytes) -> bytes:
    """The first bytes, in a form that ASCII patterns match."""
    head = body[:_HEAD]
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return head.decode("utf-16", "ignore").encode()
    return head.removeprefix(codecs.BOM_UTF8)
