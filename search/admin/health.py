"""Whether a source needs a look, and why."""

import itertools

from search.causes import Cause, cause_of, joined
from search.ingest.summary import NOTICE, UNREACHED
from search.model import State
from search.reports import moment
from search.store import health
from search.store.sources import RunRow, SourceRow
from search.store.tables import Tables
from search.store.urls import Origin
from search.vertical import Source
from search.vertical.keys import DAY

STALLED_AFTER = 15 * 60.0  # Seconds in which a crawl gives no sign of life, or a document waits for the index.
_ENOUGH = 5  # Pages that a warning can rest on.
_LOSS_REMEMBERED = 7 * DAY
_NO_PAGE = (State.FAILING, State.GONE, State.REJECTED, State.ROBOTS)

_NOT_CRAWLED = Cause("not_crawled", "It has not been crawled yet.")
_NOTHING = Cause(
    "no_documents", "It brings nothing: no page of it is in the results. `searchbot why` explains any of its URLs."
)
_STALLED = Cause("crawl_stalled", "Its crawl has given no sign of life since %(time)s. It was killed, or it hangs.")
_ROOT_FAILS = Cause("root_fails", "%(url)s, where its crawl starts, gives nothing. %(reason)s")
_FAILING = Cause("pages_fail", "%(pages)s of its %(total)s pages could not be read at their last visit. %(reason)s")
_LATELY_FAILING = Cause("pages_fail", "%(pages)s of the %(total)s pages visited lately could not be read. %(reason)s")
_LOST = Cause("documents_lost", "%(pages)s of its %(total)s documents have left the results within a week. %(reason)s")
_NO_ARTICLES = Cause(
    "no_articles",
    "It used to yield articles, and has brought none since %(day)s. "
    "The site may have changed: try `searchbot preview` on a new article.",
)
_COLLAPSED = Cause(
    "bodies_collapsed",
    "Its article bodies have collapsed from %(before)s words to %(after)s. "
    "After a redesign, set select.body and run `searchbot reextract`.",
)


def warnings(store: Tables, source: Source, record: SourceRow, now: float) -> list[str]:
    """Each is a reason to look at the source."""
    if record.last_crawl is None:
        return [_NOT_CRAWLED()]
    documents = store.documents.count(source.name)
    news = yield_warnings(store.sources.runs(source.name)) if source.kind == "news" else []
    is_unreached = UNREACHED in map(cause_of, record.notes)  # That note gives the cause already.
    found = [
        "" if documents else _NOTHING(),
        *(note for note in record.notes if cause_of(note) != NOTICE),
        _STALLED(time=f"{moment(record.heartbeat):%Y-%m-%d %H:%M} UTC") if is_stalled(record, now) else "",
        "" if is_unreached else _failing_roots(store, source),
        joined(*news, "" if is_unreached else _failing_pages(store, source, record.last_crawl)),
        _lost_documents(store, source, documents, now),
    ]
    return list(filter(None, found))


def is_stalled(record: SourceRow, now: float) -> bool:
    return record.heartbeat is not None and now - record.heartbeat > STALLED_AFTER


def _failing_roots(store: Tables, source: Source) -> str:
    """Among a thousand start URLs a few are always down, so a fifth of them must be."""
    roots = [root for root in store.urls.roots_of([source.name]) if root.origin == Origin.FILE and root.fetched]
    roots = [root for root in roots if root.state != State.MOVED]
    failing = [root for root in roots if root.failures or root.state in _NO_PAGE]
    if not failing or 5 * len(failing) < len(roots):
        return ""
    return _ROOT_FAILS(url=failing[0].url, reason=failing[0].trouble or failing[0].reason)


def _failing_pages(store: Tables, source: Source, last_crawl: float) -> str:
    share = health.failing(store.db, source.name)
    if share.pages and share.pages >= share.total / (3 if share.pages >= _ENOUGH else 2):
        return _FAILING(**share._asdict())
    # A large site is revisited a part at a time, so it would take weeks for a third of it to fail.
    share = health.failing(store.db, source.name, last_crawl - DAY, indexed_only=True)
    return _LATELY_FAILING(**share._asdict()) if share.pages >= max(_ENOUGH, share.total / 2) else ""


def _lost_documents(store: Tables, source: Source, documents: int, now: float) -> str:
    share = health.lost(store.db, source.name, now - _LOSS_REMEMBERED, documents)
    return _LOST(**share._asdict()) if share.pages >= max(2, share.total / 2) else ""


def yield_warnings(runs: list[RunRow]) -> list[str]:
    """For a news source: its articles have stopped coming, or have shrunk."""
    fruitful = [run for run in runs if run.added or run.changed]
    if sum(run.added for run in fruitful) < _ENOUGH:
        return []
    found: list[str] = []
    last = next(run for run in reversed(fruitful) if run.added)
    missed = sum(run.missed for run in runs if run.started > last.started)
    usual_gap = (last.started - fruitful[0].started) / len(fruitful)
    if missed >= _ENOUGH or runs[-1].started - last.started > max(3 * DAY, 5 * usual_gap):
        found.append(_NO_ARTICLES(day=f"{moment(last.started):%Y-%m-%d}"))
    totals = itertools.accumulate(run.added + run.changed for run in reversed(fruitful))
    latest = next((count for count, total in enumerate(totals, 1) if total >= 3), len(fruitful))
    before, after = _mean_words(fruitful[:-latest]), _mean_words(fruitful[-latest:])
    if after < before / 3:
        found.append(_COLLAPSED(before=round(before), after=round(after)))
    return found


def _mean_words(runs: list[RunRow]) -> float:
    return sum(run.words for run in runs) / max(1, sum(run.added + run.changed for run in runs))
