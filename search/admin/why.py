"""Why a URL is, or is not, in the results."""

import math
import shlex
from dataclasses import replace
from functools import reduce

from search import urls
from search.admin.guesses import common_start, how_to_overrule, in_force
from search.causes import Cause, joined
from search.discovery import permissions
from search.discovery.guesses import MIRROR, SESSION_ID
from search.discovery.parameters import session_ids_in, without
from search.discovery.submit import scope_of
from search.frontier.pauses import pause_notice
from search.model import Result, Role, State
from search.reports import Explanation, moment
from search.scope import Scope
from search.store.database import Database
from search.store.site_keys import SiteKeys
from search.store.submissions import Submissions
from search.store.tables import Tables
from search.store.urls import Origin, Tier, UrlRow
from search.vertical import Vertical

_INDEXED = Cause("indexed", "It is in the results.")
_IMPORTED = Cause("indexed", "It was imported, and is in the results.")
_QUEUED = Cause("queued", "It waits to be fetched by the next crawl.")
_NO_ROOM = Cause(
    "no_room", "It waits for room: the vertical is full (max_documents = %(limit)s). Raise that to have it fetched."
)
_HOST_IS_FULL = Cause(
    "no_room", "It waits for room: its host has max_per_host = %(limit)s documents. Raise that to have it fetched."
)
_TROUBLE = Cause("trouble", "The last fetch changed nothing: %(trouble)s")
_IN_REVIEW = Cause("in_review", "A visitor suggested it, and it waits for review: searchbot submissions %(name)s")
_AWAITS_KEY = Cause(
    "awaits_key", "Its site announced it by IndexNow. It is queued when a crawl has checked the key file %(file)s."
)
_UNKNOWN = Cause("unknown", "It is in scope, but no page, feed or sitemap read so far leads to it.")
_BACKFILL = Cause("backfill", "Sitemap entries older than backfill are passed over.")
_SUBMIT = Cause("advice", "To add it, run: searchbot submit %(name)s %(url)s")
_BEHIND = {
    "trap": Cause("behind_guess", "It may lie behind pages that are postponed as a likely crawler trap, like %(url)s."),
    "mirror": Cause("behind_guess", "It may lie behind pages that are postponed as part of a mirror, like %(url)s."),
}
_SEE_GUESSES = Cause("advice", "`searchbot guesses %(name)s` says how to overrule that guess.")


def why(vertical: Vertical, db: Database | None, text: str, now: float) -> Explanation:
    """`text` is a URL as typed. With no store yet, the vertical file alone answers."""
    url = urls.typed(text)
    if db is None:
        return _unknown(vertical, Scope(vertical), url)
    store = Tables(db)
    with db.transaction(write=False):
        readings = urls.readings(text)
        row = next(filter(None, (store.urls.find(urls.key(each)) for each in readings)), None)
        if not (row and row.state == State.INDEXED):
            row = next(filter(None, map(store.urls.media_at, readings)), row)
        if row is None or (row.state == State.OUT_OF_SCOPE and row.fetched is None and row.origin != Origin.SHOWN):
            answer = _unknown(vertical, scope_of(vertical, db), url)
            if answer.state == State.UNKNOWN and (waits := _waits_outside(vertical, db, readings)):
                return replace(answer, reason=waits)
        if row:
            return _known(vertical, store, row, now)
        if answer.state != State.UNKNOWN:
            return answer
        if vertical.source(answer.source).robots == "obey" and (reason := permissions.refusal(db, url)):
            return Explanation(url, State.ROBOTS, reason, source=answer.source)
        return _by_guess(vertical, store, answer, now)


def _waits_outside(vertical: Vertical, db: Database, readings: list[str]) -> str:
    """For a URL that has not entered the URL table, because it waits for the owner's review or for an IndexNow key."""
    for url in readings:
        if Submissions(db).holds(url):
            return _IN_REVIEW(name=vertical.name)
        if file := SiteKeys(db).awaited_for(url):
            return _AWAITS_KEY(file=file)
    return ""


def _by_guess(vertical: Vertical, store: Tables, answer: Explanation, now: float) -> Explanation:
    """For a URL in scope that the table lacks: name the guess that may have kept the crawl from it."""
    source, row = vertical.source(answer.source), UrlRow.new(answer.url, now, Origin.LINK, answer.source, Role.PAGE)
    ids, host = session_ids_in(row.url, store.parameters, source), store.hosts.find(row.host)
    if ids and (target := store.urls.find(urls.key(reduce(without, ids, row.url)))):
        row.set_state(State.MOVED, SESSION_ID(name=ids[0].name))
    elif host and host.mirror_of and (target := store.urls.twin(row.key, host.mirror_of)):
        row.set_state(State.DUPLICATE, MIRROR(host=row.host, original=host.mirror_of))
    else:
        closed = [guess for guess in in_force(vertical, store, row.host) if guess.kind in _BEHIND and guess.examples]
        if not closed:
            return answer
        nearest = max(closed, key=lambda guess: len(common_start([guess.examples[0], row.url])))
        behind = _BEHIND[nearest.kind](url=nearest.examples[0])
        return replace(answer, reason=joined(behind, _SEE_GUESSES(name=vertical.name), answer.reason))
    return replace(answer, state=row.state, reason=joined(row.reason, how_to_overrule(source, row)), target=target.url)


def _known(vertical: Vertical, store: Tables, row: UrlRow, now: float) -> Explanation:
    host, referrer = store.hosts.find(row.host), store.urls.get(row.referrer_id)
    target = store.urls.get(row.target_id) if row.state in (State.MOVED, State.DUPLICATE) else None
    for _ in range(10):
        if target and target.state == State.MOVED and target.result == Result.MOVED:
            target = store.urls.get(target.target_id)
    no_room = _no_room(vertical, store, row)
    sentences = [no_room or row.reason or _usual_reason(row), how_to_overrule(vertical.source(row.source), row)]
    if row.trouble and row.trouble != row.reason:
        sentences.append(_TROUBLE(trouble=row.trouble))
    trouble = host.trouble if host and row.due is not None else None
    if host and trouble:
        sentences.append(pause_notice(row.host, trouble, host.paused_until, now))
    due = now if row.root else None if no_room else row.due
    return Explanation(
        url=row.url,
        state=State(row.state),
        reason=joined(*sentences),
        target=target.url if target else None,
        source=row.source,
        referrer=referrer.url if referrer else None,
        depth=None if row.origin == Origin.IMPORTED else row.depth,
        status=row.status if row.fetched else None,
        failures=row.failures or int(bool(trouble)),
        first_seen=moment(row.first_seen),
        last_fetch=moment(None if row.result == Result.DISALLOWED else row.fetched),
        next_fetch=moment(None if due is None else max(due, (host and host.paused_until) or 0)),
    )


def _no_room(vertical: Vertical, store: Tables, row: UrlRow) -> str:
    """Why no crawl will fetch a queued page. Today's news is fetched all the same, and displaces the oldest article."""
    source = vertical.source(row.source)
    if row.state != State.QUEUED or row.root or row.role != Role.PAGE:
        return ""
    if source.max_per_host and store.documents.count(source.name, row.host) >= source.max_per_host:
        return _HOST_IS_FULL(limit=source.max_per_host)
    is_full = vertical.max_documents is not None and store.documents.count() >= vertical.max_documents
    makes_room = source.kind == "news" and row.tier <= Tier.FRESH
    return _NO_ROOM(limit=vertical.max_documents or 0) if is_full and not makes_room else ""


def _usual_reason(row: UrlRow) -> str:
    if row.state == State.QUEUED:
        return _QUEUED()
    return _IMPORTED() if row.origin == Origin.IMPORTED else _INDEXED()


def _unknown(vertical: Vertical, scope: Scope, url: str) -> Explanation:
    decision = scope.decide(url)
    if decision.source is None:
        return Explanation(url, decision.state, decision.reason)
    is_bounded = vertical.sources[decision.source].backfill < math.inf
    reason = joined(_UNKNOWN(), _BACKFILL() if is_bounded else "", _SUBMIT(name=vertical.name, url=shlex.quote(url)))
    return Explanation(url, State.UNKNOWN, reason, source=decision.source)
