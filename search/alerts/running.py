"""Finding each alert's new stories, and delivering them.

A match is marked as seen and its message is queued in one transaction, and a message leaves the queue only once it
has been accepted. So a crash or an outage loses nothing.
"""

import sys
import time
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from search.alerts import mail, webhook, wording
from search.alerts.subscriptions import destination, exclusive
from search.errors import NotCrawledError, QueryError, SearchbotError
from search.reports import moment
from search.store.alerts import Alert, AlertMatch, AlertMessage, Alerts, Channel
from search.store.database import Database
from search.store.documents import Documents, StoredDocument
from search.vertical import Vertical

if TYPE_CHECKING:
    from search.rank.searcher import Searcher

STORIES_PER_CHAT_MESSAGE = 40
STORIES_PER_MESSAGE = 500
_SNIPPET_LENGTH = 240


class Delivery(NamedTuple):
    """How one alert fared in a run."""

    alert: Alert
    stories: int
    error: str

    def __str__(self) -> str:
        fate = f"{wording.new_matches(self.stories)} sent"
        if self.alert.every:
            fate += " (it sends digests)"
        if self.error:
            fate = f"{self.error.rstrip('.')}. Its matches are kept, and it is tried again after the next crawl"
        return wording.one_line(f"Alert {self.alert.id} ({self.alert.query}) to {destination(self.alert)}: {fate}.")


def after_crawl(vertical: Vertical) -> None:
    """Run the alerts, and print what failed to stderr. It never raises, so no alert can fail a crawl."""
    try:
        with Database(vertical.data) as db:
            failures = [str(delivery) for delivery in run(vertical, db) if delivery.error]
    except NotCrawledError:
        return
    except Exception as error:
        failures = [f"The alerts did not run: {error}"]
    for failure in failures:
        print(failure, file=sys.stderr, flush=True)


def run(vertical: Vertical, db: Database) -> list[Delivery]:
    """Report the searchable stories that are new to each alert, after those that could not be delivered before."""
    if not Alerts(db).all():
        return []
    from search.rank.searcher import Searcher  # Only now, since every crawl comes here and most have no alerts.

    deliveries, poster = [], webhook.Poster()
    with exclusive(vertical), closing(Searcher(vertical, db)) as searcher:
        for alert in Alerts(db).all():
            try:
                _queue_new_stories(db, searcher, alert)
                _queue_digest(db, alert, time.time())
                deliveries.append(_deliver(vertical, Alerts(db), alert, poster))
            except QueryError as error:
                deliveries.append(Delivery(alert, 0, str(error)))
    return deliveries


def _queue_new_stories(db: Database, searcher: "Searcher", alert: Alert) -> None:
    alerts = Alerts(db)
    stories = alerts.unseen(alert.id, searcher.matching_ids(alert.query, match=alert.match))
    size = _message_size(alert)
    for start in range(0, len(stories), size):
        batch = stories[start : start + size]
        loaded = (list(Documents(db).many(ids).values()) for ids in batch)
        matches = [_match(searcher, alert, copies) for copies in loaded if _is_news(alerts, alert, copies)]
        with db.transaction():
            alerts.mark_seen(alert.id, (document_id for ids in batch for document_id in ids))
            if matches:
                alerts.queue(alert.id, matches, held=bool(alert.every))


def _queue_digest(db: Database, alert: Alert, now: float) -> None:
    """Digests keep to the time of day at which the alert was added, however late a run comes."""
    if now < alert.due:
        return
    alerts, size = Alerts(db), _message_size(alert)
    with db.transaction():
        matches = alerts.take_held(alert.id)
        for start in range(0, len(matches), size):
            alerts.queue(alert.id, matches[start : start + size])
        if alert.every:
            alerts.schedule(alert.id, alert.every, now + alert.every - (now - alert.due) % alert.every)


def _message_size(alert: Alert) -> int:
    return STORIES_PER_CHAT_MESSAGE if alert.channel in (Channel.SLACK, Channel.MATTERMOST) else STORIES_PER_MESSAGE


def _is_news(alerts: Alerts, alert: Alert, copies: list[StoredDocument]) -> bool:
    # An untouched old document can begin to match too: when a link's text names it, or by a date such as before:7d.
    return bool(copies) and all(
        copy.change > alert.since and not alerts.knows_story(alert.id, copy.story, copy.digest) for copy in copies
    )


def _match(searcher: "Searcher", alert: Alert, copies: list[StoredDocument]) -> AlertMatch:
    first, *others = sorted(copies, key=lambda copy: copy.id)
    document = first.document
    text = "" if document.nosnippet else document.main or document.text
    spans = searcher.highlights(alert.query, text, document.language)
    return AlertMatch(
        url=document.url,
        title=document.title,
        snippet=wording.excerpt(text, spans[0][0] if spans else 0, _SNIPPET_LENGTH),
        source=first.source,
        language=document.language,
        published=None if document.published is None else moment(document.published).isoformat(),
        copies=[copy.document.url for copy in others],
    )


def _deliver(vertical: Vertical, alerts: Alerts, alert: Alert, poster: webhook.Poster) -> Delivery:
    """Oldest first, up to the first failure: a server that is down costs one time-out, and the order is kept."""
    if time.time() < alert.retry_at:
        return Delivery(alert, 0, alert.error)
    sent = 0
    while message := alerts.next_message(alert.id):
        try:
            _send(vertical, alert, message, poster)
        except (SearchbotError, OSError) as error:
            retry_at = time.time() + error.seconds if isinstance(error, webhook.RateLimitError) else 0.0
            alerts.set_error(alert.id, wording.one_line(str(error)), retry_at)
            return Delivery(alert, sent, str(error))
        alerts.delivered(alert.id, message.id)
        sent += len(message.matches)
    return Delivery(alert, sent, "")


def _send(vertical: Vertical, alert: Alert, message: AlertMessage, poster: webhook.Poster) -> None:
    heading = f"{vertical.title}: {wording.new_matches(len(message.matches))} for {alert.query}"
    titled = [replace(match, source=vertical.source(match.source).title or match.source) for match in message.matches]
    if alert.channel is Channel.STDOUT:
        print(wording.plain(heading, titled), flush=True)
    elif alert.channel is Channel.EMAIL:
        mail.send(alert.address, wording.one_line(heading), wording.plain(heading, titled), message.key)
    else:
        poster.post(alert, webhook.payload(vertical.name, alert, heading, message, titled))
