"""An HTML page, parsed once, and what it states about itself."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from itertools import accumulate, islice
from typing import Any

from search.extract import dates
from search.extract.blocks import HEADINGS, Block, Element, joined, layout_of
from search.extract.text import absolute, decode, field
from search.extract.tree import parse
from search.model import Link, Page, Role, Via

_MAX_META = 200
_FEED_TYPE = re.compile(r"application/(rss\+xml|atom\+xml|rdf\+xml|feed\+json)")
_COMMENT_TITLE = re.compile(r"comments? (feed|on|for|rss)|comments$|kommentar|commentaires|comentarios|commenti", re.I)
_COMMENT_URL = re.compile(r"[/=]comments?[/.-](feed|rss|atom|default|xml)|/feeds?/comments|[?&]withcomments", re.I)
_IMAGE_FILE = re.compile(r"\.(jpe?g|png|gif|webp|avif|svg)($|[?#])", re.I)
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
        self.root = parse(decode(page), whole=True)
        self.layout = layout_of(self.root)
        self.blocks = self.layout.blocks

    @cached_property
    def text(self) -> str:
        return joined(self.blocks)

    @cached_property
    def offsets(self) -> list[int]:
        """Where each block starts in `text`, and where one more would."""
        return [0, *accumulate(len(block.text) + 1 for block in self.blocks)]

    @cached_property
    def main(self) -> range:
        """The numbers of the blocks in <main>."""
        mains = (element for element in self.root.iter("main", "div") if "main" in (element.tag, element.get("role")))
        return self.layout.lines.get(next(mains, None), range(0))

    @cached_property
    def content(self) -> list[Block]:
        """The blocks outside menus, side bars, headers and footers, and inside <main> if there is one."""
        inside = [block for block in self.blocks[self.main.start : self.main.stop] if not block.chrome]
        return inside or [block for block in self.blocks if not block.chrome]

    @cached_property
    def headline(self) -> Block | None:
        """The heading that names the page. A logo may be an <h1> and in the title too, but it comes earlier."""
        headings = [block for block in self.headings if not block.is_link]
        named = [block for block in headings[:3] if block.text in self.title]
        whole = [block for block in named if not any(block.text in other.text != block.text for other in named)]
        return whole[-1] if whole else min(reversed(headings[:2]), key=lambda block: block.element.tag, default=None)

    @cached_property
    def title(self) -> str:
        titles = (title for title in self.root.iter("title") if next(title.iterancestors("svg"), None) is None)
        return next((field(title.text) for title in titles), "")

    @cached_property
    def headings(self) -> list[Block]:
        return [block for block in self.content if block.element.tag in HEADINGS]

    @cached_property
    def alt(self) -> list[str]:
        """The alt text of the images, apart from the logos and icons that are links in a menu, header or footer."""
        icons = {image for box in self.layout.chrome for link in box.iter("a") for image in link.iter("img")}
        return _alt_texts(image for image in self.root.iter("img", "area") if image not in icons)

    @cached_property
    def pictures(self) -> list[str]:
        """The alt text of the images that are plainly content: outside every menu, and no link to another page."""
        others = {image for box in self.layout.chrome for image in box.iter("img")}
        links = (link for link in self.root.iter("a") if not _IMAGE_FILE.search(link.get("href", "")))
        others.update(image for link in links for image in link.iter("img"))
        return _alt_texts(image for image in self.root.iter("img") if image not in others)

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

    def published(self, now: float) -> datetime | None:
        """The publication time that the page states for machines. A page may give it in UTC and in its own zone."""
        believed = [moment for moment in self.stated_dates if dates.believable(moment, now)]
        zoned = (moment for moment in believed if moment.utcoffset() and moment == believed[0])
        return next(zoned, believed[0]) if believed else None

    @cached_property
    def stated_dates(self) -> list[datetime]:
        return list(filter(None, map(dates.parse, islice(self._date_values(), _MAX_META))))

    def _date_values(self) -> Iterator[str]:
        yield from filter(None, [string(self.article.get("datePublished"))])
        yield from (self.meta[name] for name in _DATE_NAMES if name in self.meta)
        yield from filter(None, (string(item.get("datePublished")) for item in self.items))
        for time in self.root.iter("time"):
            if time.get("pubdate") is not None or "datePublished" in time.get("itemprop", ""):
                yield time.get("datetime") or time.text or ""

    def _links(self, *relations: str) -> Iterator[Element]:
        links = self.root.iter("link")
        return (link for link in links if not set(link.get("rel", "").lower().split()).isdisjoint(relations))


def _alt_texts(images: Iterable[Element]) -> list[str]:
    return list(dict.fromkeys(filter(None, (field(image.get("alt")) for image in images))))


def type_of(item: dict[str, Any]) -> str:
    types = item.get("@type")
    return " ".join(map(str, types)) if isinstance(types, list) else str(types)


def string(value: Any) -> str:
    """A JSON-LD value as text."""
    value = value[0] if isinstance(value, list) and value else value
    return field(html.unescape(value)) if isinstance(value, str) else ""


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
