"""Asking hubs to begin, renew and end subscriptions."""

import time

from search import urls
from search.discovery.submit import scope_of
from search.outbound import Client, RequestError
from search.scope import Scope
from search.store.database import Database
from search.store.subscriptions import SubscriptionRow, Subscriptions
from search.vertical import Vertical
from search.websub.callbacks import LEASE_SECONDS, queue_feed
from search.websub.subscriptions import is_wanted

_TIMEOUT_SECONDS = 10
_MAX_ANSWER_BYTES = 2**20
_FIRST_RETRY = 30  # Seconds. Each further wait is twice as long.
_LAST_RETRY = 6 * 3600
_UNSUBSCRIBE_ATTEMPTS = 3  # After these the lease is left to run out.
_SECONDS_PER_CALL = 3  # The remaining requests wait for the next call, so that pending pushes get their turn.


def keep_up(vertical: Vertical, db: Database, base_url: str, now: float) -> None:
    """Send the requests that are due. Each callback URL is `base_url` and the subscription's id."""
    table, started = Subscriptions(db), time.monotonic()
    rows = table.all()
    for row in rows:
        if row.pending:
            queue_feed(db, row, now)
    for row in rows:
        wanted = is_wanted(vertical, row)
        mode, callback = ("subscribe", base_url + row.id) if wanted else ("unsubscribe", row.callback)
        is_repeat = (mode, callback) == (row.mode, row.callback)
        if not (wanted or row.mode) or (is_repeat and row.due > now):
            continue
        attempts = row.attempts if is_repeat else 0
        if not wanted and attempts >= _UNSUBSCRIBE_ATTEMPTS:
            table.end(row.id)
            continue
        # Saved first, because a hub may verify the request before it answers it.
        retry = now + min(_FIRST_RETRY * 2 ** min(attempts, 20), _LAST_RETRY)
        error = "The hub has not verified it. Can it reach the server's public URL?" if attempts else ""
        table.update(row.id, mode=mode, callback=callback, attempts=attempts + 1, due=retry, error=error)
        try:
            _request(vertical, scope_of(vertical, db), row, mode, callback)
        except RequestError as failure:
            table.update(row.id, error=str(failure))
        if time.monotonic() - started > _SECONDS_PER_CALL:
            return


def _request(vertical: Vertical, scope: Scope, row: SubscriptionRow, mode: str, callback: str) -> None:
    if refusal := scope.blocks(urls.normalise(row.hub)):
        raise RequestError(refusal.reason)
    form = {"hub.mode": mode, "hub.topic": row.topic, "hub.callback": callback}
    if mode == "subscribe":
        form |= {"hub.secret": row.secret, "hub.lease_seconds": str(LEASE_SECONDS)}
    deadline, ca_file = time.monotonic() + _TIMEOUT_SECONDS, vertical.source(row.source).ca_file
    client = Client(lambda url: scope.names_host(urls.normalise(url)), deadline, _MAX_ANSWER_BYTES, ca_file=ca_file)
    client.request(row.hub, form)
