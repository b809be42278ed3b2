"""What becomes of a URL that a visitor suggests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from search import urls
from search.api import OpenVertical
from search.discovery import submit
from search.model import Outcome, Result, State, Verdict
from search.store.submissions import Submissions
from search.vertical import Vertical

MAX_WAITING = 1000
_MAX_TITLE = 200

Fetch = Callable[[Vertical, Sequence[str], str], list[Outcome]]


class Fate(StrEnum):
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
    FULL = "full"

    @property
    def is_welcome(self) -> bool:
        return self in (Fate.QUEUED, Fate.HELD, Fate.INDEXED, Fate.HUB)


_SETTLED = {State.INDEXED: Fate.INDEXED, State.HUB: Fate.HUB, State.DUPLICATE: Fate.INDEXED}


@dataclass(frozen=True, slots=True)
class Receipt:
    fate: Fate
    detail: str = ""  # What the site answered. It never names the owner's rules or network.


def offer(vertical: OpenVertical, typed: str, fetch: Fetch, now: float) -> Receipt:
    """Check the scope and block list, and only then that the page can be fetched; then queue it or hold it."""
    try:
        url = urls.typed(typed)
    except urls.BadURLError:
        return Receipt(Fate.NOT_A_URL)
    decision = submit.scope_of(vertical.settings, vertical.db).decide(url)
    if decision.source is None:
        return Receipt(Fate.BLOCKED if decision.state is State.BLOCKED else Fate.OUT_OF_SCOPE)
    if known := _without_fetching(vertical, url):
        return known
    outcome = fetch(vertical.settings, [url], decision.source)[-1]
    return _obstacle(outcome) or _without_fetching(vertical, outcome.lease.url) or _accept(vertical, outcome, now)


def _without_fetching(vertical: OpenVertical, url: str) -> Receipt | None:
    waiting = Submissions(vertical.db)
    if fate := _SETTLED.get(vertical.why(url).state):
        return Receipt(fate)
    if vertical.settings.submissions == "open":
        return None
    if waiting.holds(url):
        return Receipt(Fate.HELD)
    return Receipt(Fate.FULL) if waiting.count() >= MAX_WAITING else None


def _obstacle(outcome: Outcome) -> Receipt | None:
    if outcome.result is Result.DISALLOWED:
        return Receipt(Fate.ROBOTS)
    if outcome.result is Result.MOVED:
        return Receipt(Fate.OUT_OF_SCOPE)
    if outcome.result is Result.REFUSED:
        return Receipt(Fate.UNSUITABLE)
    if outcome.reading is None:
        return Receipt(Fate.UNREACHABLE, f"HTTP {outcome.status}" if outcome.status else "")
    if outcome.reading.verdict not in (Verdict.DOCUMENT, Verdict.HUB):
        return Receipt(Fate.UNSUITABLE, outcome.reading.reason)
    return None


def _accept(vertical: OpenVertical, outcome: Outcome, now: float) -> Receipt:
    url = outcome.lease.url
    if vertical.settings.submissions == "open":
        [explanation] = vertical.submit([url])
        return Receipt(Fate.QUEUED if explanation.state is State.QUEUED else Fate.UNSUITABLE)
    document = outcome.reading.document if outcome.reading else None
    Submissions(vertical.db).add(url, document.title[:_MAX_TITLE] if document else "", now)
    return Receipt(Fate.HELD)
