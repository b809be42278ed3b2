"""Redirects. A stored page stays in the results until it is known what lies at the other end."""

from search import urls
from search.causes import Cause
from search.dedup.similarity import Text, is_same_page
from search.discovery.discovery import Discovery
from search.ingest.context import CrawlContext
from search.ingest.updater import DocumentUpdater
from search.model import Outcome, Result, Role, State
from search.scope import how_to_include
from search.store.documents import StoredDocument
from search.store.urls import Origin, Tier, UrlRow

MAX_REDIRECTS = 10

_BAD_TARGET = Cause("bad_redirect", "It redirects to something that is not an http or https URL.")
_LONG_CHAIN = Cause("redirect_chain", "It is part of a redirect chain that is longer than the limit of %(limit)s.")
_LOOP = Cause("redirect_loop", "It is part of a redirect loop.")
_TARGET_WAITS = Cause("redirect_waits", "It redirects to %(url)s, which has not given a page yet.")
_OTHER_PAGE = Cause("redirect_elsewhere", "It now redirects (HTTP %(status)s) to %(url)s, which is not this page.")
_FOR_GOOD = Cause("moved", "It redirects for good (HTTP %(status)s) to %(url)s.")
_FOR_NOW = Cause("moved", "It redirects for now (HTTP %(status)s) to %(url)s.")
_START_LEAVES = Cause(
    "unreached",
    "%(url)s redirects out of scope, to %(target)s. To follow it, write "
    'start = ["%(target)s"] in [sources.%(source)s], or %(edit)s.',
)
_WIDE_SCOPE = Cause("notice", 'The scope is all of %(folder)s. For one folder, write start = ["%(url)s"].')


class Moves:
    def __init__(self, context: CrawlContext, discovery: Discovery, updater: DocumentUpdater) -> None:
        self._context = context
        self._store = context.store
        self._discovery = discovery
        self._updater = updater
        self._tried_again: set[int] = set()

    def redirected(self, row: UrlRow, outcome: Outcome, *, was_fresh: bool) -> str:
        """Return the reason if the redirect leads nowhere."""
        try:
            url = urls.normalise(outcome.target or "")
        except urls.BadURLError:
            return _BAD_TARGET()
        if row.hops >= MAX_REDIRECTS:
            return _LONG_CHAIN(limit=MAX_REDIRECTS)
        former, target = self._store.urls.get(row.target_id), self._discovery.redirect(row, url)
        if former and former is not target and former.root and former.hops:
            former.root = False
            self._store.urls.save(former)
        if row.state == State.DUPLICATE:
            row.set_state(State.MOVED, row.reason)
        row.target_id, row.permanent = target.id, outcome.permanent
        row.forget_validators()
        self._store.urls.save(row)
        is_urgent = row.state == State.INDEXED or target.state in (State.GONE, State.MOVED) or was_fresh
        if row.root or (target is not former and is_urgent):
            self._context.fetch_soon(target)
        end, _ = self._end(row)
        if end is None:
            return self._looped(row)
        self._settle(row)
        self._report(row, end)
        return ""

    def arrived(self, end: UrlRow, hops: int = 0) -> None:
        """Settle the redirects that have waited for this URL's outcome."""
        for row in self._store.urls.pointing_at(end) if hops < MAX_REDIRECTS else ():
            if row.result == Result.MOVED and row.state == State.INDEXED:
                self._settle(row)
            if row.result == Result.MOVED:
                self.arrived(row, hops + 1)

    def _end(self, row: UrlRow) -> tuple[UrlRow | None, bool]:
        """Where a chain ends, unless it is a loop, and whether each step is permanent."""
        permanent = bool(row.permanent)
        for _ in range(MAX_REDIRECTS + 1):
            step = self._store.urls.get(row.target_id)
            if step is None or step.result != Result.MOVED or step.pending or step.target_id is None:
                return step, permanent
            row, permanent = step, permanent and bool(step.permanent)
        return None, False

    def _looped(self, row: UrlRow) -> str:
        """A site may send visitors round once to set a cookie, so the loop gets a second try."""
        start = self._store.urls.get(row.target_id)
        if start and start.due is not None and start.id not in self._tried_again and row.id not in self._tried_again:
            self._tried_again.add(start.id)
            start.queue(self._context.now, Tier.FRESH, self._context.now)
            self._store.urls.save(start)
            self._settle(row)
            return ""
        reason = _LOOP()
        for _ in range(MAX_REDIRECTS):
            if start and start is not row and start.state == State.MOVED:
                self._updater.withdraw(start, State.FAILING, reason)
                start = self._store.urls.get(start.target_id)
        return reason

    def _settle(self, row: UrlRow) -> None:
        end, permanent = self._end(row)
        if end is None:
            return
        old, new = self._store.documents.at(row.id), self._store.documents.at(end.id)
        if old and row.state == State.INDEXED and (end.pending or end.trouble or end.state == State.FAILING):
            row.trouble = _TARGET_WAITS(url=end.url)
            self._store.urls.save(row)
            return
        row.trouble = ""
        if old and end.fetched is not None and not end.pending and not self._has_moved(old, end, new):
            reason = _OTHER_PAGE(status=row.status or 0, url=end.url)
            self._updater.withdraw(row, State.GONE, reason)
            return
        if permanent:
            self._store.links.redirect(row, end)
        if permanent and old and new and end.state in (State.INDEXED, State.DUPLICATE):
            summary = self._context.summary(end)
            summary.added -= summary.added > 0 and new.searchable and new.first_seen >= self._context.started
            self._store.writer.merge(old, new, self._context.source(end).keep_versions)
        cause = _FOR_GOOD if row.permanent else _FOR_NOW
        self._updater.withdraw(row, State.MOVED, cause(status=row.status or 0, url=end.url))

    def _has_moved(self, old: StoredDocument, end: UrlRow, new: StoredDocument | None) -> bool:
        """Only the text tells a move from a redirect to some other page, be that page known or new."""
        if new is None or end.state not in (State.INDEXED, State.DUPLICATE):
            return end.state in (State.OUT_OF_SCOPE, State.BLOCKED, State.ROBOTS, State.NOINDEX)
        return not old.readable or is_same_page(Text(old.document), Text(new.document))

    def _report(self, row: UrlRow, end: UrlRow) -> None:
        if not (row.root and row.origin == Origin.FILE and row.role == Role.PAGE):
            return
        summary = self._context.summary(row)
        if end.state == State.OUT_OF_SCOPE:
            edit = how_to_include(self._context.source(row), f"{urls.folder(end.url)}*")
            summary.problem = _START_LEAVES(url=row.url, target=end.url, source=row.source or "", edit=edit)
            summary.note(summary.problem)
        elif (
            end.url == row.url + "/"
            and not self._context.source(row).include
            and self._context.source(row).kind == "site"
        ):
            summary.note(_WIDE_SCOPE(folder=urls.folder(row.url), url=end.url))
