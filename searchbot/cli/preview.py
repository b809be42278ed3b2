"""searchbot preview"""

import textwrap
import time
from collections import defaultdict
from typing import Annotated

import typer

from search import folders, urls
from search import vertical as verticals
from search.discovery.listings import is_before
from search.discovery.submit import scope_of
from search.document import Document
from search.errors import InputError, NotCrawledError, SearchbotError
from search.model import Link, Outcome, Result, Role, Verdict, Via
from search.robots import Rules
from search.scope import Scope
from search.store.database import Database
from search.vertical import Source, Vertical
from searchbot.console import Name, say
from searchbot.runner.fetch import fetch

_SHOWN_CHARACTERS = 1500
_SHOWN_LINKS = 40


def command(
    name: Name,
    url: Annotated[str, typer.Argument(metavar="URL", help="The page, feed or sitemap to fetch.")],
    full: Annotated[bool, typer.Option("--full", help="Show all of the text and every link.")] = False,
) -> None:
    """Fetch one page and show what would be stored and which links would be followed. Nothing is stored.

    Example: searchbot preview news https://www.example.org/2026/harbour-reopens
    """
    vertical = verticals.load(name)
    url = urls.typed(folders.typed(vertical, url))
    scope = _scope(vertical)
    source = _source_for(url, vertical, scope)
    obeys_robots = not (source.robots == "ignore" and scope.names_host(url, source.name))
    outcome, *robots_txt = fetch(vertical, [url, f"{urls.origin(url)}/robots.txt"][: 1 + obeys_robots], source.name)
    rules = {urls.origin(url): Rules(each.page.body) for each in robots_txt if each.page}
    say(f"URL        {outcome.lease.url}" + (f" (redirected from {url})" if outcome.lease.url != url else ""))
    say(f"Source     {source.name}")
    if outcome.result in (Result.FAILED, Result.POSTPONED):
        raise SearchbotError(f"It could not be fetched. {outcome.reason}")
    say(f"Result     {_result(outcome, scope)}")
    if (reading := outcome.reading) is None:
        return
    if reading.verdict is Verdict.DOCUMENT and reading.document:
        _show_document(reading.document, full=full)
    for warning in reading.warnings:
        say(f"\nWarning: {warning}")
    _show_list("Documents in it", [f"{each.url}  {each.title}" for each in outcome.documents], full=full)
    groups: dict[str, dict[str, None]] = defaultdict(dict)
    for link in (link for link in (*reading.links, *outcome.links) if link.is_page):
        nofollow = reading.nofollow if link.via is Via.PAGE else ""
        groups[link.refused or nofollow or _refusal(link, source, scope, rules)][link.url] = None
    _show_links(groups, full=full)


def _scope(vertical: Vertical) -> Scope:
    try:
        with Database(vertical.data) as db:
            return scope_of(vertical, db)
    except NotCrawledError:
        return Scope(vertical)


def _source_for(url: str, vertical: Vertical, scope: Scope) -> Source:
    decision = scope.decide(url)
    # A source that has only feeds takes whatever they list, so the page may be one of its own.
    listed = (scope.decide(url, name, listed=True).source for name in vertical.sources)
    if name := decision.source or next(filter(None, listed), None):
        return vertical.sources[name]
    raise InputError(f"{url} would not be fetched. {decision.reason}")


def _result(outcome: Outcome, scope: Scope) -> str:
    if reading := outcome.reading:
        if reading.verdict is Verdict.DOCUMENT:
            return f"It would be stored and searchable. {reading.reason}".rstrip()
        verdict = "be a hub, and not" if reading.verdict is Verdict.HUB else "not be"
        return f"It would {verdict} searchable. {reading.reason}"
    if outcome.target:
        refusal = scope.decide(urls.normalise(outcome.target), outcome.lease.source).reason
        return f"It redirects to {outcome.target}, which would not be fetched. {refusal}"
    return f"It would not be searchable. {outcome.reason}"


def _refusal(link: Link, source: Source, scope: Scope, rules: dict[str, Rules]) -> str:
    """`rules` has the robots.txt of the page's own origin."""
    try:
        url = urls.normalise(link.url)
    except urls.BadURLError:
        return "It is not a valid web address."
    if link.via is Via.PAGE and not source.follows_links:
        return "The source follows no links: it has max_depth = 0, or only feeds and sitemaps."
    if link.via is not Via.PAGE and link.role is not Role.FEED and is_before(link, url, time.time() - source.backfill):
        return "It is dated before the source's backfill."
    decision = scope.decide(url, source.name, link.role, listed=link.via not in (Via.PAGE, Via.ADVERT))
    robots = rules.get(urls.origin(url))
    return decision.reason or (robots.refusal(url) if robots else "")


def _show_document(document: Document, *, full: bool) -> None:
    published = document.published_at and document.published_at.isoformat(" ", "minutes")
    marks = [name for name in ("paywalled", "noarchive", "nosnippet") if getattr(document, name)]
    fields = {
        "Title": document.title,
        "Published": published or "not stated; a crawl takes it from a feed or sitemap that has it",
        "Authors": ", ".join(document.authors),
        "Language": document.language,
        "Type": document.type,
        "Canonical": document.canonical,
        "Marked": ", ".join(marks),
        "Text": f"{len(document.text.split()):,} words",
    }
    own = {name: "; ".join(value) if isinstance(value, list) else str(value) for name, value in document.fields.items()}
    for label, value in (fields | own).items():
        if value:
            say(f"{label:<10} {value}")
    is_cut = not full and len(document.text) > _SHOWN_CHARACTERS
    text = f"{document.text[:_SHOWN_CHARACTERS]}\n[...] --full shows the rest." if is_cut else document.text
    say(f"\n{textwrap.indent(text, '    ')}")
    _show_list("Media", [f"{medium.type}  {medium.url}" for medium in document.media], full=full)


def _show_list(heading: str, lines: list[str], *, full: bool, if_empty: bool = False) -> None:
    if lines or if_empty:
        say(f"\n{heading}: {len(lines):,}")
    for line in lines[: None if full else _SHOWN_LINKS]:
        say(f"    {line}")
    if not full and len(lines) > _SHOWN_LINKS:
        say(f"    [...] --full shows {len(lines) - _SHOWN_LINKS:,} more.")


def _show_links(groups: dict[str, dict[str, None]], *, full: bool) -> None:
    """`groups` has the URLs for each reason to drop a link, and those that are followed under no reason."""
    _show_list("Links followed", list(groups.pop("", {})), full=full, if_empty=True)
    say(f"\nLinks dropped: {sum(map(len, groups.values())):,}")
    for reason, dropped in groups.items():
        say(f"  {reason}")
        for url in dropped:
            say(f"    {url}")
