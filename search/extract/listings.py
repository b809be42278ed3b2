"""The entries of feeds and sitemaps."""

import html
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from html.entities import html5
from itertools import islice
from typing import Any

from lxml import etree

from search.extract import dates, limits
from search.extract.limits import UnreadableError
from search.extract.text import absolute, field
from search.model import Link, Reading, Role, Verdict, Via

_ROOT = re.compile(r"<(?:[\w.-]+:)?(?:rss|feed|rdf|urlset|sitemapindex)[\s/>]", re.IGNORECASE)
_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)(\w+;)?", re.S)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_URL = re.compile(r"https?://\S+", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def gunzip(packed: bytes) -> bytes:
    unpacked = bytearray()
    try:
        while packed.startswith(b"\x1f\x8b"):
            member = zlib.decompressobj(wbits=31)
            unpacked += member.decompress(packed, limits.UNPACKED + 1 - len(unpacked))
            limits.check_unpacked(len(unpacked))
            packed = member.unused_data
    except zlib.error as error:
        raise UnreadableError("It is a broken gzip file.") from error
    return bytes(unpacked)


def xml_feed(text: str, url: str, now: float) -> Reading:
    """RSS, Atom or RDF."""
    import feedparser

    headers = {"content-location": url, "content-type": "application/xml; charset=utf-8"}
    xml = io.BytesIO(_repaired(text))
    feed = feedparser.parse(xml, response_headers=headers, sanitize_html=False, resolve_relative_uris=False)
    return _listing(Role.FEED, (_feed_entry(entry, url, now) for entry in feed.entries))


def json_feed(text: str, url: str, now: float) -> Reading | None:
    """None for other JSON."""
    try:
        feed = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise UnreadableError("It is broken JSON.") from error
    if not (isinstance(feed, dict) and "jsonfeed" in str(feed.get("version")) and isinstance(feed.get("items"), list)):
        return None
    return _listing(Role.FEED, (_json_entry(item, url, now) for item in feed["items"] if isinstance(item, dict)))


def xml_sitemap(text: str, url: str, now: float) -> Reading:
    """A sitemap, a news sitemap or a sitemap index."""
    return _listing(Role.SITEMAP, _sitemap_entries(_repaired(text), url, now))


def text_sitemap(text: str, *, expected: bool) -> Reading | None:
    """A list of URLs, one a line. Where a sitemap is expected, other lines are passed over."""
    if not expected and not _URL.match(text[:1000].lstrip()):
        return None
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    found = [line for line in lines if _URL.fullmatch(line)]
    if not found or (len(found) < len(lines) and not expected):
        return None
    return _listing(Role.SITEMAP, (Link(line, via=Via.SITEMAP) for line in found))


def _listing(role: Role, entries: Iterable[Link | None]) -> Reading:
    links = list(islice(filter(None, entries), limits.ENTRIES + 1))
    if len(links) > limits.ENTRIES:
        raise UnreadableError(f"It is past the limit on entries in a feed or sitemap ({limits.ENTRIES:,}).")
    return Reading(Verdict.HUB, f"It is a {role}, which is read for its entries.", role=role, links=links)


def _repaired(text: str) -> bytes:
    """XML from its root element on, with no bare `&`. The DTD stays behind, so no entity is ever resolved."""
    root = _ROOT.search(text)
    return _AMPERSAND.sub(_escaped, _NOT_XML.sub("", text[root.start() if root else 0 :])).encode()


def _escaped(match: re.Match[str]) -> str:
    if match[0].startswith("<"):
        return match[0]
    return html.escape(html5.get(match[1], match[0]))


def _feed_entry(entry: Any, base: str, now: float) -> Link | None:
    # The guid stands in for a missing link, but only where it is an address.
    is_guid = entry.get("guidislink") and not any(link.get("rel") == "alternate" for link in entry.get("links", ()))
    url = absolute(base, entry.get("link"))
    if not url or (is_guid and not _URL.match(url)):
        return None
    published, updated = (_feed_date(entry, key, now) for key in ("published", "updated"))
    title = entry.get("title", "")
    if "html" in entry.get("title_detail", {}).get("type", ""):
        title = html.unescape(_TAG.sub("", title))
    return Link(url, field(title), Via.FEED, date=published or updated, modified=updated)


def _feed_date(entry: dict[str, Any], key: str, now: float) -> float | None:
    # dict.get, because feedparser's own answers `updated` with `published`.
    parsed = dict.get(entry, key + "_parsed")
    if moment := dates.stated(dict.get(entry, key), now):
        return moment
    return dates.believable(datetime(*parsed[:3], *parsed[3:6]).replace(tzinfo=UTC), now) if parsed else None


def _json_entry(item: dict[str, Any], base: str, now: float) -> Link | None:
    strings = {key: value for key, value in item.items() if isinstance(value, str)}
    permalink = strings["id"] if _URL.match(strings.get("id", "")) else None
    url = absolute(base, strings.get("url") or permalink or strings.get("external_url"))
    published, modified = (dates.stated(strings.get(key), now) for key in ("date_published", "date_modified"))
    title = field(strings.get("title"))
    return Link(url, title, Via.FEED, date=published or modified, modified=modified) if url else None


def _sitemap_entries(xml: bytes, base: str, now: float) -> Iterator[Link | None]:
    tags = ("{*}url", "{*}sitemap")
    entries = etree.iterparse(io.BytesIO(xml), tag=tags, recover=True, resolve_entities=False, remove_comments=True)
    try:
        for _, entry in entries:
            yield _sitemap_entry(entry, base, now)
            entry.clear()
    except etree.XMLSyntaxError as error:
        raise UnreadableError("It is a broken sitemap.") from error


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
    return Link(
        url,
        field(values.get("news:title")),
        Via.NEWS_SITEMAP if "news" in values else Via.SITEMAP,
        Role.SITEMAP if _local_name(entry) == "sitemap" else Role.PAGE,
        date=dates.stated(values.get("news:publication_date"), now) if "news" in values else None,
        modified=dates.last_moment(values.get("lastmod"), now),
    )


def _local_name(element: etree._Element) -> str:
    """Sitemaps in the wild misspell their namespaces or leave them out."""
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]
