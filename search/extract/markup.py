"""An HTML page, parsed once, and what it states about itself."""

import html
import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from lxml import etree

from search.extract import dates, limits
from search.extract.blocks import HEADINGS, Block, Element, lay_out
from search.extract.text import absolute, decode, field
from search.model import Link, Page, Role, Via

_MAX_META = 200
# Browsers carry on after these end tags, where libxml2 starts a second tree.
_EARLY_END = re.compile(rb"</(?:html|body)\s*>", re.IGNORECASE)
_FEED_TYPE = re.compile(r"application/(rss\+xml|atom\+xml|rdf\+xml|feed\+json)")
_COMMENT_TITLE = re.compile(r"comments? (feed|on|for|rss)|comments$|kommentar|commentaires|comentarios|commenti", re.I)
_COMMENT_URL = re.compile(r"[/=]comments?[/.-](feed|rss|atom|default|xml)|/feeds?/comments|[?&]withcomments", re.I)
_ARTICLE_TYPE = re.compile(r"Article|Posting|Report$|Review$|Recipe")
_DATE_NAMES = (
    *("article:published_time", "og:article:published_time", "og:published_time", "datepublished", "article:published"),
    *("parsely-pub-date", "sailthru.date", "dcterms.issued", "dc.date.issued", "citation_publication_date", "pubdate"),
    *("publishdate", "publish-date", "publish_date", "publication_date", "dcterms.created", "dc.date.created"),
    *("dcterms.date", "dc.date", "date"),
)


class Markup:
    def __init__(self, page: Page) -> None:
        self.url = page.url
        self.root = _parse(decode(page))
        self.blocks = lay_out(self.root)

    @cached_property
    def content(self) -> list[Block]:
        """The blocks outside menus, side bars, headers and footers, and inside <main> if there is one."""
        blocks = [block for block in self.blocks if not block.chrome]
        mains = (element for element in self.root.iter("main", "div") if "main" in (element.tag, element.get("role")))
        if (main := next(mains, None)) is None:
            return blocks
        inside = {block.element for block in blocks if _is_within(block.element, main)}
        return [block for block in blocks if block.element in inside] or blocks

    @cached_property
    def title(self) -> str:
        titles = (title for title in self.root.iter("title") if next(title.iterancestors("svg"), None) is None)
        return next((field(title.text) for title in titles), "")

    @cached_property
    def headings(self) -> list[Block]:
        return [block for block in self.content if block.element.tag in HEADINGS]

    @cached_property
    def tags(self) -> list[tuple[str, str]]:
        """Every meta tag's lower-case name and its value."""
        tags = []
        for meta in self.root.iter("meta"):
            name = meta.get("name") or meta.get("property") or meta.get("itemprop") or meta.get("http-equiv")
            if name and (value := field(meta.get("content") or meta.get("value"))):
                tags.append((field(name).lower(), value))
        return tags

    @cached_property
    def meta(self) -> dict[str, str]:
        meta: dict[str, str] = {}
        for name, value in self.tags[:_MAX_META]:
            meta.setdefault(name, value)
        return meta

    @cached_property
    def items(self) -> list[dict[str, Any]]:
        """The page's JSON-LD items."""
        scripts = (script for script in self.root.iter("script") if "ld+json" in script.get("type", "").lower())
        return [item for script in scripts for item in _items(_json(script.text or ""))]

    @cached_property
    def article(self) -> dict[str, Any]:
        """The JSON-LD item that describes the page as an article, if any."""
        return next((item for item in self.items if _ARTICLE_TYPE.search(type_of(item))), {})

    @cached_property
    def base(self) -> str:
        bases = (base.get("href") for base in self.root.iter("base") if base.get("href"))
        return absolute(self.url, next(bases, None)) or self.url

    @property
    def canonical(self) -> str | None:
        return next((absolute(self.base, link.get("href")) for link in self._links("canonical")), None)

    @property
    def language(self) -> str | None:
        declared = self.root.get("lang") or self.root.get("xml:lang")
        return declared or self.meta.get("content-language") or self.meta.get("og:locale")

    def adverts(self) -> Iterator[Link]:
        """The feeds and sitemaps that the page advertises, apart from feeds of comments."""
        for link in self._links("alternate", "feed", "sitemap"):
            url, title, type_ = absolute(self.base, link.get("href")), field(link.get("title")), link.get("type", "")
            if not url or _COMMENT_TITLE.search(title) or _COMMENT_URL.search(url):
                continue
            # WordPress advertises its API as application/json, which JSON Feed 1.0 uses too.
            is_feed = "feed" in f"{url} {title}".lower() and type_ in (
                "application/json",
                "text/xml",
                "application/xml",
            )
            if is_feed or _FEED_TYPE.match(type_.strip().lower()):
                yield Link(url, title, Via.ADVERT, Role.FEED)
            elif link.get("rel").lower() == "sitemap" and "xml" in type_ + url:
                yield Link(url, title, Via.ADVERT, Role.SITEMAP)

    def published(self, now: float) -> float | None:
        """The publication time that the page states for machines."""
        return next(filter(None, (dates.stated(text, now) for text in self.stated_dates())), None)

    def stated_dates(self) -> Iterator[str]:
        yield from filter(None, [string(self.article.get("datePublished"))])
        yield from (self.meta[name] for name in _DATE_NAMES if name in self.meta)
        yield from filter(None, (string(item.get("datePublished")) for item in self.items))
        for time in self.root.iter("time"):
            if time.get("pubdate") is not None or "datePublished" in time.get("itemprop", ""):
                yield time.get("datetime") or time.text or ""

    def _links(self, *relations: str) -> Iterator[Element]:
        links = self.root.iter("link")
        return (link for link in links if not set(link.get("rel", "").lower().split()).isdisjoint(relations))


def type_of(item: dict[str, Any]) -> str:
    types = item.get("@type")
    return " ".join(map(str, types)) if isinstance(types, list) else str(types)


def string(value: Any) -> str:
    """A JSON-LD value as text."""
    value = value[0] if isinstance(value, list) and value else value
    return field(html.unescape(value)) if isinstance(value, str) else ""


def _parse(text: str) -> Element:
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False
    )
    root = etree.fromstring(_EARLY_END.sub(b"", text.replace("\0", "").encode(errors="ignore")) or b"<html>", parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log.filter_from_fatals()):
        raise limits.UnreadableError(f"It is past the limit on nesting ({limits.NESTING:,} elements deep).")
    return etree.Element("html") if root is None else root


def _is_within(element: Element, ancestor: Element) -> bool:
    return element is ancestor or ancestor in element.iterancestors(ancestor.tag)


def _json(text: str) -> Any:
    try:
        return json.loads(text.strip().removeprefix("<![CDATA[").removesuffix("]]>").rstrip(";"), strict=False)
    except (ValueError, RecursionError):
        return None


def _items(value: Any) -> Iterator[dict[str, Any]]:
    waiting = [value]
    for found in waiting:
        if isinstance(found, list):
            waiting += found
        elif isinstance(found, dict):
            yield found
            waiting += [found.get("@graph"), found.get("mainEntity")]
