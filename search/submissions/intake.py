"""What becomes of a URL that a visitor suggests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from search import urls
from search.api import OpenVertical
from search.discovery import submit
from search.model import Outcome, Result, State, Verdict
from search.store.submissions import Submissions
from search.vertical import Source, Vertical

MAX_WAITING = 1000
_MAX_TITLE = 200

Fetch = Callable[[Vertical, Sequence[str], str], list[Outcome]]


class SubmissionStatus(StrEnum):
    QUEUED = "queued"
    HELD = "held"
    INDEXED = "indexed"
    HUB = "hub"
    NOT_A_URL = "not a url"
    OUT_OF_SCOPE = "out of scope"
    BLOCKED = "blocked"
    ROBOTS = "robots"
    UNREACHABLE = "unreachable"
    UNSUITABLE = "unsuitable"
    NOT_AN_ARTICLE = "not an article"
    FULL = "full"

    @property
    def is_accepted(self) -> bool:
        return self in (SubmissionStatus.QUEUED, SubmissionStatus.HELD, SubmissionStatus.INDEXED, SubmissionStatus.HUB)


_SETTLED = {
    State.INDEXED: SubmissionStatus.INDEXED,
    State.HUB: SubmissionStatus.HUB,
    State.DUPLICATE: SubmissionStatus.INDEXED,
}


@dataclass(frozen=True, slots=True)
class Receipt:
    answer: SubmissionStatus
    detail: str = ""  # What the site answered. It never names the owner's rules or network.


def offer(vertical: OpenVertical, typed: str, fetch: Fetch, now: float) -> Receipt:
    """Check the scope and block list, and only then that the page can be fetched; then queue it or hold it."""
    try:
        url = urls.typed(typed)
    except urls.BadURLError:
        return Receipt(SubmissionStatus.NOT_A_URL)
    scope = submit.scope_of(vertical.settings, vertical.db).decide(url)
    if scope.source is None:
        return Receipt(SubmissionStatus.BLOCKED if scope.state is State.BLOCKED else SubmissionStatus.OUT_OF_SCOPE)
    if known := _without_fetching(vertical, url):
        return known
    outcome = fetch(vertical.settings, [url], scope.source)[-1]
    obstacle = _obstacle(outcome, vertical.settings.source(scope.source))
    return obstacle or _without_fetching(vertical, outcome.lease.url) or _accept(vertical, outcome, now)


def _without_fetching(vertical: OpenVertical, url: str) -> Receipt | None:
    waiting, state = Submissions(vertical.db), vertical.why(url).state
    if answer := _SETTLED.get(state):
        return Receipt(answer)
    if vertical.settings.submissions == "open":
        return None
    if state in (State.QUEUED, State.FAILING):  # It will be fetched whatever the owner decides.
        return Receipt(SubmissionStatus.QUEUED)
    if waiting.holds(url):
        return Receipt(SubmissionStatus.HELD)
    return Receipt(SubmissionStatus.FULL) if waiting.count() >= MAX_WAITING else None


def _obstacle(outcome: Outcome, source: Source) -> Receipt | None:
    if outcome.result is Result.DISALLOWED:
        return Receipt(SubmissionStatus.ROBOTS)
    if outcome.result is Result.MOVED:
        return Receipt(SubmissionStatus.OUT_OF_SCOPE)
    if outcome.result is Result.REFUSED:
        return Receipt(SubmissionStatus.UNSUITABLE)
    if outcome.reading is None:
        return Receipt(SubmissionStatus.UNREACHABLE, f"HTTP {outcome.status}" if outcome.status else "")
    if outcome.reading.verdict not in (Verdict.DOCUMENT, Verdict.HUB):
        return Receipt(SubmissionStatus.UNSUITABLE, outcome.reading.reason)
    if outcome.reading.verdict is Verdict.HUB and source.kind == "news":
        return Receipt(SubmissionStatus.NOT_AN_ARTICLE)
    return None


def _accept(vertical: OpenVertical, outcome: Outcome, now: float) -> Receipt:
    url = outcome.lease.url
    if vertical.settings.submissions == "open":
        [explanation] = vertical.submit([url])
        return Receipt(SubmissionStatus.QUEUED if explanation.state is State.QUEUED else SubmissionStatus.UNSUITABLE)
    document = outcome.reading.document if outcome.reading else None
    Submissions(vertical.db).add(url, document.title[:_MAX_TITLE] if document else "", now)
    return Receipt(SubmissionStatus.HELD)
