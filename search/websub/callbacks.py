"""What a hub sends to a subscription's callback URL: verifications, denials and pushes."""

import hmac
from collections.abc import Mapping
from urllib.parse import unquote

from search.extract.text import field
from search.store.database import Database
from search.store.subscriptions import SubscriptionRow, Subscriptions
from search.store.tables import Tables
from search.store.urls import Tier
from search.vertical.keys import DAY

LEASE_SECONDS = 10 * 86400  # What is asked for. The hub decides.

_RENEW_AFTER = 0.75  # Of the lease, which leaves time to try again.
_SHORTEST_LEASE = 4
_ALGORITHMS = ("sha1", "sha256", "sha384", "sha512")


def verify(db: Database, subscription_id: str, parameters: Mapping[str, str], now: float) -> str | None:
    """The body of the answer: the challenge, or nothing for a denial. None refuses what was never asked for."""
    table, mode = Subscriptions(db), parameters.get("hub.mode")
    with db.transaction():
        row = table.get(subscription_id)
        # A hub may decode what need not be escaped in the topic.
        if row is None or not row.mode or unquote(parameters.get("hub.topic", "")) != unquote(row.topic):
            return None
        if mode == "denied":
            error = f"The hub denied it. {field(parameters.get('hub.reason'))[:200]}".strip()
            table.update(row.id, expires=None, attempts=0, due=now + DAY, error=error)
            return ""
        is_asked = row.attempts or row.expires  # A hub may confirm an active subscription again.
        if mode != row.mode or not is_asked or not parameters.get("hub.challenge"):
            return None
        if mode == "subscribe":
            lease = _lease(parameters.get("hub.lease_seconds", ""))
            renewal = now + _RENEW_AFTER * min(lease, LEASE_SECONDS)
            table.update(row.id, expires=now + lease, due=renewal, attempts=0, error="")
        else:
            table.end(row.id)
    return parameters["hub.challenge"]


def receive(db: Database, subscription_id: str, body: bytes, signature: str, now: float) -> bool:
    """Queue the feed if the push is signed with the secret. The body is never read. False for an unknown callback."""
    row = Subscriptions(db).get(subscription_id)
    if row is None or not row.mode:
        return False
    algorithm, _, digest = signature.strip().lower().partition("=")
    if algorithm in _ALGORITHMS:
        expected = hmac.new(row.secret.encode(), body, algorithm).hexdigest()
        if hmac.compare_digest(expected.encode(), digest.encode()):
            Subscriptions(db).update(row.id, pushed=now, pending=True)
            queue_feed(db, row, now)
    return True


def queue_feed(db: Database, row: SubscriptionRow, now: float) -> None:
    """A fetch that is under way may predate the push, which then stays pending until that fetch has ended."""
    store = Tables(db)
    with store.transaction():
        feed = store.urls.get(row.url_id)
        if feed and feed.lease is not None:
            return
        if feed and row.is_polled:
            feed.forget_validators()  # Last-Modified does not show a second change within one second.
            feed.queue(now, Tier.ROOT, now)
            store.urls.save(feed)
        Subscriptions(db).update(row.id, pending=False)


def _lease(text: str) -> float:
    return min(max(float(text), _SHORTEST_LEASE), 3650 * DAY) if text.isdecimal() else DAY
