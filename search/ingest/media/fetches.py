"""What the outcome of a media file's fetch means."""

from search import causes
from search.extract.media.files import why_unlisted
from search.frontier import schedule
from search.ingest.context import CrawlContext
from search.model import Outcome, Result, State, Verdict
from search.store.media import MediaTable
from search.store.urls import UrlRow
from search.vertical.keys import DAY

_OF_RESULTS = {Result.GONE: State.GONE, Result.DISALLOWED: State.ROBOTS, Result.REFUSED: State.REJECTED}
_OF_VERDICTS = {Verdict.NOINDEX: State.NOINDEX, Verdict.REJECTED: State.REJECTED}


def apply(context: CrawlContext, row: UrlRow, outcome: Outcome) -> None:
    """A failed fetch leaves what is stored as it is. It is no failure of the source, whose pages are all there."""
    table, source, reading = MediaTable(context.store.db), context.source(row), outcome.reading
    row.fetched, row.result, row.status = outcome.fetched, outcome.result, outcome.status
    failures, row.failures, row.trouble = row.failures, 0, ""
    context.summary(row).fetched += outcome.result != Result.DISALLOWED
    schedule.at(row, context.now + source.revisit.max)
    state, reason = _refusal(outcome)
    if state:
        table.delete_file(row.id)
        row.set_state(state, reason)
        row.forget_validators()
        if state in (State.ROBOTS, State.GONE):  # As for a page, the wait is short at first.
            wait = min(max(DAY, context.now - row.first_seen, source.revisit.min), source.revisit.max)
            schedule.at(row, context.now + wait)
    elif reading and reading.file and outcome.page:
        table.put_file(row.id, reading.file)
        row.set_state(State.INDEXED)
        row.etag, row.last_modified = outcome.page.header("ETag"), outcome.page.header("Last-Modified")
    elif outcome.result != Result.NOT_MODIFIED:
        row.failures, row.trouble = failures + 1, reason
        if table.text(row.id) is None:
            row.set_state(State.FAILING, reason)
        schedule.retry(row, source, context.now)
    context.store.urls.save(row)
    context.media().review(row)


def _refusal(outcome: Outcome) -> tuple[State | None, str]:
    """The state of a file that may not be listed, and the reason for that or for a failure."""
    if outcome.result == Result.NOT_MODIFIED and outcome.page and (rule := why_unlisted(outcome.page)):
        return State.NOINDEX, rule
    if outcome.reading:
        return _OF_VERDICTS.get(outcome.reading.verdict), outcome.reading.reason
    return _OF_RESULTS.get(outcome.result), outcome.reason or causes.HTTP_STATUS(status=outcome.status or 0)
