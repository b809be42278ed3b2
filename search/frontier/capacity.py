"""Keeping a vertical within `max_documents`."""

import math

from search.causes import Cause
from search.ingest.context import CrawlContext
from search.ingest.updater import DocumentUpdater
from search.model import State
from search.store.urls import UrlRow

FULL = Cause(
    "notice",
    "The vertical is full (max_documents = %(limit)s). What it has is kept fresh, "
    "and news sources drop their oldest articles for new ones.",
)
_MADE_ROOM = Cause("made_room", "It was the oldest article when the vertical was full (max_documents), and made room.")


def room_left(context: CrawlContext) -> float:
    limit = context.vertical.max_documents
    return math.inf if limit is None else limit - context.store.documents.count()


def make_room(context: CrawlContext, updater: DocumentUpdater, added: UrlRow) -> None:
    """In a full vertical, drop the oldest article of any news source to make room for one just added."""
    if context.source(added).kind != "news" or added.state != State.INDEXED or room_left(context) >= 0:
        return
    news = [name for name, source in context.vertical.sources.items() if source.kind == "news"]
    # Two at a time, so that a vertical above a lowered limit shrinks to it as articles come in.
    for _ in range(2):
        oldest = min(filter(None, map(context.store.writer.oldest, news)), default=None)
        row = context.store.urls.get(oldest[1]) if oldest and room_left(context) < 0 else None
        for dropped in [*updater.duplicates.of(row), row] if row else ():
            dropped.schedule(None)
            updater.withdraw(dropped, State.REJECTED, _MADE_ROOM(), erase=True)
