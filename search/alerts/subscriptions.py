"""Adding, listing and removing alerts."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from filelock import FileLock, Timeout

from search.alerts import mail, webhook
from search.errors import BusyError, InputError, StoreError
from search.store.alerts import Alert, Alerts, Channel
from search.store.database import Database
from search.vertical import Vertical

_LOCK_SECONDS = 300


def add(
    vertical: Vertical,
    db: Database,
    query: str,
    channel: Channel = Channel.STDOUT,
    address: str = "",
    match: str = "all",
    every: float = 0.0,
) -> Alert:
    """Save a search. What matches it already is never reported.

    `every` is the time between digests in seconds, and the one thing that changes for an alert that exists already.
    """
    from search.index.indexer import catch_up
    from search.rank.searcher import Searcher

    query, address = " ".join(query.split()), address.strip()
    if not query:
        raise InputError('An alert needs a query. "*" matches every new document.')
    check(channel, address)
    alerts = Alerts(db)
    with exclusive(vertical), closing(Searcher(vertical, db)) as searcher:
        since = db.setting("change")
        catch_up(vertical, db)
        past = searcher.matching_ids(query, match=match)
        with db.transaction():
            if alert_id := alerts.add(query, match, channel, address, since):
                alerts.mark_seen(alert_id, past)
            wanted = (query, match, channel, address)
            alert = next(
                each for each in alerts.all() if (each.query, each.match, each.channel, each.address) == wanted
            )
            if alert.every != every:
                alert = replace(alert, every=every, due=time.time() + every)
                alerts.schedule(alert.id, alert.every, alert.due)
        return alert


def check(channel: Channel, address: str) -> None:
    if channel is Channel.EMAIL:
        mail.check(address.strip())
    elif channel is not Channel.STDOUT:
        webhook.check(address.strip())


def saved(db: Database) -> list[Alert]:
    return Alerts(db).all()


def remove(vertical: Vertical, db: Database, which: str) -> list[Alert]:
    """Remove the alert with this number, or else those with this query, and what they have not delivered."""
    with exclusive(vertical):
        alerts, which = saved(db), " ".join(which.split())
        found = [each for each in alerts if str(each.id) == which] or [each for each in alerts if each.query == which]
        if not found:
            raise InputError(f'There is no alert "{which}". See their numbers: searchbot alerts {vertical.name} list')
        for alert in found:
            Alerts(db).remove(alert.id)
    return found


def destination(alert: Alert) -> str:
    """Where an alert goes, fit to be printed: the path of a webhook is its secret."""
    if alert.channel in (Channel.STDOUT, Channel.EMAIL):
        return f"{alert.channel} {alert.address}".strip()
    return f"{alert.channel} {webhook.without_secret(alert.address)}"


@contextmanager
def exclusive(vertical: Vertical) -> Iterator[None]:
    """One process at a time finds and delivers matches, so two crawls that end together send nothing twice."""
    lock = FileLock(vertical.data / "alerts.lock")
    try:
        lock.acquire(timeout=_LOCK_SECONDS)
    except Timeout:
        raise BusyError(f"Another process is still delivering the alerts of {vertical.name}. Try later.") from None
    except OSError as error:
        raise StoreError(f"{vertical.data}: {error.strerror}. Check the permissions of the data folder.") from None
    try:
        yield
    finally:
        lock.release()
