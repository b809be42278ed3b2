"""Responses that look like a success and do not bring the page. Each is a failure, which keeps the stored copy."""

from dataclasses import replace

from search import causes
from search.causes import Cause
from search.model import Outcome, Result, State
from search.store.urls import UrlRow

_NOT_THE_PAGE = (202, 204, 205, 206)  # Accepted for later, no content, or a part of it.
_EMPTY_VISITS = 2  # A page that is empty at more visits in a row than this has really been emptied.

_NO_WHOLE_PAGE = Cause(causes.INCOMPLETE.name, "The server answers HTTP %(status)s, which brings no whole page.")
_EMPTY = Cause(causes.INCOMPLETE.name, "The server sent an empty response.")


def failed_if_incomplete(row: UrlRow, outcome: Outcome) -> Outcome:
    reason = _reason(row, outcome) if outcome.result in (Result.PAGE, Result.REFUSED) else ""
    return replace(outcome, result=Result.FAILED, reason=reason, page=None, reading=None) if reason else outcome


def _reason(row: UrlRow, outcome: Outcome) -> str:
    if outcome.status in _NOT_THE_PAGE:
        return _NO_WHOLE_PAGE(status=outcome.status)
    if row.state != State.INDEXED:
        return ""
    if outcome.cause in (causes.TIME_LIMIT, causes.INCOMPLETE):
        return outcome.reason
    is_empty = outcome.page is not None and not outcome.page.body.strip()
    return _EMPTY() if is_empty and row.failures < _EMPTY_VISITS else ""
