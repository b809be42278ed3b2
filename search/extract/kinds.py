"""What a body is. Servers mislabel, so its first bytes decide. Content-Type counts only where they are ambiguous."""

import codecs
import re
import zlib
from enum import StrEnum

from search.causes import Cause
from search.extract.text import decode_body
from search.model import Page

_HEAD = 8192
_FLAGS = re.DOTALL | re.IGNORECASE


class Kind(StrEnum):
    HTML = "html"
    PDF = "pdf"
    TEXT = "text"
    RTF = "rtf"
    POSTSCRIPT = "postscript"
    OLE = "ole"  # The container of the old Office formats.
    ZIP = "zip"
    GZIP = "gzip"
    FEED = "feed"
    SITEMAP = "sitemap"
    XML = "xml"
    JSON = "json"
    ASSET = "asset"  # An image, audio, video, a font, a script or a style sheet.
    OTHER = "other"  # Any other download.


NOT_READ = Cause("type_not_read", "It is %(name)s, a type that is not read.")
_LABELLED = Cause("labelled", "%(name)s (%(media_type)s)")
_NAMES = {
    name: Cause(name, words)()
    for name, words in {
        "audio": "audio",
        "video": "video",
        "image": "an image",
        "font": "a font",
        Kind.ZIP: "a ZIP archive",
        Kind.GZIP: "a gzip archive",
        Kind.OTHER: "a file",
    }.items()
}

_CONTAINERS = {
    Kind.ZIP: re.compile(rb"PK\x03\x04"),
    Kind.GZIP: re.compile(rb"\x1f\x8b"),
    Kind.OLE: re.compile(rb"\xd0\xcf\x11\xe0"),
    Kind.RTF: re.compile(rb"\s*\{\\rtf"),
    Kind.POSTSCRIPT: re.compile(rb"\x04?%!(PS|\r|\n)|\xc5\xd0\xd3\xc6|\x1b%-12345X@PJL.*\n%!PS", re.S),
}
_SIGNATURES = {
    "audio": re.compile(rb"ID3[\x02-\x04]|OggS\x00|fLaC[\x00\x80]|RIFF....WAVE|....ftypM4A|\xff[\xf2\xf3\xfb]", re.S),
    "image": re.compile(rb"\x89PNG|GIF8[79]a|\xff\xd8\xff|RIFF....WEBP|II\*\x00|MM\x00\*|....ftyp(avif|heic)", re.S),
    "video": re.compile(rb"\x00...ftyp|\x1a\x45\xdf\xa3|RIFF....AVI |\x00\x00\x01[\xb3\xba]|FLV\x01", re.S),
}
# Servers label the files of drawing programs as images too, such as image/vnd.dwg.
_MEDIA = re.compile(r"(audio|video|font)/|image/(?!vnd\.|x-)|image/.*icon")
_CODE = re.compile(r"text/css|.*(java|ecma)script")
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
    rb"\[|(_rels|docProps|word|xl|ppt|customXml|META-INF|Configurations2|Thumbnails|Pictures|OEBPS|OPS|EPUB"
    rb"|Object \d+)/|mimetype|\w+\.(xml|rdf)"
)
_OFFICE_LABEL = re.compile("document|epub|ms-?(word|excel|powerpoint)")
_UTF_16 = re.compile(r"(text/|xml|json).*charset\W*utf-?16", re.IGNORECASE)
_MARKDOWN_URL = re.compile(r"[^?]*\.(md|markdown)(\?|$)", re.IGNORECASE)


def kind_of_page(page: Page) -> Kind:
    """Markdown may begin with HTML, as a README with a centred logo does."""
    content_type = page.header("Content-Type")
    kind = kind_of(content_type, page.body)
    is_markdown = kind is Kind.HTML and "html" not in media_type(content_type) and _MARKDOWN_URL.match(page.url)
    return Kind.TEXT if is_markdown else kind


def kind_of(content_type: str | None, body: bytes) -> Kind:
    head, media = _head(body), media_type(content_type)
    for kind, signature in _CONTAINERS.items():
        if signature.match(head):
            return kind
    if _UTF_16.search(content_type or "") and b"\0" in head and not head.startswith(b"%PDF"):
        head = decode_body(content_type, body[:_HEAD])[1].encode()  # It has no byte-order mark.
    root = match[1].lower() if (match := _ROOT.match(head)) else b""
    if root in _ROOTS:
        return _ROOTS[root]
    if head.lstrip().startswith(b"%PDF-") or re.search(rb"%PDF-\d\.\d\s+(%|\d+ 0 obj)", head[:1024]):
        return Kind.PDF
    if _signature(head):
        return Kind.ASSET
    if len(_BINARY.findall(head)) > 2 + len(head) // 50:
        return Kind.ASSET if _MEDIA.match(media) else Kind.OTHER
    if late := _LATE_ROOT.search(head):
        return _ROOTS[late[1]]
    if re.match(rb'\s*\{\s*("|$)', head) and ("json" in media or b"jsonfeed.org" in head or b'"items"' in head):
        return Kind.JSON
    return _by_label(media, root, head)


def is_html(page: Page) -> bool:
    return kind_of(page.header("Content-Type"), page.body) is Kind.HTML


def unreadable(content_type: str | None, first_bytes: bytes) -> str | None:
    """Why a download that begins like this is no document, if it is none."""
    return refusal(content_type, first_bytes) if kind_of(content_type, first_bytes) is Kind.ASSET else None


def name_only(content_type: str | None, first_bytes: bytes) -> bool:
    """Whether a download that begins like this is found only by its name, so that the rest is not needed."""
    kind = kind_of(content_type, first_bytes)
    if kind is Kind.ZIP:
        first_name = first_bytes[30:]
        return not (len(first_name) < 32 or _OFFICE_PART.match(first_name) or _OFFICE_LABEL.search(content_type or ""))
    return kind is Kind.OTHER or (kind is Kind.GZIP and not _may_hold_a_listing(first_bytes))


def refusal(content_type: str | None, body: bytes) -> str:
    """The reason for a body of a type that is not read."""
    media = media_type(content_type)
    keys = (kind_of(content_type, body), _signature(body), media.partition("/")[0], Kind.OTHER)
    name = next(_NAMES[key] for key in keys if key and key in _NAMES)
    return NOT_READ(name=_LABELLED(name=name, media_type=media[:80]) if media else name)


def _by_label(media: str, root: bytes, head: bytes) -> Kind:
    if "html" in media:
        return Kind.HTML
    if _MEDIA.match(media) or _CODE.fullmatch(media) or root == b"svg":
        return Kind.ASSET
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


def media_type(content_type: str | None) -> str:
    return (content_type or "").partition(";")[0].strip().lower()


def _head(body: bytes) -> bytes:
    """The first bytes, in a form that ASCII patterns match."""
    head = body[:_HEAD]
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return head.decode("utf-16", "ignore").encode()
    return head.removeprefix(codecs.BOM_UTF8)
