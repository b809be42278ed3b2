"""Documents that come in the response of another URL, their carrier, such as the records of a JSON API."""

from search import urls
from search.causes import Cause
from search.document import Document
from search.frontier.capacity import room_left
from search.ingest.context import CrawlContext
from search.ingest.updater import DocumentUpdater
from search.model import Role, State
from search.store.urls import Origin, Tier, UrlRow

CARRIER = Cause("carrier", "It is read for the documents in it, each of which has a URL of its own.")
_EMBEDDED = Cause("embedded", "It is in the results. Its text comes from %(url)s, and it is not fetched itself.")
_LEFT_OUT = Cause("embedded_left_out", "A document from %(url)s is left out. %(reason)s")


class EmbeddedDocuments:
    def __init__(self, context: CrawlContext, updater: DocumentUpdater) -> None:
        self._context = context
        self._urls = context.store.urls
        self._updater = updater

    def update(self, carrier: UrlRow, documents: list[Document], fetched: float) -> list[UrlRow]:
        """Store what a carrier holds now. Return the URLs of the documents that are new or have changed."""
        dropped = {row.id: row for row in self._urls.embedded_in(carrier)}
        changed = []
        for document in documents:
            if row := self._row(carrier, document.url):
                dropped.pop(row.id, None)
                changed += [row] if self._updater.keep(row, document, None, fetched) else []
                self._context.store.writer.touch(row.id, fetched, None)
                if row.state == State.INDEXED:
                    row.set_state(State.INDEXED, _EMBEDDED(url=carrier.url))
                    self._urls.save(row)
        if dropped and carrier.role != Role.FEED:  # A feed lists only its latest entries.
            self._look_for(list(dropped.values()), carrier)
        return changed

    def defers_to_carrier(self, row: UrlRow) -> bool:
        """If an embedded document has been queued, as by `submit`, queue its carrier instead and return True."""
        carrier = self._urls.get(row.referrer_id) if row.origin == Origin.EMBEDDED else None
        if carrier is None or carrier.due is None:
            return False
        row.schedule(None)
        self._urls.save(row)
        carrier.forget_validators()
        carrier.lease = None  # A fetch that is under way may end in a 304.
        carrier.queue(self._context.now, Tier.FRESH)
        self._urls.save(carrier)
        return True

    def _row(self, carrier: UrlRow, address: str) -> UrlRow | None:
        context = self._context
        try:
            url = urls.normalise(address)
        except urls.BadURLError as error:
            context.summary(carrier).note(_LEFT_OUT(url=carrier.url, reason=str(error)))
            return None
        decision = context.scope.decide(url, carrier.source, listed=True)
        if decision.source is None:
            if decision.state != State.BLOCKED:
                context.summary(carrier).note(_LEFT_OUT(url=carrier.url, reason=decision.reason))
            return None
        row = context.row_for(url, Origin.EMBEDDED, decision.source)
        if row is carrier or row.root or row.state == State.ROBOTS:
            return None
        if row.state != State.INDEXED and context.source(row).kind != "news" and room_left(context) <= 0:
            carrier.forget_validators()  # It is read again once there is room.
            return None
        row.origin, row.source, row.referrer_id, row.depth = Origin.EMBEDDED, decision.source, carrier.id, carrier.depth
        row.lease, row.result, row.trouble, row.failures = None, None, "", 0
        row.schedule(None)
        row.forget_validators()
        self._urls.save(row)
        context.store.writer.reassign(row)
        return row

    def _look_for(self, dropped: list[UrlRow], carrier: UrlRow) -> None:
        """They may only have moved to another page of the API, so their own URLs are asked whether they are gone."""
        for other in self._urls.carriers_on(carrier.host):
            self._context.fetch_soon(other)
        for row in dropped:
            row.origin = Origin.FEED
            if row.state == State.INDEXED:
                row.set_state(State.INDEXED)
            if row.state not in (State.BLOCKED, State.OUT_OF_SCOPE):
                row.queue(self._context.now, Tier.REVISIT)
            self._urls.save(row)
