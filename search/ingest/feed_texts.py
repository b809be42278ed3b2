"""A feed's text for an entry stands in for a page that has none: a JavaScript shell, a bare player or an audio file."""

from dataclasses import replace

from search import causes
from search.causes import Cause
from search.discovery.discovery import by_key
from search.document import Document
from search.extract.kinds import NOT_READ
from search.ingest.context import CrawlContext
from search.ingest.moves import MAX_REDIRECTS
from search.model import Link, Outcome, Reading, Result, State, Verdict
from search.store.feed_texts import FeedTextTable
from search.store.urls import Tier, UrlRow
from search.vertical import Source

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
        for key, row in self._urls.find_all(found).items() if found else ():
            self._offer(row, found[key][1].content)

    def arrived(self, row: UrlRow, outcome: Outcome) -> None:
        """After a URL's outcome is stored: its feed's text moves with it, is still needed, or is not."""
        if not (entry := self._texts.get(row)):
            return
        reading, leased = outcome.reading, outcome.lease.feed_text
        if row.state == State.MOVED:
            self._texts.delete(row)
            self._offer(row, entry)
        elif _lacks_text(outcome, entry) or (reading and reading.cause == _FROM_FEED):
            if leased is None or (leased.title, leased.text) != (entry.title, entry.text):  # It came during the fetch.
                self._fetch_again(row)
        elif reading and reading.verdict in (Verdict.DOCUMENT, Verdict.HUB):
            self._texts.delete(row)

    def _offer(self, row: UrlRow, document: Document | None) -> None:
        for _ in range(MAX_REDIRECTS):
            if row.state == State.MOVED:
                row = self._urls.get(row.target_id) or row
        if document is None or row.root or row.due is None or not _keeps_html(self._context.source(row)):
            return
        if row.state in (State.QUEUED, State.FAILING):
            self._texts.put(row, document)
        elif self._had_no_text(row) and self._texts.put(row, document) and row.lease is None:
            self._fetch_again(row)

    def _fetch_again(self, row: UrlRow) -> None:
        row.forget_validators()
        row.queue(self._context.now, Tier.FRESH, self._context.now)
        self._urls.save(row)

    def _had_no_text(self, row: UrlRow) -> bool:
        if self._texts.get(row):
            return True
        return (
            row.state not in (State.INDEXED, State.DUPLICATE) and causes.cause_of(row.trouble or row.reason) in _NO_TEXT
        )


def fill_in(outcome: Outcome) -> bool:
    """Make the lease's feed text the outcome's document, if the page has no text. Return True if it was needed."""
    if not ((entry := outcome.lease.feed_text) and _lacks_text(outcome, entry)):
        return False
    reading = outcome.reading or Reading(Verdict.DOCUMENT)
    own = {name: getattr(reading.document, name) for name in _OWN} if reading.document else {}
    outcome.reading = replace(reading, verdict=Verdict.DOCUMENT, reason=_FROM_FEED(), document=replace(entry, **own))
    # The response is not archived, since it is not where the text came from.
    outcome.result, outcome.reason, outcome.page = Result.PAGE, "", None
    return True


def pageless(reading: Reading, source: Source) -> list[Document]:
    """The documents of a feed's entries that have no page, such as short notes."""
    return [link.content for link in reading.links if link.content and not link.is_page] if _keeps_html(source) else []


def _keeps_html(source: Source) -> bool:
    return "html" in (source.types or ("html",))


def _lacks_text(outcome: Outcome, entry: Document) -> bool:
    if (reading := outcome.reading) is None:
        return outcome.result == Result.REFUSED and outcome.cause in _NO_TEXT
    if reading.verdict == Verdict.DOCUMENT and (page := reading.document):
        return len(page.main or page.text) < min(_CAPTION, len(entry.text) / 2)
    return reading.cause in _NO_TEXT
