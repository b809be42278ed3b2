"""Pages that say "not found" with status 200, told in any language by comparing them with a made-up URL's page."""

import json
import zlib
from typing import NamedTuple

from search import urls
from search.dedup.words import is_figure, url_words, words
from search.document import Document
from search.frontier import schedule
from search.ingest.context import CrawlContext
from search.ingest.updater import DocumentUpdater
from search.model import Outcome, Result, Role, State, Verdict
from search.store.urls import Origin, Tier, UrlRow

REASON = 'It is a "not found" page served with status 200: the host gives the same page for a made-up URL.'
_MAX_HOPS = 3


class Sample(NamedTuple):
    """What a host gave for the made-up URL."""

    url: str
    title: str
    heading: str
    words: list[str]
    title_is_telling: bool  # The site's own pages have other titles.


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
        row.state, row.reason = State.REJECTED, 'It is a made-up URL that shows what the host\'s "not found" page is.'
        schedule.at(row, self._context.now + self._context.source(row).revisit.max)
        self._store.urls.save(row)
        reading = outcome.reading
        if outcome.result == Result.MOVED:
            self._follow(row, outcome.target or "")
        elif outcome.result == Result.GONE:
            self._remember(row, None)
        elif reading and reading.document and reading.verdict != Verdict.OBSTACLE:
            self._remember(row, reading.document)

    def rejects(self, row: UrlRow, document: Document) -> bool:
        """Take the URL out of the results if it is such a page. A start URL never is."""
        sample = self._store.hosts.get(row.host).not_found
        if not sample or row.root or not is_like(Sample(*json.loads(sample)), row.url, document):
            return False
        stored = self._store.documents.at(row.id)
        was_real = stored is not None and not is_like(Sample(*json.loads(sample)), row.url, stored.document)
        self._updater.withdraw(row, State.GONE if was_real else State.REJECTED, REASON, erase=not was_real)
        return True

    def _queue(self, url: str, finder: UrlRow, hops: int) -> None:
        row = self._context.row_for(url, Origin.ADVERT, finder.source, Role.PROBE)
        if row.fetched is None or row.fetched < self._context.started:
            row.hops = hops
            row.queue(self._context.now, Tier.FRESH, self._context.now + 1)
            self._store.urls.save(row)

    def _follow(self, row: UrlRow, target: str) -> None:
        """Where the made-up URL leads to a page that is linked or a start URL, that is a real page and no sample."""
        try:
            url = urls.normalise(target)
        except urls.BadURLError:
            return
        known = self._store.urls.find(urls.key(url))
        is_real = urls.path_and_query(url) == "/" or (known and (known.root or (known.inlinks and not known.hops)))
        in_scope = self._context.scope.decide(url, row.source, listed=True).source == row.source
        if in_scope and not is_real and urls.server(url) == row.host and row.hops < _MAX_HOPS:
            self._queue(url, row, row.hops + 1)

    def _remember(self, probe: UrlRow, document: Document | None) -> None:
        host = self._store.hosts.get(probe.host)
        sample = json.dumps(self._sample(probe, document)) if document else None
        if sample == host.not_found:
            return
        host.not_found = sample
        self._store.hosts.save(host)
        for stored in self._store.documents.on_host(probe.host) if sample else ():
            row = self._store.urls.get(stored.url_id)
            if row and row.origin != Origin.IMPORTED and self.rejects(row, stored.document):
                summary = self._context.summary(row)
                undone = summary.added > 0 and stored.first_seen >= self._context.started
                summary.added, summary.removed = summary.added - undone, summary.removed - undone

    def _sample(self, probe: UrlRow, document: Document) -> Sample:
        starts = filter(None, (self._store.documents.at(root.id) for root in self._store.urls.roots_on(probe.host)))
        titles = [start.document.title for start in starts]
        telling = document.title not in titles and (bool(titles) or self._context.source(probe).kind == "news")
        vocabulary = sorted(_vocabulary(document.text, set()))
        return Sample(probe.url, document.title, "".join(document.headings[:1]), vocabulary, telling)


def is_like(sample: Sample, url: str, document: Document) -> bool:
    """Such pages often repeat the URL that was asked for, so the words of both URLs are left out."""
    echo = url_words(url) | url_words(sample.url)
    if url == urls.folder(sample.url) or _vocabulary(document.title, echo) != _vocabulary(sample.title, echo):
        return False
    mine, theirs = _vocabulary(document.text, echo), set(sample.words) - echo
    if not mine - theirs and len(mine) >= 0.6 * len(theirs):
        return True
    # Suggestions on the page may vary, where its title and heading already say what it is.
    same_heading = _vocabulary("".join(document.headings[:1]), echo) == _vocabulary(sample.heading, echo)
    return sample.title_is_telling and same_heading and len(mine & theirs) >= 0.5 * len(mine | theirs)


def _vocabulary(text: str, ignored: set[str]) -> set[str]:
    return {word for word in set(words(text)) - ignored if not is_figure(word)}
