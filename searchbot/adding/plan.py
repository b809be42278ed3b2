"""Which source each URL joins or becomes, and the keys that this takes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from search import urls
from search.document import Document
from search.model import Link, Role
from search.scope import Scope, default_prefix
from search.vertical import Source, Vertical
from searchbot.adding import naming
from searchbot.adding.findings import Findings, Kind
from searchbot.adding.seeds import Seed, spelling

TITLES = 3
OPEN_WEB_LIMITS = {"max_pages": 5000, "max_per_host": 500}  # So that a first crawl of the open web comes to an end.

_FEW_SITES = 3
_FAIR_SHARE = 0.2


@dataclass(slots=True)
class Placement:
    source: str
    is_new: bool = False
    added: dict[str, Any] = field(default_factory=dict)  # The keys that were set, and the items that lists gained.
    titles: list[str] = field(default_factory=list)
    left_out: int = 0  # Entries that lie outside the vertical even so.
    before: str | None = None  # The source that covers its pages too, and would take them if it came first.


class SourcePlan:
    """The vertical as it will be. `kind` and `delay` are the user's options, which hold for every source touched."""

    def __init__(self, vertical: Vertical, kind: Kind | None = None, delay: float | None = None) -> None:
        self.placements: list[Placement] = []
        self._vertical = vertical
        self._sources = dict(vertical.sources)
        self._options = {key: value for key, value in {"kind": kind, "delay": delay}.items() if value is not None}
        self._roots = {
            spelling(url): name
            for name, source in reversed(self._sources.items())
            for url in (*source.start, *source.feeds, *source.sitemaps)
        }

    def has(self, url: str) -> bool:
        return spelling(url) in self._roots

    def keep(self, url: str) -> Placement:
        """For a URL that the vertical has: only the options can change anything."""
        return self._begin(self._roots[spelling(url)], {}, is_new=False)

    def add(self, found: Findings) -> Placement:
        if self.has(found.url):
            return self.keep(found.url)
        home, before = self._home(found), None
        kind = self._options.get("kind") or ("site" if found.is_manual else None)
        if home and found.is_page and kind not in (None, self._sources[home].kind):
            home, before = None, home
        entries = found.entries
        publisher = found.url if found.is_page or not entries else urls.origin(entries[0].url) + "/"
        name = home or naming.source_name(publisher, self._sources)
        placement = self._begin(name, {"kind": found.kind}, is_new=home is None)
        if before:
            placement.before = before
            self._sources = {name: self._sources[name], **self._sources}
        self._extend(placement, "start" if found.is_page else "feeds" if found.feeds else "sitemaps", [found.url])
        if not found.is_manual:
            self._widen(placement, found)
        scope = self._scope()
        for key, listings in (("feeds", found.feeds), ("sitemaps", found.sitemaps)):
            useful = [url for url, links in listings.items() if _is_useful(links, name, scope)]
            self._extend(placement, key, useful)
        placement.titles = _titles(found, name, scope)
        if not found.is_manual:
            placement.left_out = sum(not _admits(scope, entry.url, name) for entry in entries)
        return placement

    def label(self, placement: Placement, title: str, tags: Iterable[str]) -> None:
        """Give a source the tags that it lacks, and a title unless it has one."""
        source = self._sources[placement.source]
        if source.open_web:
            return
        known = {tag.casefold() for tag in source.tags}
        new = [tag for key, tag in {tag.casefold(): tag for tag in tags}.items() if key not in known]
        if title and not source.title:
            placement.added["title"] = title
        if new:
            placement.added["tags"] = new
        self._sources[source.name] = source.model_copy(
            update={"title": source.title or title, "tags": (*source.tags, *new)}
        )

    def seed_open_web(self, seeds: Sequence[Seed]) -> Placement:
        home = next((name for name, source in self._sources.items() if source.open_web), None)
        defaults = {"kind": self._vertical.kind, **OPEN_WEB_LIMITS}
        placement = self._begin(home or naming.free("web", self._sources), defaults, is_new=home is None)
        self._extend(placement, "include", [] if home else ["*"])
        self._extend(placement, "start", [seed.site or seed.url for seed in seeds if seed.site or not seed.is_feed])
        self._extend(placement, "feeds", [seed.url for seed in seeds if seed.is_feed])
        return placement

    def _home(self, found: Findings) -> str | None:
        """The source that already crawls there, or that has only feeds from the same site."""
        pages = [found.url] if found.is_page else [entry.url for entry in found.entries]
        scope = self._scope()
        owners = Counter(scope.decide(url).source for url in pages)
        if owners and (owner := owners.most_common(1)[0][0]) and not self._sources[owner].open_web:
            return owner
        for name, source in self._sources.items():
            listings = {*source.feeds, *source.sitemaps}
            if source.start or source.include:
                continue
            is_advertised = listings <= {*found.feeds, *found.sitemaps} and not found.is_manual
            if is_advertised if found.is_page else _same_publisher(listings, found):
                return name
        return None

    def _begin(self, name: str, defaults: dict[str, Any], *, is_new: bool) -> Placement:
        source = self._sources.get(name) or self._vertical.source(name)
        changed = {key: value for key, value in self._options.items() if getattr(source, key) != value}
        placement = Placement(name, is_new, defaults | self._options if is_new else changed)
        self._sources[name] = source.model_copy(update=placement.added)
        self.placements.append(placement)
        return placement

    def _extend(self, placement: Placement, key: str, items: Iterable[str]) -> None:
        source = self._sources[placement.source]
        if key == "include":
            new = [pattern for pattern in dict.fromkeys(items) if pattern not in source.include]
        else:
            unknown = {spelling(url): url for url in items if not self.has(url)}
            self._roots |= dict.fromkeys(unknown, source.name)
            new = list(unknown.values())
        if new:
            placement.added[key] = [*placement.added.get(key, ()), *new]
            self._sources[source.name] = source.model_copy(update={key: (*getattr(source, key), *new)})

    def _widen(self, placement: Placement, found: Findings) -> None:
        """Write the `include` that the entries need. An `include` replaces the default scope, so that goes in too."""
        source = self._sources[placement.source]
        # An entry that `exclude` refuses is meant to be left out.
        scope = self._scope(source.model_copy(update={"exclude": ()}))
        entries = [entry.url for entry in found.entries]
        outside = [url for url in entries if not _admits(scope, url, source.name) and not scope.blocks(url)]
        if not (source.start or source.include):
            # It takes whatever its feeds list, but a private host is fetched only if the file names it.
            outside = entries if found.is_local and found.other_sites else []
        counts = Counter(map(urls.site, outside))
        # A feed that points all over the web is a list of links, and its few entries from each site need no include.
        least = 1 if len(counts) <= _FEW_SITES else _FAIR_SHARE * len(entries)
        sites = [
            site for site in counts if counts[site] >= least and site in {*found.other_sites, urls.site(found.url)}
        ]
        if sites:
            needed = [_pattern([url for url in outside if urls.site(url) == site], len(entries)) for site in sites]
            self._extend(placement, "include", [*([] if source.include else _default_include(source)), *needed])

    def _scope(self, changed: Source | None = None) -> Scope:
        sources = self._sources | ({changed.name: changed} if changed else {})
        return Scope(self._vertical.model_copy(update={"sources": sources}))


def _admits(scope: Scope, url: str, source: str) -> bool:
    return scope.decide(url, source, listed=True).source is not None


def _is_useful(links: list[Link], source: str, scope: Scope) -> bool:
    """Whether a feed or sitemap lists anything for the source. One that is empty today may do so tomorrow."""
    return not links or any(link.role is not Role.PAGE or _admits(scope, link.url, source) for link in links)


def _same_publisher(listings: set[str], found: Findings) -> bool:
    """A feed service hosts the feeds of many publishers, so the entries must lie where the feed does."""
    site = urls.site(found.url)
    at_home = [urls.site(entry.url).endswith(site.partition(".")[2]) for entry in found.entries]
    return site in map(urls.site, listings) and sum(at_home) * 2 >= len(at_home)


def _default_include(source: Source) -> list[str]:
    prefixes = [default_prefix(url, source) for url in source.start]
    names = [prefix for prefix in prefixes if _may_have_www(urls.hostname(f"http://{prefix}"))]
    return [*(f"{prefix}*" for prefix in prefixes), *(f"www.{prefix}*" for prefix in names)]


def _may_have_www(host: str) -> bool:
    return "." in host and not urls.address(host)


def _pattern(entries: list[str], total: int) -> str:
    """All of a site that has most of the entries, and of any other only the top folder that its entries share."""
    folders = {urls.path_and_query(urls.folder(url)).split("/")[1] for url in entries}
    folder = folders.pop() if len(folders) == 1 and len(entries) * 2 < total else ""
    is_lasting = folder and not any(character.isdigit() for character in folder)
    return f"{urls.server(entries[0])}/{folder + '/' if is_lasting else ''}*"


def _titles(found: Findings, source: str, scope: Scope) -> list[str]:
    listed = [] if found.is_manual else [(entry.url, entry.text) for entry in found.entries]
    pages = [*found.samples, *([found.page] if found.page and found.kind == "site" else [])]
    read = [(page.url, _headline(page) if found.kind == "news" else page.title) for page in pages]
    titles = (title for url, title in (*listed, *read) if title and _admits(scope, url, source))
    return list(dict.fromkeys(titles))[:TITLES]


def _headline(page: Document) -> str:
    """Without the site's name. The page was read as a site's, before its kind was known."""
    title = page.meta.get("og:title") or page.title
    return max((text for text in page.headings if text in title and len(text) > len(title) / 3), key=len, default=title)
