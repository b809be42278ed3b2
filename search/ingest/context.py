"""What the steps of one run share."""

from collections.abc import Iterator
from contextlib import contextmanager

from search.causes import Cause
from search.ingest.media.catalogue import MediaCatalogue
from search.ingest.summary import Summary
from search.model import Role, State
from search.scope import Decision, Scope
from search.store import removals
from search.store.database import Database
from search.store.tables import Tables
from search.store.urls import Origin, Tier, UrlRow
from search.vertical import Source, Vertical

_UNFOLLOWED = Cause("unfollowed", "No link that may be followed leads to it.")
_TOO_DEEP = Cause("too_deep", "It lies at depth %(depth)s, past max_depth = %(limit)s of the source %(source)s.")


class CrawlContext:
    """The tables, scope, time and summaries of one crawl, import or other command that writes to the store."""

    def __init__(self, vertical: Vertical, db: Database, now: float) -> None:
        self.vertical = vertical
        self.store = Tables(db)
        self.everything = False  # --all: every known URL is fetched, due or not.
        self.started = self.now = now  # Under --follow, `started` is that of the current round.
        self.summaries: dict[str, Summary] = {}
        self._removed = removals.patterns(db)
        self.scope = Scope(vertical, self._removed)
        self._sources: dict[str | None, Source] = {}

    @contextmanager
    def transaction(self, now: float) -> Iterator[None]:
        with self.store.transaction():
            self.now = now
            removed = removals.patterns(self.store.db)
            if removed != self._removed:
                self._removed, self.scope = removed, Scope(self.vertical, removed)
            change = self.store.db.setting("change")
            yield
            self.media().follow_pages(change)

    def media(self) -> MediaCatalogue:
        return MediaCatalogue(self.store, self.vertical, self.scope, self.now)

    def source(self, row: UrlRow) -> Source:
        if row.source not in self._sources:
            self._sources[row.source] = self.vertical.source(row.source)
        return self._sources[row.source]

    def summary(self, row: UrlRow) -> Summary:
        name = row.source or ""
        return self.summaries.get(name) or self.summaries.setdefault(name, Summary(name))

    def new_row(self, url: str, origin: Origin, source: str | None, role: Role = Role.PAGE) -> UrlRow:
        return UrlRow.new(url, self.now, origin, source, role)

    def row_for(self, url: str, origin: Origin, source: str | None, role: Role = Role.PAGE) -> UrlRow:
        new = self.new_row(url, origin, source, role)
        return self.store.urls.find(new.key) or new

    def judge(self, row: UrlRow) -> Decision:
        """Decide which source a URL belongs to, by scope and `max_depth`, or why none takes it."""
        if row.origin in (Origin.IMPORTED, Origin.UNFOLLOWED):
            unfollowed = Decision(None, State.OUT_OF_SCOPE, row.reason or _UNFOLLOWED())
            return self.scope.blocks(row.url) or (Decision(row.source) if row.origin == Origin.IMPORTED else unfollowed)
        listed = row.origin in (Origin.FEED, Origin.SITEMAP, Origin.EMBEDDED)
        decision = self.scope.decide(row.url, row.source, Role(row.role), listed=listed)
        if decision.source is None or row.root or row.origin == Origin.SUBMITTED:
            return decision
        source = self.vertical.sources[decision.source]
        if source.max_depth is None or row.depth <= max(source.max_depth, listed):
            return decision
        reason = _TOO_DEEP(depth=row.depth, limit=source.max_depth, source=source.name)
        return Decision(None, State.OUT_OF_SCOPE, reason)

    def fetch_soon(self, row: UrlRow) -> bool:
        """Have a URL fetched next, unless this run has done so already. Return True if its fetch is to come."""
        if row.due is not None and row.lease is None and (row.fetched is None or row.fetched < self.started):
            row.queue(self.now, Tier.ROOT if row.root else Tier.FRESH, self.now)
            self.store.urls.save(row)
        return row.pending
