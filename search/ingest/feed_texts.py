"""A feed's text for an entry stands in for a page that has none: a JavaScript shell, a bare player or an audio file."""

from dataclasses import replace

from search import causes
from search.causes import Cause
from search.discovery.discovery import by_key
from search.document import Document
from search.extract.kinds import NOT_READ
from search.ingest.context import CrawlContext
from search.ingest.moves import MAX_REDIRECTS
from search.model import Link, Outcome, Reading, Result, Role, State, Verdict
from search.store.feed_texts import FeedTextTable
from search.store.urls import Tier, UrlRow

_FROM_FEED = Cause("feed_text", "It is in the results with the text that its feed gives, since it has none itself.")
_TOO_LARGE = Cause("too_large", "")  # As the downloader refuses a long episode.
_NO_TEXT = (causes.JAVASCRIPT_SHELL, causes.NO_TEXT, NOT_READ, _TOO_LARGE)
_CAPTION = 200  # A page with fewer characters may be only a headline above a player.
# What the page itself decides, even if its text comes from the feed.
_OWN = (
    "type",
    "alt",
    "fields",
    "paywalled",
    "noarchive",
    "nosnippet",
    "max_snippet",
    "expires",
    "no_thumbnails",
    "media",
)


class FeedTexts:
    def __init__(self, context: CrawlContext) -> None:
        self._context = context
        self._urls = context.store.urls
        self._texts = FeedTextTable(context.store.db)

    def listed(self, entries: list[Link]) -> None:
        """Keep the text of a feed's entries for the pages that may need it."""
        found = by_key(link for link in entries if link.content)
        for key, row in self._urls.find_all(found).items():
            self._offer(row, found[key][1].content)

    def redirected(self, row: UrlRow) -> None:
        if row.state == State.MOVED and (document := self._texts.get(row)):
            self._texts.delete(row)
            self._offer(row, document)

    def filled_in(self, row: UrlRow, outcome: Outcome) -> Outcome:
        """The outcome with the feed's text as its document, if the page has none."""
        if outcome.result not in (Result.PAGE, Result.REFUSED) or not (document := self._texts.get(row)):
            return outcome
        reading = outcome.reading or Reading(Verdict.REJECTED, outcome.reason)
        if not _lacks_text(reading, document):
            if reading.verdict != Verdict.OBSTACLE:
                self._texts.delete(row)
            return outcome
        if page := reading.document:
            document = replace(document, **{name: getattr(page, name) for name in _OWN})
        reading = replace(reading, verdict=Verdict.DOCUMENT, reason=_FROM_FEED(), document=document)
        # The response is not archived, since it is not where the text came from.
        return replace(outcome, result=Result.PAGE, reason="", reading=reading, page=None, fingerprint=None)

    def _offer(self, row: UrlRow, document: Document | None) -> None:
        for _ in range(MAX_REDIRECTS):
            if row.state == State.MOVED:
                row = self._urls.get(row.target_id) or row
        if document is None or row.root or row.due is None or not _keeps_html(self._context, row):
            return
        if row.state in (State.QUEUED, State.FAILING):
            self._texts.put(row, document)
        elif self._had_no_text(row) and self._texts.put(row, document) and row.lease is None:
            row.forget_validators()
            row.queue(self._context.now, Tier.FRESH, self._context.now)
            self._urls.save(row)

    def _had_no_text(self, row: UrlRow) -> bool:
        if row.state in (State.INDEXED, State.DUPLICATE):
            return self._texts.get(row) is not None
        return causes.cause_of(row.trouble or row.reason) in _NO_TEXT


def pageless(context: CrawlContext, feed: UrlRow, reading: Reading) -> list[Document]:
    """The documents of a feed's entries that have no page, such as short notes."""
    is_wanted = reading.role == Role.FEED and _keeps_html(context, feed)
    return [link.content for link in reading.links if link.content and not link.is_page] if is_wanted else []


def _keeps_html(context: CrawlContext, row: UrlRow) -> bool:
    return "html" in (context.source(row).types or ("html",))


def _lacks_text(reading: Reading, entry: Document) -> bool:
    if reading.verdict == Verdict.DOCUMENT and (page := reading.document):
        return len(page.main or page.text) < min(_CAPTION, len(entry.text) / 2)
    return reading.cause in _NO_TEXT
