"""The entries of RSS, Atom and JSON feeds, each with the text that the feed gives for it."""

import hashlib
import html
import io
import json
import re
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from search.document import Document
from search.extract import dates, language, limits
from search.extract.files import texts
from search.extract.files.content import Content, first_line
from search.extract.listings import WEB_URL, listing
from search.extract.text import absolute, field
from search.model import Link, Reading, Role, Via

_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_WEEKDAY = re.compile(r"^\s*[^\W\d]+\.?,")  # Feeds write it in their own language: "mer, 16 nov 2022".
_REPEATS = 2  # So many entries may share a link, as a story and its correction do.
_RECORDINGS = ("audio/", "video/")
_PAGE_TYPES = ("text/html", "application/xhtml+xml")


class _Entry(NamedTuple):
    id: str
    url: str | None
    title: str
    body: str  # HTML.
    authors: list[str]
    published: float | None
    modified: float | None
    utc_offset: int | None


def xml_feed(text: str, url: str, now: float) -> Reading:
    """RSS, Atom or RDF."""
    headers = {"content-location": url, "content-type": "application/xml; charset=utf-8"}
    xml = io.BytesIO(text.lstrip().encode())
    with limits.broken_on_error("feed"):
        parsed = _parser().parse(xml, response_headers=headers, sanitize_html=False, resolve_relative_uris=False)
    feed = parsed.feed
    entries = [_xml_entry(entry, url, now) for entry in parsed.entries]
    reading = _reading(entries, url, feed.get("language"), absolute(url, feed.get("link")))
    reading.title, reading.hubs = _title(feed), _related(feed, "hub", url)
    reading.self_url = next(iter(_related(feed, "self", url)), None)
    return reading


def json_feed(text: str, url: str, now: float) -> Reading | None:
    """None for other JSON."""
    with limits.broken_on_error("JSON"):
        feed = json.loads(text, strict=False)
    if not (isinstance(feed, dict) and "jsonfeed" in str(feed.get("version")) and isinstance(feed.get("items"), list)):
        return None
    about = _strings(feed)
    entries = [_json_entry(item, url, now) for item in _objects(feed["items"])]
    reading = _reading(entries, url, about.get("language"), absolute(url, about.get("home_page_url")))
    hubs = (hub for hub in map(_strings, _objects(feed.get("hubs"))) if hub.get("type", "").lower() == "websub")
    reading.hubs = list(filter(None, (absolute(url, hub.get("url")) for hub in hubs)))
    reading.title, reading.self_url = field(about.get("title")), absolute(url, about.get("feed_url"))
    return reading


@cache
def _parser() -> Any:
    import feedparser.sgml

    # In a feed that is not well-formed, it would read the link "?x=1&copy=2" as "?x=1©=2". It has no option for this.
    feedparser.sgml.sgmllib.entityref = re.compile(r"&([a-zA-Z][-.a-zA-Z0-9]*);")
    return feedparser


def _reading(entries: list[_Entry], url: str, declared: str | None, home: str | None) -> Reading:
    """Podcasts often link every episode to the show's home page, which then is the page of none of them."""
    titles: dict[str | None, set[str]] = {}
    for entry in entries:
        titles.setdefault(entry.url, set()).add(entry.title)
    links = []
    for entry in entries:
        content = _document(entry, declared)
        link = Link(
            entry.url or "",
            entry.title,
            Via.FEED,
            date=entry.published,
            modified=entry.modified,
            utc_offset=entry.utc_offset,
        )
        is_shared = len(titles[entry.url]) > _REPEATS
        if entry.url:
            links.append(replace(link, content=None if is_shared else content))
        if content and (is_shared or not entry.url):
            content.url = _entry_url(url, entry.id or entry.title or content.text)
            content.shown_on = next((page for page in (entry.url, home) if page and WEB_URL.fullmatch(page)), None)
            links.append(replace(link, url=content.url, content=content, is_page=False))
    return listing(Role.FEED, links)


def _entry_url(feed: str, identity: str) -> str:
    """The feed's own query is left out, since it may hold a subscriber's key and every searcher sees this URL."""
    name = hashlib.sha256(f"{feed} {identity}".encode(errors="replace")).hexdigest()[:16]
    return f"{feed.partition('?')[0]}?feed-entry={name}"


def _document(entry: _Entry, declared: str | None) -> Document | None:
    content = Content()
    if entry.body:
        texts.add_html(content, entry.body.encode(errors="replace"), "utf-8")
    if not (text := content.text or ("" if entry.url else entry.title)):
        return None
    return Document(
        entry.url or "",
        text,
        entry.title or first_line(text),
        language=language.identify(text, declared),
        published=entry.published,
        utc_offset=entry.utc_offset,
        authors=list(filter(None, map(field, entry.authors))),
        headings=content.headings,
    )


def _xml_entry(entry: Any, base: str, now: float) -> _Entry:
    published, updated = (_date(entry, key, now) for key in ("published", "updated"))
    details = [*entry.get("content", ()), entry.get("summary_detail") or {"value": entry.get("summary", "")}]
    body = max(map(_as_html, details), key=len)
    authors = [author.get("name", "") for author in entry.get("authors", ())]
    identity = entry.get("id") or next(iter(_related(entry, "enclosure", base)), "")
    offset = dates.utc_offset(dates.parse(_date_text(entry, "published" if published else "updated")))
    return _Entry(identity, _page_of(entry, base), _title(entry), body, authors, published or updated, updated, offset)


def _page_of(entry: Any, base: str) -> str | None:
    """Its alternate link, in HTML if there are several. Else its guid, if that is the address of a page."""
    links = [link for link in entry.get("links", ()) if link.get("rel") == "alternate" and link.get("href")]
    pages = [link for link in links if link.get("type", "").lower().startswith(_PAGE_TYPES)]
    if links:
        plain = (link for link in pages if link["href"] == entry.get("link"))
        return absolute(base, next(plain, (pages or links)[0])["href"])
    guid = entry.get("link", "")
    recordings = [link.get("href") for link in entry.get("links", ()) if link.get("type", "").startswith(_RECORDINGS)]
    return absolute(base, guid) if WEB_URL.match(guid) and guid not in recordings else None


def _as_html(detail: Any) -> str:
    """Podcasts put HTML into elements that are meant for plain text."""
    kind, value = detail.get("type", "text/html"), str(detail.get("value", ""))
    if "html" in kind or (kind == "text/plain" and "</" in value):
        return value
    return _marked_up(value) if kind.startswith("text/") else ""


def _marked_up(text: str) -> str:
    return html.escape(text).replace("\n", "<br>")


def _title(element: Any) -> str:
    title = element.get("title", "")
    is_html = "html" in element.get("title_detail", {}).get("type", "")
    return field(html.unescape(_TAG.sub("", title)) if is_html else title)


def _related(element: Any, relation: str, base: str) -> list[str]:
    links = (link for link in element.get("links", ()) if relation in link.get("rel", "").split())
    return list(filter(None, dict.fromkeys(absolute(base, link.get("href")) for link in links)))


def _date_text(entry: dict[str, Any], key: str) -> str:
    # dict.get, because feedparser's own answers `updated` with `published`.
    return _WEEKDAY.sub("", dict.get(entry, key) or "")


def _date(entry: dict[str, Any], key: str, now: float) -> float | None:
    parsed = dict.get(entry, key + "_parsed")
    if moment := dates.stated(_date_text(entry, key), now):
        return moment
    return dates.believable(datetime(*parsed[:3], *parsed[3:6]).replace(tzinfo=UTC), now) if parsed else None


def _json_entry(item: dict[str, Any], base: str, now: float) -> _Entry:
    strings = _strings(item)
    permalink = strings["id"] if WEB_URL.match(strings.get("id", "")) else None
    url = absolute(base, strings.get("url") or permalink or strings.get("external_url"))
    published, modified = (dates.stated(strings.get(key), now) for key in ("date_published", "date_modified"))
    body = strings.get("content_html") or _marked_up(strings.get("content_text") or strings.get("summary", ""))
    authors = [_strings(author).get("name", "") for author in _objects(item.get("authors") or [item.get("author")])]
    title = field(strings.get("title"))
    offset = dates.utc_offset(dates.parse(strings.get("date_published" if published else "date_modified")))
    return _Entry(str(item.get("id", "")), url, title, body, authors, published or modified, modified, offset)


def _strings(item: dict[str, Any]) -> dict[str, str]:
    return {key: value for key, value in item.items() if isinstance(value, str)}


def _objects(items: object) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
