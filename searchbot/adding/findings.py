"""What a look at one URL brought, and what kind of source that makes it."""

import re
from dataclasses import dataclass, field
from typing import Literal

from search import urls
from search.document import Document
from search.model import Link, Via

Kind = Literal["site", "news"]

_GENERATORS = re.compile(
    r"sphinx|docutils|docbook|mkdocs|docusaurus|asciidoc|antora|doxygen|javadoc|rustdoc|texinfo|makeinfo|gitbook|mdbook"
    r"|vitepress|starlight|publican|mediawiki|dokuwiki|confluence",
    re.IGNORECASE,
)
_MANUAL_URL = re.compile(r"/(docs?|documentation|manuals?|handbook|handbuch|reference|wiki|help|hilfe|kb)[./]", re.I)
_MANUAL_TITLE = re.compile(r"\b(do[ck]umentation|docs|manual|handbook|handbuch|(user|api) (guide|reference))\b", re.I)
_DATED_PATH = re.compile(r"/20\d\d[/-][01]?\d[/-]")


@dataclass(slots=True)
class Findings:
    url: str  # Where the source begins: the URL as given, or where it has moved to.
    problem: str = ""  # Why it could not be read, as a sentence.
    warning: str = ""  # What a crawl will run into.
    is_page: bool = True  # Otherwise it is itself a feed or sitemap.
    is_local: bool = False  # It is in the user's own network.
    page: Document | None = None
    links: list[Link] = field(default_factory=list)  # The page's, with normal URLs like all others here.
    feeds: dict[str, list[Link]] = field(default_factory=dict)  # With their newest entries.
    feed_title: str = ""  # That of the first feed.
    sitemaps: dict[str, list[Link]] = field(default_factory=dict)
    samples: list[Document] = field(default_factory=list)  # A few of the pages that it links to or lists.
    other_sites: set[str] = field(default_factory=set)  # Where entries lie that the crawler may connect to.

    @property
    def entries(self) -> list[Link]:
        """What its feeds and news sitemaps list, newest first."""
        listed = (link for links in (*self.feeds.values(), *self.sitemaps.values()) for link in links)
        return newest_first([link for link in listed if link.via in (Via.FEED, Via.NEWS_SITEMAP)])

    @property
    def is_manual(self) -> bool:
        """Manuals often advertise a feed, that of their project's blog, so a feed alone does not make a news source."""
        if self.page is None:
            return False
        if _GENERATORS.search(self.page.meta.get("generator", "")) or _MANUAL_URL.search(self.url + "/"):
            return True
        # A front page that links to its feed's entries is one of news, whatever its title says.
        linked = {link.url for link in self.links} & {entry.url for entry in self.entries}
        return len(linked) < 2 and _MANUAL_TITLE.search(self.page.title) is not None

    @property
    def kind(self) -> Kind:
        if self.is_manual:
            return "site"
        dates = {sample.published for sample in self.samples if sample.published}
        dated_links = {
            link.url for link in self.links if urls.site(link.url) == urls.site(self.url) and is_dated(link.url)
        }
        return "news" if self.entries or self.feeds or len(dates) >= 2 or len(dated_links) >= 5 else "site"


def is_dated(url: str) -> bool:
    return _DATED_PATH.search(url) is not None


def newest_first(links: list[Link]) -> list[Link]:
    return sorted(links, key=lambda link: -(link.date or link.modified or 0))
