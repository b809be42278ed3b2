"""The entries of sitemaps, and the Reading that a feed or sitemap becomes."""

import html
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from html.entities import html5
from itertools import islice

from lxml import etree

from search.causes import Cause
from search.extract import dates, limits
from search.extract.limits import UnreadableError
from search.extract.text import absolute, field
from search.model import Link, Reading, Role, Verdict, Via

_ROOT = re.compile(r"<(?:[\w.-]+:)?(?:urlset|sitemapindex)[\s/>]", re.IGNORECASE)
_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)(\w+;)?", re.S)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
WEB_URL = re.compile(r"https?://\S+", re.IGNORECASE)

_LISTING = Cause("listing", "It is a %(role)s, which is read for its entries.")
_TOO_MANY = Cause("too_many_entries", "It is past the limit on entries in a feed or sitemap (%(limit)s).")


def gunzip(packed: bytes) -> bytes:
    unpacked = bytearray()
    try:
        while packed.startswith(b"\x1f\x8b"):
            member = zlib.decompressobj(wbits=31)
            unpacked += member.decompress(packed, limits.UNPACKED + 1 - len(unpacked))
            limits.check_unpacked(len(unpacked))
            packed = member.unused_data
    except zlib.error as error:
        raise limits.broken("gzip") from error
    return bytes(unpacked)


def xml_sitemap(text: str, url: str, now: float) -> Reading:
    """A sitemap, a news sitemap or a sitemap index."""
    return listing(Role.SITEMAP, _sitemap_entries(_from_root(text), url, now))


def text_sitemap(text: str, *, expected: bool) -> Reading | None:
    """A list of URLs, one a line. Where a sitemap is expected, other lines are ignored."""
    if not expected and not WEB_URL.match(text[:1000].lstrip()):
        return None
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    found = [line for line in lines if WEB_URL.fullmatch(line)]
    if not found or (len(found) < len(lines) and not expected):
        return None
    return listing(Role.SITEMAP, (Link(line, via=Via.SITEMAP) for line in found))


def listing(role: Role, entries: Iterable[Link | None]) -> Reading:
    links = list(islice(filter(None, entries), limits.ENTRIES + 1))
    if len(links) > limits.ENTRIES:
        raise UnreadableError(_TOO_MANY(limit=limits.ENTRIES))
    return Reading(Verdict.HUB, _LISTING(role=str(role)), role=role, links=links)


def escaped_xml(text: str) -> bytes:
    """In UTF-8, and with each bare `&` escaped: lxml would cut a URL there."""
    return _AMPERSAND.sub(_escaped, _NOT_XML.sub("", text)).encode()


def _from_root(text: str) -> bytes:
    """A sitemap from its root element on, so with no DTD."""
    root = _ROOT.search(text)
    return escaped_xml(text[root.start() if root else 0 :])


def _escaped(match: re.Match[str]) -> str:
    if match[0].startswith("<"):
        return match[0]
    return html.escape(html5.get(match[1], match[0]))


def _sitemap_entries(xml: bytes, base: str, now: float) -> Iterator[Link | None]:
    tags = ("{*}url", "{*}sitemap")
    entries = etree.iterparse(io.BytesIO(xml), tag=tags, recover=True, resolve_entities=False, remove_comments=True)
    try:
        for _, entry in entries:
            yield _sitemap_entry(entry, base, now)
            entry.clear()
    except etree.XMLSyntaxError as error:
        raise limits.broken("sitemap") from error


def _sitemap_entry(entry: etree._Element, base: str, now: float) -> Link | None:
    values: dict[str, str | None] = {}
    for child in entry:
        name = _local_name(child)
        values.setdefault(name, child.text)
        if name == "news":
            values.update({"news:" + _local_name(part): part.text for part in child})
    url = absolute((absolute(base, entry.base) or base) if entry.base else base, values.get("loc"))
    if not url:
        return None
    published, modified = values.get("news:publication_date"), values.get("lastmod")
    return Link(
        url,
        field(values.get("news:title")),
        Via.NEWS_SITEMAP if "news" in values else Via.SITEMAP,
        Role.SITEMAP if _local_name(entry) == "sitemap" else Role.PAGE,
        date=dates.stated(published, now),
        modified=dates.last_moment(modified, now),
        utc_offset=dates.utc_offset(dates.parse(text)) if (text := published or modified) else None,
    )


def _local_name(element: etree._Element) -> str:
    """Sitemaps in the wild misspell their namespaces or leave them out."""
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]
