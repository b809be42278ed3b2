"""Which hubs the feeds name, and how each subscription stands."""

import re

from search import urls
from search.extract.text import absolute
from search.model import Page, Reading
from search.reports import Subscription, moment
from search.store.database import Database
from search.store.subscriptions import SubscriptionRow, Subscriptions
from search.store.urls import UrlRow
from search.vertical import Vertical

MAX_HUBS = 3  # For each feed.

_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_RELATIONS = re.compile(r';\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))', re.IGNORECASE)


def note_hubs(db: Database, feed: UrlRow, page: Page | None, reading: Reading) -> None:
    """Link headers come before the links in the feed. Hubs are noted even where `websub` is off, and then not asked."""
    hubs = _linked(page, "hub") or reading.hubs
    topic = next(filter(_is_web_url, [*_linked(page, "self"), reading.self_url or ""]), feed.url)
    Subscriptions(db).advertise(feed.id, list(dict.fromkeys(filter(_is_web_url, hubs)))[:MAX_HUBS], topic)


def is_wanted(vertical: Vertical, row: SubscriptionRow) -> bool:
    source = vertical.sources.get(row.source or "")
    return bool(row.advertised and row.is_polled and source and source.websub)


def report(vertical: Vertical, db: Database, now: float) -> tuple[Subscription, ...]:
    rows = [row for row in Subscriptions(db).all() if row.mode or is_wanted(vertical, row)]
    return tuple(
        Subscription(
            row.source,
            row.topic,
            row.hub,
            _state(vertical, row, now),
            moment(row.expires),
            moment(row.pushed),
            row.error,
        )
        for row in rows
    )


def _state(vertical: Vertical, row: SubscriptionRow, now: float) -> str:
    if not is_wanted(vertical, row):
        return "ending"
    if row.expires and row.expires > now:
        return "active"
    if row.error:
        return "failing"
    return "requested" if row.attempts else "waiting"


def _linked(page: Page | None, relation: str) -> list[str]:
    if page is None:
        return []
    links = _LINK.findall(", ".join(page.header_values("Link")))
    found = (
        url
        for url, rest in links
        if (rel := _RELATIONS.search(rest)) and relation in (rel[1] or rel[2] or "").lower().split()
    )
    return list(filter(None, (absolute(page.url, url) for url in found)))


def _is_web_url(url: str) -> bool:
    try:
        return len(url) <= urls.MAX_URL_LENGTH and bool(urls.normalise(url))
    except urls.BadURLError:
        return False
