"""Why a URL is, or is not, in the results."""

import math
import shlex

from search import urls
from search.dedup.mirrors import skipped_notice
from search.discovery import permissions
from search.discovery.submit import scope_of
from search.frontier.pauses import pause_notice
from search.model import Result, State
from search.reports import Explanation, moment
from search.scope import Scope
from search.store.database import Database
from search.store.tables import Tables
from search.store.urls import Origin, UrlRow
from search.vertical import Vertical


def why(vertical: Vertical, db: Database | None, text: str, now: float) -> Explanation:
    """`text` is a URL as typed. With no store yet, the vertical file alone answers."""
    url = urls.typed(text)
    if db is None:
        return _unknown(vertical, Scope(vertical), url)
    store = Tables(db)
    with db.transaction(write=False):
        row = next(filter(None, (store.urls.find(urls.key(each)) for each in urls.readings(text))), None)
        if row:
            return _known(store, row, now)
        answer, host = _unknown(vertical, scope_of(vertical, db), url), store.hosts.find(urls.server(url))
        twin = store.urls.twin(urls.key(url), host.mirror_of) if host and host.mirror_of else None
        if twin and answer.state == State.UNKNOWN:
            return Explanation(
                url, State.DUPLICATE, skipped_notice(urls.server(url), twin.host), twin.url, answer.source
            )
        is_obeyed = answer.state == State.UNKNOWN and vertical.source(answer.source).robots == "obey"
        if is_obeyed and (reason := permissions.refusal(db, url)):
            return Explanation(url, State.ROBOTS, reason, source=answer.source)
        return answer


def _known(store: Tables, row: UrlRow, now: float) -> Explanation:
    host, referrer = store.hosts.find(row.host), store.urls.get(row.referrer_id)
    target = store.urls.get(row.target_id) if row.state in (State.MOVED, State.DUPLICATE) else None
    for _ in range(10):
        if target and target.state == State.MOVED and target.result == Result.MOVED:
            target = store.urls.get(target.target_id)
    sentences = [row.reason or _usual_reason(row)]
    if row.trouble and row.trouble != row.reason:
        sentences.append(f"The last fetch changed nothing: {row.trouble}")
    trouble = host.trouble if host and row.due is not None else None
    if host and trouble:
        sentences.append(pause_notice(row.host, trouble, host.paused_until, now))
    due = now if row.root else row.due
    return Explanation(
        url=row.url,
        state=State(row.state),
        reason=" ".join(sentences),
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


def _usual_reason(row: UrlRow) -> str:
    if row.state == State.QUEUED:
        return "It waits to be fetched by the next crawl."
    return "It was imported, and is in the results." if row.origin == Origin.IMPORTED else "It is in the results."


def _unknown(vertical: Vertical, scope: Scope, url: str) -> Explanation:
    decision = scope.decide(url)
    if decision.source is None:
        return Explanation(url, decision.state, decision.reason)
    is_bounded = vertical.sources[decision.source].backfill < math.inf
    older = " Sitemap entries older than backfill are passed over." if is_bounded else ""
    reason = (
        f"It is in scope, but no page, feed or sitemap read so far leads to it.{older} "
        f"To add it, run: searchbot submit {vertical.name} {shlex.quote(url)}"
    )
    return Explanation(url, State.UNKNOWN, reason, source=decision.source)
