"""What is tidied at the start and the end of a run."""

from search.dedup.duplicates import Duplicates
from search.frontier import schedule
from search.frontier.revisit import POPULARITY_HALF_LIFE
from search.ingest.context import CrawlContext
from search.model import State
from search.store import shown
from search.store.sources import SourceRow
from search.vertical.keys import DAY

_RUNS_KEPT = 90 * DAY
_REFUSED_KEPT = 30 * DAY


def collect_popularity(context: CrawlContext) -> None:
    """Count what searches have shown, and bring the next visit of those pages forward."""
    store = context.store
    records: dict[str, SourceRow] = {}
    for row in store.urls.many(store.writer.count_shown(shown.collect(context.vertical.data))):
        if row.state == State.INDEXED and row.history and row.due and not (row.pending or row.failures):
            source = context.source(row)
            record = records.get(source.name) or records.setdefault(source.name, store.sources.get(source.name))
            schedule.at(row, min(row.due, schedule.planned(row, source, record, store.writer.popularity(row.id))))
            store.urls.save(row)


def purge(context: CrawlContext) -> None:
    """Delete the copies that have been out of the results for `keep_gone`, and once a day what else has aged."""
    store, now = context.store, context.now
    for name in store.writer.hidden_sources():
        for document_id in store.writer.hidden(name, now - context.vertical.source(name).keep_gone):
            store.writer.delete(document_id)
    last = store.db.setting("tidied") or 0
    if now - last >= DAY:
        store.writer.fade_shown(0.5 ** ((now - last) / POPULARITY_HALF_LIFE))
        store.sources.prune_runs(now - _RUNS_KEPT)
        store.urls.prune(now - _REFUSED_KEPT)
        store.db.set_setting("tidied", now)


def choose_originals(context: CrawlContext, duplicates: Duplicates, record: SourceRow) -> None:
    """Which duplicate is the best-linked is known only when the links are in."""
    for row in context.store.urls.contenders(record.name, record.elected):
        if row.state == State.DUPLICATE and (stored := context.store.documents.at(row.id)):
            duplicates.settle(row, stored)
    record.elected = context.store.db.setting("change")
