"""The item pipelines: extract, duplicates, store and index. Items of any other kind pass through untouched."""

import asyncio
import time
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any, Self, cast

from itemadapter import ItemAdapter, is_item
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from twisted.python.failure import Failure

from search.causes import JAVASCRIPT_SHELL, LOCAL_FAULT, Cause, joined
from search.dedup.fingerprint import fingerprint
from search.document import Document
from search.index.background import BackgroundIndexer
from search.ingest.feed_texts import fill_in, pageless
from search.model import Outcome, Reading, Verdict
from searchbot.items import DocumentItem, edit, undeclared
from searchbot.middlewares.errors import CRAWL_ENDED, local_fault
from searchbot.spiders.leased import LeasedSpider

_EMBEDDED_AT_ONCE = 64
_DROPPED = Cause("pipeline_dropped", "An item pipeline dropped it%(detail)s.")
_SET_RENDER = Cause("advice", 'To read it, set render = "auto" for its source.')
_RAISED = Cause("pipeline_error", "An item pipeline raised %(exception)s.")

# One task takes an item through every pipeline, so its outcome is still known if a pipeline returns a copy.
_current: ContextVar[DocumentItem | None] = ContextVar("current", default=None)


class _Pipeline:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @property
    def spider(self) -> LeasedSpider:
        return cast(LeasedSpider, self.crawler.spider)

    def _settle(self, item: DocumentItem) -> None:
        item.has_ended = True
        self.spider.feeder.settle(item.outcome)

    def _take_edits(self, original: DocumentItem, item: Any) -> Document:
        values, kinds = ItemAdapter(item if is_item(item) else original), self.spider.vertical.fields
        return _edited(original.outcome, {**dict.fromkeys(kinds), **values}, kinds)  # A pipeline may delete a field.


def _edited(outcome: Outcome, values: Mapping[str, Any], kinds: Mapping[str, str]) -> Document:
    assert outcome.reading is not None
    before, document = outcome.reading.document, edit(outcome.reading, values, kinds)
    if document != before:
        outcome.fingerprint = None
    return document


class ExtractPipeline(_Pipeline):
    """Reads the page in another process. What is no document, such as a hub, has its outcome here."""

    async def process_item(self, item: Any) -> Any:
        _current.set(item if isinstance(item, DocumentItem) else None)
        if not isinstance(item, DocumentItem):
            return item
        reading = await self._read(item)
        source = self.spider.vertical.source(item.outcome.lease.source)
        item.embedded += [DocumentItem.of_entry(item.outcome, entry) for entry in pageless(reading, source)]
        if reading.cause == JAVASCRIPT_SHELL and source.render == "never":
            reading.reason = joined(reading.reason, _SET_RENDER())
        await self._process_embedded(item, reading)
        is_unread = reading.verdict in (Verdict.HUB, Verdict.REJECTED, Verdict.OBSTACLE)
        if "text" in item and is_unread and reading.cause != LOCAL_FAULT:
            # The spider's callback has found the text, and it knows the site better.
            reading.verdict, reading.reason = Verdict.DOCUMENT, ""
            reading.document = reading.document or Document(item.outcome.lease.url, "")
        if reading.verdict is not Verdict.DOCUMENT or reading.document is None:
            self._settle(item)
            raise DropItem(reading.reason, log_level="DEBUG")
        if item.is_embedded:
            reading.document.type = "html"  # Its URL most likely opens a web page.
        item.fill(_edited(item.outcome, item, self.spider.vertical.fields))
        return item

    async def _read(self, item: DocumentItem) -> Reading:
        outcome = item.outcome
        if outcome.page:  # An item with none has its text from a feed.
            source = self.spider.vertical.source(outcome.lease.source)
            job = asyncio.wrap_future(self.spider.extractor.submit(outcome.page, outcome.lease, source, time.time()))
            if not await self.spider.feeder.wait_for(job):
                raise self._given_back(item)
            outcome.reading = reading = job.result()
            outcome.fingerprint, reading.fingerprint = reading.fingerprint, None
            if "text" not in item and fill_in(outcome):
                outcome.fingerprint = None
        assert outcome.reading is not None
        return outcome.reading

    async def _process_embedded(self, carrier: DocumentItem, reading: Reading) -> None:
        """Each goes through the pipelines, and those that come out are stored with their carrier's outcome."""
        for start in range(0, len(carrier.embedded), _EMBEDDED_AT_ONCE):
            items = carrier.embedded[start : start + _EMBEDDED_AT_ONCE]
            scraper = self.crawler.engine.scraper
            await asyncio.gather(*(scraper.start_itemproc_async(item, response=None) for item in items))
            for own in (item.outcome.reading for item in items):
                if own is None:
                    raise self._given_back(carrier)
                reading.warnings = list(dict.fromkeys(reading.warnings + own.warnings))
                if own.cause == LOCAL_FAULT:
                    reading.verdict, reading.reason = own.verdict, own.reason
                elif own.verdict is Verdict.DOCUMENT and own.document:
                    carrier.outcome.documents.append(own.document)

    def _given_back(self, item: DocumentItem) -> DropItem:
        item.has_ended = True
        self.spider.feeder.give_back(item.outcome.lease)
        return DropItem(CRAWL_ENDED(), log_level="DEBUG")


class DuplicatesPipeline(_Pipeline):
    """Takes the document's fingerprint. The store's transaction compares it, so two in flight cannot both pass."""

    async def process_item(self, item: Any) -> Any:
        if (original := _current.get()) is not None:
            document = self._take_edits(original, item)
            if original.outcome.fingerprint is None:  # The parser has taken it, unless the document is edited or long.
                original.outcome.fingerprint = await asyncio.to_thread(fingerprint, document)
        return item


class StorePipeline(_Pipeline):
    """Hands the outcome in and waits until it is committed. It also ends the lease of an item that never gets here."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(self._dropped, signals.item_dropped)
        crawler.signals.connect(self._failed, signals.item_error)

    async def process_item(self, item: Any) -> Any:
        if (original := _current.get()) is not None and (reading := original.outcome.reading):
            self._take_edits(original, item)
            reading.warnings += undeclared(ItemAdapter(item) if is_item(item) else {}, self.spider.vertical.fields)
            self._settle(original)
            await self.spider.feeder.committed()
        return item

    def _dropped(self, item: Any, exception: DropItem) -> None:
        detail = f": {str(exception)[:200].rstrip('.')}" if str(exception) else ""
        self._refuse(item, Verdict.REJECTED, _DROPPED(detail=detail))

    def _failed(self, item: Any, failure: Failure) -> None:
        reason = local_fault(failure.value) or _RAISED(exception=type(failure.value).__name__)
        self._refuse(item, Verdict.OBSTACLE, reason)

    def _refuse(self, item: Any, verdict: Verdict, reason: str) -> None:
        if isinstance(item, DocumentItem) and not item.has_ended:
            reading = item.outcome.reading = item.outcome.reading or Reading(verdict)
            reading.verdict, reading.reason = verdict, reason
            self._settle(item)


class IndexPipeline(_Pipeline):
    """Gives the crawl an indexer, which follows the store from a process of its own. Without it a crawl only stores."""

    def open_spider(self) -> None:
        if isinstance(self.crawler.spider, LeasedSpider):
            self.spider.indexer = BackgroundIndexer(self.spider.vertical)
