"""Soft 404s: pages that say "not found" with status 200.

They are told in any language by a *probe*: a made-up URL is fetched, and pages are compared with what it gave.
"""

import json
import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from search import urls
from search.causes import Cause
from search.dedup.words import is_figure, url_words, words
from search.discovery import reconsider
from search.discovery.guesses import SOFT_404, is_trusted
from search.discovery.novelty import STAMP
from search.document import Document
from search.frontier import schedule
from search.ingest.context import CrawlContext
from search.ingest.updater import DocumentUpdater
from search.model import Link, Outcome, Result, Role, State, Verdict
from search.store.urls import Origin, Tier, UrlRow

_MAX_HOPS = 3
_MAX_LINES = 500
_REQUEST_ID = re.compile(r"\b(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{11,}\b", re.IGNORECASE)
_DIGIT, _CLOCK = re.compile(r"\d"), re.compile(r"\d\d?:\d\d")
_PROBE = Cause("probe", 'It is a made-up URL that shows what the host\'s "not found" page is.')


class Sample(NamedTuple):
    """What a host gave for the made-up URL."""

    url: str
    title: str
    heading: str
    prose: list[str]  # Its lines that are not links.
    links: list[str]  # Its other lines, and the alt texts of its images.
    message: list[str]  # The part of its prose that the host's start pages lack.
    is_telling: bool  # Its title and heading are not those of the start pages either.
    counters: list[str] | None  # The wording of lines whose figures change by themselves. None until a second fetch.


class NotFoundPages:
    def __init__(self, context: CrawlContext, updater: DocumentUpdater) -> None:
        self._context = context
        self._store = context.store
        self._updater = updater

    def probe(self, page: UrlRow) -> None:
        """Queue the host's made-up URL, once, in the outermost folder that is in scope."""
        host = self._store.hosts.get(page.host)
        if host.probed or page.root:
            return
        host.probed = True
        self._store.hosts.save(host)
        steps = urls.folder(page.url).split("/")
        name = f"searchbot-no-such-page-{zlib.crc32(page.host.encode()):08x}"
        for url in ("/".join([*steps[:end], name]) for end in range(3, len(steps))):
            if self._context.scope.decide(url, page.source, listed=True).source == page.source:
                self._queue(url, page, 0)
                return

    def probed(self, row: UrlRow, outcome: Outcome) -> None:
        row.set_state(State.REJECTED, _PROBE())
        schedule.at(row, self._context.now + self._context.source(row).revisit.max)
        self._store.urls.save(row)
        reading = outcome.reading
        if outcome.result == Result.MOVED:
            self._follow(row, outcome.target or "")
        elif outcome.result == Result.GONE:
            self._remember(row, None)
        elif reading and reading.document and reading.verdict != Verdict.OBSTACLE:
            sample = self._sample(row, reading.document, outcome.links)
            self._remember(row, sample)
            if sample.counters is None and _with_figures(sample.prose, url_words(row.url)):
                reconsider.fetch_whole(self._context, row, Tier.ROOT)

    def rejects(self, row: UrlRow, document: Document, links: Sequence[Link] = ()) -> bool:
        """Take the URL out of the results if it is such a page. A start URL never is."""
        saved = self._store.hosts.get(row.host).not_found
        if not saved or row.root or is_trusted(self._context.source(row), row.url):
            return False
        sample = Sample(*json.loads(saved))
        if not is_like(sample, row.url, document, links):
            return False
        stored = self._store.documents.at(row.id)
        was_real = stored is not None and (stored.version > 1 or not is_like(sample, row.url, stored.document, links))
        self._updater.withdraw(row, State.GONE if was_real else State.REJECTED, SOFT_404(), erase=not was_real)
        return True

    def _queue(self, url: str, finder: UrlRow, hops: int) -> None:
        row = self._context.row_for(url, Origin.ADVERT, finder.source, Role.PROBE)
        if row.fetched is None or row.fetched < self._context.started:
            row.hops = hops
            row.queue(self._context.now, Tier.FRESH, self._context.now + 1)
            self._store.urls.save(row)

    def _follow(self, row: UrlRow, target: str) -> None:
        """Follow the probe's redirect, unless it leads to a real page: the front page, a start URL or a linked one."""
        try:
            url = urls.normalise(target)
        except urls.BadURLError:
            return
        known = self._store.urls.find(urls.key(url))
        is_real = urls.path_and_query(url) == "/" or (known and (known.root or (known.inlinks and not known.hops)))
        in_scope = self._context.scope.decide(url, row.source, listed=True).source == row.source
        if in_scope and not is_real and urls.server(url) == row.host and row.hops < _MAX_HOPS:
            self._queue(url, row, row.hops + 1)

    def _remember(self, probe: UrlRow, sample: Sample | None) -> None:
        """Save the sample, and apply it to the pages that were stored before it."""
        host = self._store.hosts.get(probe.host)
        saved = json.dumps(sample) if sample else None
        if saved == host.not_found:
            return
        host.not_found = saved
        self._store.hosts.save(host)
        for row in self._store.urls.guessed(probe.host) if sample is None else ():
            if row.cause == SOFT_404:
                reconsider.release(self._context, row)
        # Duplicates go first, or one would take the place of its original.
        rows = self._store.urls.fetched_on(probe.host) if sample else []
        for row in sorted(rows, key=lambda row: row.state != State.DUPLICATE):
            if sample and row.state in (State.INDEXED, State.DUPLICATE) and row.origin != Origin.IMPORTED:
                self._judge_stored(row, sample)

    def _judge_stored(self, row: UrlRow, sample: Sample) -> None:
        stored = self._store.documents.at(row.id)
        if stored is None or row.root:
            return
        if self.rejects(row, stored.document):
            summary = self._context.summary(row)
            undone = stored.searchable and summary.added > 0 and stored.first_seen >= self._context.started
            summary.added, summary.removed = summary.added - undone, summary.removed - undone
        elif row.due is not None and sample.message and _has_prose_of(sample, row.url, stored.document):
            # Its other lines may be suggested links, which only a fetch can tell.
            reconsider.fetch_whole(self._context, row, Tier.REVISIT)

    def _sample(self, probe: UrlRow, document: Document, links: Sequence[Link]) -> Sample:
        stored = filter(None, (self._store.documents.at(root.id) for root in self._store.urls.roots_on(probe.host)))
        starts = [each.document for each in stored]
        in_links, echo = _link_words(links), url_words(probe.url)
        lines = [line for line in document.own_text.splitlines() if line.strip()][:_MAX_LINES]
        prose = [line for line in lines if not in_links.issuperset(words(line))]
        usual = {_plain(line, echo) for start in starts for line in start.text.splitlines()}
        unusual = [line for line in prose if _plain(line, echo) not in {"", *usual}]
        message = [line for line in unusual if not (in_links | echo).issuperset(words(line))]
        is_telling = (bool(starts) or self._context.source(probe).kind == "news") and not any(
            start.title == document.title or start.headings[:1] == document.headings[:1] for start in starts
        )
        others = [line for line in (*lines, *document.alt[:_MAX_LINES]) if line not in prose]
        heading, counters = "".join(document.headings[:1]), self._counters(probe, prose)
        return Sample(probe.url, document.title, heading, prose, others, message, is_telling, counters)

    def _counters(self, probe: UrlRow, prose: list[str]) -> list[str] | None:
        saved = self._store.hosts.get(probe.host).not_found
        if not saved:
            return None
        earlier, echo = Sample(*json.loads(saved)), url_words(probe.url)
        changed = _with_figures(prose, echo) - _with_figures(earlier.prose, echo)
        return sorted({*(earlier.counters or ()), *(wording for wording, _ in changed)})


def is_like(sample: Sample, url: str, document: Document, links: Sequence[Link]) -> bool:
    """Whether a page says what the sample says, and nothing of its own apart from suggestions."""
    if url == urls.folder(sample.url):
        return False
    echo = url_words(url) | url_words(sample.url)
    theirs = _with_figures(sample.prose, echo)
    steady = {wording for wording, _ in theirs} - {_plain(line, echo) or "#" for line in sample.counters or ()}
    if steady and any(wording in steady for wording, _ in _with_figures(document.own_text.splitlines(), echo) - theirs):
        return False
    known = {"", *(_plain(line, echo) for line in (*sample.prose, *sample.links))}
    # Below a message, pictures are teasers. On a page that would otherwise be blank they are its content.
    lines = [*document.own_text.splitlines(), *(() if sample.message else document.alt)]
    own = [line for line in lines if _plain(line, echo) not in known]
    if _has_prose_of(sample, url, document):
        in_links = _link_words(links)
        return (
            not own
            or (bool(sample.message) and all(in_links.issuperset(words(line)) for line in own))
            or (_is_announced(sample, document, echo))
        )
    return _is_announced(sample, document, echo)


def _has_prose_of(sample: Sample, url: str, document: Document) -> bool:
    echo = url_words(url) | url_words(sample.url)
    if _plain(document.title, echo) != _plain(sample.title, echo):
        return False
    return {_plain(line, echo) for line in sample.prose} <= {
        "",
        *(_plain(line, echo) for line in document.text.splitlines()),
    }


def _is_announced(sample: Sample, document: Document, echo: set[str]) -> bool:
    """Whether it has the sample's very title, heading and first words. Teasers below such a message may vary."""
    if not sample.is_telling or (document.title, "".join(document.headings[:1])) != (sample.title, sample.heading):
        return False
    lines = {_plain(line, echo) for line in document.text.splitlines()}
    mine, theirs = set(" ".join(lines).split()), set(_plain(" ".join(sample.prose + sample.links), echo).split())
    has_message = len(sample.message) > 1 and all(_plain(line, echo) in lines for line in sample.message[:2])
    return has_message and len(mine & theirs) >= 0.5 * len(mine | theirs)


def _plain(line: str, echo: set[str]) -> str:
    """A line without the words of the URL that was asked for, and with one mark in place of times and numbers."""
    kept = ["#" if is_figure(word) else word for word in words(_REQUEST_ID.sub("0", line)) if word not in echo]
    return " ".join(word for word in kept if word != "#") or ("#" if kept else "")


def _with_figures(lines: Sequence[str], echo: set[str]) -> set[tuple[str, str]]:
    """The wording and the figures of each line that has some, apart from dates and times."""
    found = set()
    for line in lines:
        stated = words(_CLOCK.sub(" ", STAMP.sub(" ", line))) if _DIGIT.search(line) else []
        if numbers := [word for word in stated if word.isdigit() and word not in echo]:
            found.add((_plain(line, echo), " ".join(numbers)))
    return found


def _link_words(links: Sequence[Link]) -> set[str]:
    return {word for link in links for word in words(link.text)}
