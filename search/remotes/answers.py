"""Reading an outside engine's answer: RSS, Atom, SearXNG's JSON or another Searchbot's."""

import contextlib
import html
import json
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any

import nh3
from lxml import etree

from search import urls
from search.causes import Cause
from search.extract import timestamps
from search.extract.listings import escaped_xml
from search.extract.text import absolute, decode_body, tidy
from search.outbound import Answer, RequestError
from search.reports import moment
from search.results import Hit

MAX_HITS = 50
UNREADABLE = Cause("unreadable_answer", "Its answer is not RSS, Atom, or the JSON of SearXNG or Searchbot.")

_TITLE_LENGTH = 200
_SNIPPET_LENGTH = 300

_Entry = tuple[Any, Any, Any, Any]  # Its link, title, summary and date, as the engine gives them.


def hits_of(answer: Answer, remote: str) -> list[Hit]:
    """In the engine's order, and only those with an http or https link."""
    root = xml_root(answer)
    entries = _json_entries(answer.body) if root is None else _feed_entries(root)
    base = answer.url.partition("?")[0]  # The query may hold a key, which a relative link would inherit.
    return list(islice(filter(None, (_hit(entry, base, remote) for entry in entries)), MAX_HITS))


def xml_root(answer: Answer) -> etree._Element | None:
    text = decode_body(answer.headers.get("Content-Type"), answer.body)[1].lstrip()
    if text.startswith(("{", "[")):
        return None
    try:
        return etree.fromstring(
            escaped_xml(text), etree.XMLParser(encoding="utf-8", recover=True, resolve_entities=False)
        )
    except etree.XMLSyntaxError:
        return None


def _json_entries(body: bytes) -> Iterator[_Entry]:
    try:
        answer = json.loads(body)
        items = answer["hits"] if "hits" in answer else answer["results"]
    except (ValueError, TypeError, KeyError, RecursionError):
        items = None
    if not isinstance(items, list):
        raise RequestError(UNREADABLE())
    for item in (item for item in items if isinstance(item, dict)):
        summary, date = item.get("snippet") or item.get("content"), item.get("published") or item.get("publishedDate")
        yield item.get("url"), item.get("title"), summary, date


def _feed_entries(root: etree._Element) -> Iterator[_Entry]:
    if str(root.tag).rpartition("}")[2] not in ("rss", "RDF", "feed"):
        raise RequestError(UNREADABLE())
    for entry in root.iter("{*}item", "{*}entry"):
        links = (link for link in entry.iterfind("{*}link") if link.get("rel", "alternate") == "alternate")
        guid = entry.findtext("{*}guid", "")
        yield (
            next(filter(None, (link.get("href") or link.text for link in links)), guid if "://" in guid else None),
            _text(entry, "title"),
            _text(entry, "description", "summary", "content"),
            _text(entry, "pubDate", "published", "updated", "date"),
        )


def _text(entry: etree._Element, *names: str) -> str:
    """That of the first such element, without markup. RSS's description is HTML, and Atom says what is."""
    for name in names:
        if (element := entry.find("{*}" + name)) is not None and (text := "".join(element.itertext())):
            is_html = name == "description" or element.get("type") in ("html", "text/html")
            return html.unescape(nh3.clean(text[:20_000], tags=set())) if is_html else text
    return ""


def _hit(entry: _Entry, base: str, remote: str) -> Hit | None:
    link, title, summary, date = (tidy(value) if isinstance(value, str) else "" for value in entry)
    try:
        url = urls.normalise(absolute(base, link) or "")
    except urls.BadURLError:
        return None
    if len(link) > urls.MAX_URL_LENGTH:
        return None
    title, snippet = _shortened(title, _TITLE_LENGTH), _shortened(summary, _SNIPPET_LENGTH)
    return Hit(url, title, snippet, None, None, _date(date), 0.0, link=url, remote=remote)


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + " …"


def _date(text: str) -> datetime | None:
    with contextlib.suppress(ValueError):
        return moment(timestamps.seconds(timestamps.parse(text)))
    return None
