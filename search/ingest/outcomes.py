"""What each outcome means for its URL."""

from dataclasses import replace

from search import causes
from search.causes import Cause
from search.dedup.fingerprint import digest
from search.dedup.mirrors import Mirrors
from search.discovery import indexnow
from search.discovery.discovery import Discovery
from search.discovery.folders import take_listing
from search.discovery.listings import Listings
from search.discovery.traps import Traps
from search.frontier import schedule
from search.frontier.capacity import make_room
from search.ingest import outages
from search.ingest.context import CrawlContext
from search.ingest.embedded import CARRIER, EmbeddedDocuments
from search.ingest.feed_texts import FeedTexts
from search.ingest.incomplete import failed_if_incomplete
from search.ingest.media import fetches as media_fetches
from search.ingest.moves import Moves
from search.ingest.notfound import NotFoundPages
from search.ingest.summary import UNREACHED
from search.ingest.updater import DocumentUpdater
from search.model import MEDIA_ROLES, Link, Outcome, Reading, Result, Role, State, Verdict, Via
from search.store import shells
from search.store.sources import SourceRow
from search.store.urls import Origin, Tier, UrlRow
from search.vertical.keys import DAY
from search.websub.subscriptions import note_hubs

_STATES = {Verdict.HUB: State.HUB, Verdict.NOINDEX: State.NOINDEX, Verdict.REJECTED: State.REJECTED}
_HOLDS_A_PAGE = (State.INDEXED, State.DUPLICATE, State.HUB, State.NOINDEX, State.GONE)
_TRIES = 3

_DISALLOWED = Cause("robots", "robots.txt disallows it.")
_QUEUE_FULL = Cause("notice", "The queue is full (max_queue = %(limit)s), so some URLs must wait.")
_NOFOLLOW = Cause("nofollow", "It is linked only from a page whose links are not followed. %(rule)s")
_NO_LINKS = Cause("follows_no_links", "The source %(source)s has no start and no include, so it follows no links.")


class Outcomes:
    def __init__(self, context: CrawlContext, records: dict[str, SourceRow]) -> None:
        self._context = context
        self._store = context.store
        self._records = records
        self.discovery = Discovery(context)
        self.updater = DocumentUpdater(context)
        self.traps = Traps(context)
        self.mirrors = Mirrors(context, self.updater.duplicates)
        self.embedded = EmbeddedDocuments(context, self.updater)
        self._feed_texts = FeedTexts(context)
        self._listings = Listings(context, self.discovery)
        self._moves = Moves(context, self.discovery, self.updater)
        self._outages = outages.Outages(context, self.updater)
        self._not_found = NotFoundPages(context, self.updater)

    def apply(self, row: UrlRow, outcome: Outcome) -> None:
        """Store the outcome of a URL whose lease has just ended, and schedule its next visit."""
        outcome = failed_if_incomplete(row, outcome)
        if row.role in MEDIA_ROLES:
            media_fetches.apply(self._context, row, outcome)
            return
        if row.role == Role.KEY:
            self._key_file(row, outcome)
            return
        outcome = take_listing(self._context, self.discovery, row, outcome)
        since, row.fetched, row.result, row.status = row.fetched, outcome.fetched, outcome.result, outcome.status
        if row.role == Role.PROBE:
            self._not_found.probed(row, outcome)
            return
        if outcome.was_shell:
            shells.add(self._store.db, row.host)
        failures, row.failures, row.trouble = row.failures, 0, ""
        self._context.summary(row).fetched += outcome.result != Result.DISALLOWED
        self._record(row).fetches += outcome.result != Result.DISALLOWED
        if problem := self._take(row, outcome, since):
            self._fail(row, outcome, problem, failures + 1)
        if row.root and row.origin == Origin.ADVERT and row.state in (State.GONE, State.REJECTED):
            row.root = False
        self._store.urls.save(row)
        if row.root and (adverts := _adverts(outcome.links)):
            self._listings.adverts(row, adverts)
        self._moves.arrived(row)
        self._feed_texts.arrived(row, outcome)
        self._note_reach(row, outcome)

    def _key_file(self, row: UrlRow, outcome: Outcome) -> None:
        row.failures += 1
        if outcome.result == Result.FAILED and row.failures < _TRIES:
            schedule.retry(row, self._context.source(row), self._context.now)
            row.tier = Tier.ROOT
            self._store.urls.save(row)
        else:
            self._store.urls.delete(row)
        indexnow.key_fetched(self._context.vertical, self._store.db, outcome, self._context.now)

    def _take(self, row: UrlRow, outcome: Outcome, since: float | None) -> str:
        """Return the reason if the fetch counts as a failure, which leaves the stored document as it is."""
        match outcome.result:
            case Result.PAGE if outcome.reading:
                return self._page(row, outcome, outcome.reading, since)
            case Result.NOT_MODIFIED if row.digest:
                self._not_modified(row, outcome, since)
            case Result.MOVED:
                was_fresh = row.tier == Tier.FRESH
                self._wait(row, self._context.source(row).revisit.max if outcome.permanent else DAY)
                return self._moves.redirected(row, outcome, was_fresh=was_fresh)
            case Result.GONE:
                return self._gone(row, outcome)
            case Result.DISALLOWED:
                self._wait(row, DAY)
                self.updater.withdraw(row, State.ROBOTS, outcome.reason or _DISALLOWED())
            case Result.REFUSED:
                self._wait(row, self._context.source(row).revisit.max)
                self.updater.withdraw(row, State.REJECTED, outcome.reason)
            case _:
                return outcome.reason or causes.HTTP_STATUS(status=outcome.status or 0)
        return ""

    def _page(self, row: UrlRow, outcome: Outcome, reading: Reading, since: float | None) -> str:
        if outcome.documents and reading.verdict in (Verdict.REJECTED, Verdict.OBSTACLE):
            reading = replace(reading, verdict=Verdict.HUB, reason=CARRIER())
        document, summary = reading.document, self._context.summary(row)
        is_listing, had_hit = reading.role in (Role.FEED, Role.SITEMAP), row.state == State.INDEXED
        if reading.verdict != Verdict.DOCUMENT and not (row.root or is_listing) and (since is None or had_hit):
            summary.missed += 1
        if reading.verdict == Verdict.OBSTACLE:
            return reading.reason
        if row.state != State.DUPLICATE:
            row.target_id = None
        row.hops, row.role = 0, reading.role if is_listing else row.role
        current = _digest(outcome, reading)
        is_first, changed, row.digest = row.digest is None, row.digest != current, current
        if outcome.page:
            row.etag, row.last_modified = outcome.page.header("ETag"), outcome.page.header("Last-Modified")
        if document:
            self.discovery.sessions.observe(row, document)
            self.traps.observe(row, document, outcome, is_first=is_first)
        self._visited(row, changed, since, (document and document.published) or None)
        self._store.urls.save(row)
        if document and self._not_found.rejects(row, document, outcome.links):
            return ""
        if reading.verdict == Verdict.DOCUMENT and document:
            if stored := self.updater.keep(row, document, outcome.page, outcome.fetched, outcome.fingerprint):
                self.mirrors.observe(row, stored)
                if stored.document.type == "html":
                    self._not_found.probe(row)
            self._store.writer.touch(row.id, outcome.fetched, outcome.ip, outcome.status)
            if row.state == State.INDEXED:
                row.set_state(State.INDEXED, reading.reason)  # Such as why only its name is searched.
            make_room(self._context, self.updater, row)
        else:
            self.updater.withdraw(row, _STATES.get(reading.verdict, State.REJECTED), reading.reason)
        for embedded in self.embedded.update(row, outcome.documents, outcome.fetched):
            make_room(self._context, self.updater, embedded)
        if not self._take_links(row, outcome, reading):
            row.forget_validators()
            summary.note(_QUEUE_FULL(limit=self._context.source(row).max_queue))
        return ""

    def _take_links(self, row: UrlRow, outcome: Outcome, reading: Reading) -> bool:
        links = [*outcome.links, *reading.links]
        if not reading.nofollow:
            self._listings.adverts(row, _adverts(reading.links))
        if reading.role == Role.FEED and row.root:
            note_hubs(self._store.db, row, outcome.page, reading)
        entries = [link for link in links if link.is_page and link.via not in (Via.PAGE, Via.ADVERT)]
        on_page = [link for link in links if link.via == Via.PAGE]
        nofollow = reading.nofollow and _NOFOLLOW(rule=reading.nofollow)
        if not self._context.source(row).follows_links and self._context.source(row).max_depth != 0:
            nofollow = _NO_LINKS(source=row.source or "")
        complete = not entries or self._listings.entries(row, entries)
        self._feed_texts.listed(entries)
        return self.discovery.links(row, on_page, nofollow) and complete

    def _not_modified(self, row: UrlRow, outcome: Outcome, since: float | None) -> None:
        self._visited(row, False, since, None)
        self._store.writer.touch(row.id, outcome.fetched, outcome.ip)
        if outcome.page and row.state in (State.INDEXED, State.DUPLICATE):
            self.updater.revalidate(row, outcome.page)
        if row.state == State.DUPLICATE:
            self.updater.duplicates.settle_again(row)

    def _visited(self, row: UrlRow, changed: bool, since: float | None, published: float | None) -> None:
        source, record = self._context.source(row), self._record(row)
        if since is not None:
            self._listings.visited(row, changed)
            self._context.summary(row).unchanged += not changed
        schedule.observe(row, record, changed, since, published)
        schedule.at(row, schedule.planned(row, source, record, self._store.writer.popularity(row.id)))
        if row.root:
            self._outages.answered(row)

    def _gone(self, row: UrlRow, outcome: Outcome) -> str:
        if self._outages.explains(row):
            return outages.OUTAGE()
        stored = self._store.documents.at(row.id)
        absent_for = self._context.now - (stored.fetched if stored else row.first_seen)
        self._wait(row, max(DAY, absent_for))
        row.target_id = None
        self.embedded.update(row, [], outcome.fetched)
        reason = causes.HTTP_STATUS(status=outcome.status) if outcome.status else outcome.reason
        if self.updater.withdraw(row, State.GONE, reason) and row.status == 404:
            self._outages.removed(row)
        return ""

    def _fail(self, row: UrlRow, outcome: Outcome, reason: str, failures: int) -> None:
        row.failures, row.trouble = failures, reason
        is_obstacle = outcome.result == Result.PAGE
        if row.state not in _HOLDS_A_PAGE:
            row.set_state(State.REJECTED if is_obstacle else State.FAILING, reason)
        if row.state == State.DUPLICATE or outcome.result == Result.MOVED:
            row.result = Result.FAILED
        schedule.retry(row, self._context.source(row), self._context.now, DAY / 4 if is_obstacle else 0)
        if outcome.pause_asked and failures < _TRIES:
            row.queue(self._context.now, Tier.ROOT if row.root else Tier.NEW)
        else:
            self._context.summary(row).failed += 1
            self._record(row).errors += 1

    def _record(self, row: UrlRow) -> SourceRow:
        return self._records[self._context.source(row).name]

    def _wait(self, row: UrlRow, seconds: float) -> None:
        limits = self._context.source(row).revisit
        schedule.at(row, self._context.now + min(max(seconds, limits.min), limits.max))

    def _note_reach(self, row: UrlRow, outcome: Outcome) -> None:
        summary = self._context.summary(row)
        if outcome.result in (Result.PAGE, Result.NOT_MODIFIED) and not row.trouble:
            summary.reached = True
            self._records[summary.source].last_success = outcome.fetched
        elif causes.cause_of(row.trouble) == causes.JAVASCRIPT_SHELL:
            summary.reached = True  # It answered. That it brings no text is for `status` to report.
            if row.root:
                summary.note(UNREACHED(url=row.url, reason=row.trouble))
        elif row.state != State.MOVED and (not summary.problem or row.origin == Origin.FILE):
            summary.problem = UNREACHED(url=row.url, reason=row.trouble or row.reason)


def _adverts(links: list[Link]) -> list[Link]:
    return [link for link in links if link.via == Via.ADVERT]


def _digest(outcome: Outcome, reading: Reading) -> str:
    """A hash of the content, by which a later visit tells whether it has changed."""
    if outcome.documents and reading.role != Role.FEED:
        return digest(*(f"{each.url} {each.title} {each.text}" for each in outcome.documents))
    if reading.document is None:
        return digest(*(f"{link.url} {link.modified}" for link in reading.links))
    return outcome.fingerprint.digest if outcome.fingerprint else digest(reading.document.title, reading.document.text)
