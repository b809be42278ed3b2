"""Which URLs to fetch to learn about one seed. It fetches nothing itself, so that many can be explored at once."""

import contextlib
import dataclasses
import re
from collections import Counter
from collections.abc import Generator, Iterable
from typing import NamedTuple

from search import urls
from search.model import Link, Outcome, Result, Role, Verdict
from searchbot.adding.findings import Findings, is_dated, newest_first
from searchbot.adding.seeds import spelling
from searchbot.middlewares.addresses import is_public

MAX_FEEDS = 5
MAX_SITEMAPS = 3  # The crawl finds the rest in robots.txt.
MAX_ENTRIES = 200
MAX_OTHER_SITES = 5
SAMPLES = 3

_FEED_LINK = re.compile(r"(/(feed|rss|atom)(\.xml|\.json|/)?|\.(rss|atom))$", re.IGNORECASE)
_COMMENTS = re.compile(r"\b(comments?|kommentare?)\b", re.IGNORECASE)


class NextFetches(NamedTuple):
    """URLs to fetch next. They are answered with one outcome each, in order."""

    urls: list[str]
    is_start: bool = False
    is_local: bool = False  # The seed is in the user's own network, so what it names may be there too.


def explore(url: str) -> Generator[NextFetches, list[Outcome], Findings]:
    [first] = yield NextFetches([url], is_start=True)
    is_local = _is_local(url, first)
    if is_local and (moved := _unfollowed(url, first)):
        [first] = yield NextFetches([moved], is_start=True, is_local=True)
    found = _first_findings(url, first)
    found.is_local = is_local
    if found.problem:
        return found

    def fetch(wanted: list[str]) -> Generator[NextFetches, list[Outcome], list[Outcome]]:
        return (yield NextFetches(wanted, is_local=is_local)) if wanted else []

    if found.is_page:
        listings = _possible_listings(found, first)
        is_promising = not found.is_manual and any(link.role is Role.FEED for link in _all_links(first))
        outcomes = yield from fetch(listings + ([] if is_promising else _samples(found)))
        for outcome in outcomes[: len(listings)]:
            _note_listing(found, outcome)
        _note_samples(found, outcomes[len(listings) :])
    children = {sitemap: child for sitemap, links in found.sitemaps.items() if (child := _best_child(links))}
    if children and not found.entries:
        for sitemap, outcome in zip(children, (yield from fetch(list(children.values()))), strict=True):
            found.sitemaps[sitemap] += _entries(outcome)
    strays = [] if found.is_manual else _entries_elsewhere(found)
    has_titles = found.samples or (not found.is_manual and any(entry.text for entry in found.entries))
    outcomes = yield from fetch(strays + ([] if has_titles else _samples(found)))
    # A host that the file names may have a private address, so only those that pass the address guard are written.
    refused = (Result.REFUSED, Result.MOVED)
    found.other_sites = {
        urls.site(stray) for stray, to in zip(strays, outcomes, strict=False) if to.result not in refused
    }
    _note_samples(found, outcomes[len(strays) :])
    return found


def _is_local(url: str, outcome: Outcome) -> bool:
    host = urls.hostname(url)
    address = host if urls.address(host) else outcome.ip
    return host == "localhost" or (address is not None and not is_public(address))


def _unfollowed(url: str, outcome: Outcome) -> str | None:
    """Where a redirect leads that the address guard has stopped."""
    if outcome.result is Result.MOVED:
        return next((link.url for link in _normal([Link(outcome.target or "")])), None)
    return outcome.lease.url if outcome.result is Result.REFUSED and outcome.lease.url != url else None


def _first_findings(url: str, outcome: Outcome) -> Findings:
    reading, landed = outcome.reading, outcome.lease.url
    if reading is None or (reading.verdict is Verdict.REJECTED and reading.document is None):
        moved = outcome.target or (landed if landed != url else None)
        reason = reading.reason if reading else outcome.reason
        return Findings(url, problem=f"It redirects to {moved}. {reason}".strip() if moved else reason)
    if reading.role is not Role.PAGE:
        found = Findings(landed, is_page=False)
        _note_listing(found, outcome)
        return found
    if reading.verdict is Verdict.OBSTACLE:
        return Findings(url, warning=reading.reason)  # Where a log-in or consent page stands is no place to start.
    # A front page that redirects to today's edition, or a manual to its latest version, will lead elsewhere tomorrow.
    leads_inwards = urls.origin(landed) == urls.origin(url) and landed.startswith(url.removesuffix("/") + "/")
    start = url if leads_inwards and spelling(landed) != spelling(url) else landed
    links = [] if reading.nofollow else _normal(link for link in outcome.links if link.role is Role.PAGE)
    return Findings(start, page=reading.document, links=links)


def _possible_listings(found: Findings, outcome: Outcome) -> list[str]:
    """The feeds and sitemaps that the page and robots.txt name, or else the places where they usually are."""
    named = _normal(link for link in _all_links(outcome) if not _COMMENTS.search(f"{link.url} {link.text}"))
    feeds = [link.url for link in named if link.role is Role.FEED]
    feeds = feeds or [link.url for link in found.links if _FEED_LINK.search(link.url)]
    if not feeds and not found.is_manual:
        feeds = [urls.folder(found.url) + name for name in ("feed", "rss.xml")]
    sitemaps = sorted((link.url for link in named if link.role is Role.SITEMAP), key=_is_news, reverse=True)
    sitemaps = sitemaps or [urls.folder(found.url) + "sitemap.xml", urls.origin(found.url) + "/sitemap.xml"]
    return list(dict.fromkeys(feeds))[:MAX_FEEDS] + list(dict.fromkeys(sitemaps))[:MAX_SITEMAPS]


def _note_listing(found: Findings, outcome: Outcome) -> None:
    if outcome.reading is None or (role := outcome.reading.role) is Role.PAGE:
        return
    listings, entries = found.feeds if role is Role.FEED else found.sitemaps, _entries(outcome)
    found.feed_title = found.feed_title or outcome.reading.title
    # Many sites offer the same entries as RSS and as Atom.
    if {entry.url for entry in entries} not in [{link.url for link in links} for links in listings.values()]:
        listings[outcome.lease.url] = entries


def _note_samples(found: Findings, outcomes: list[Outcome]) -> None:
    readings = [outcome.reading for outcome in outcomes if outcome.reading]
    found.samples += [each.document for each in readings if each.document and each.verdict is Verdict.DOCUMENT]


def _samples(found: Findings) -> list[str]:
    """Pages that are likely to be collected: entries first, and links that read like headlines."""
    listed = [link for links in found.sitemaps.values() for link in links if link.role is Role.PAGE]
    nearby = [
        link
        for link in (*found.links, *listed)
        if not found.is_page
        or (urls.site(link.url) == urls.site(found.url) and spelling(link.url) != spelling(found.url))
    ]
    inside = [link for link in nearby if link.url.startswith(urls.folder(found.url))] or nearby
    if not found.is_manual:
        inside = found.entries + sorted(inside, key=lambda link: not (len(link.text.split()) > 3 or is_dated(link.url)))
    return list(dict.fromkeys(link.url for link in inside))[:SAMPLES]


def _entries_elsewhere(found: Findings) -> list[str]:
    """One entry from each of the other sites that have the most."""
    elsewhere = [entry.url for entry in found.entries if urls.site(entry.url) != urls.site(found.url)]
    one_of_each = {urls.site(url): url for url in reversed(elsewhere)}
    return [one_of_each[site] for site, _ in Counter(map(urls.site, elsewhere)).most_common(MAX_OTHER_SITES)]


def _best_child(links: list[Link]) -> str | None:
    return max((link.url for link in links if link.role is Role.SITEMAP), key=_is_news, default=None)


def _is_news(url: str) -> bool:
    return "news" in urls.path_and_query(url).lower()


def _entries(outcome: Outcome) -> list[Link]:
    return _normal(newest_first(outcome.reading.links)[:MAX_ENTRIES]) if outcome.reading else []


def _all_links(outcome: Outcome) -> list[Link]:
    return [*(outcome.reading.links if outcome.reading else ()), *outcome.links]


def _normal(links: Iterable[Link]) -> list[Link]:
    normal = []
    for link in links:
        with contextlib.suppress(urls.BadURLError):
            normal += [] if link.refused else [dataclasses.replace(link, url=urls.normalise(link.url))]
    return normal
