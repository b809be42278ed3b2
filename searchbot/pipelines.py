"""The item pipelines: extract, duplicates, store and index. Items of any other kind pass through untouched."""

import asyncio
import time
from contextvars import ContextVar
from typing import Any, Self, cast

from itemadapter import ItemAdapter, is_item
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from twisted.python.failure import Failure

from search.dedup.fingerprint import fingerprint
from search.document import Document
from search.index.background import BackgroundIndexer
from search.model import Outcome, Reading, Verdict
from searchbot.items import DocumentItem, edited
from searchbot.spiders.leased import LeasedSpider

_LONG_TEXT = 20_000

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


class ExtractPipeline(_Pipeline):
    """Reads the page in another process. What is no document, such as a hub, has its outcome here."""

    async def process_item(self, item: Any) -> Any:
        _current.set(item if isinstance(item, DocumentItem) else None)
        if not isinstance(item, DocumentItem):
            return item
        outcome = item.outcome
        reading = outcome.reading = await self._read(outcome)
        if "text" in item and reading.verdict in (Verdict.HUB, Verdict.REJECTED, Verdict.OBSTACLE):
            # The spider's callback has found the text, and it knows the site better.
            reading.verdict, reading.reason = Verdict.DOCUMENT, ""
            reading.document = reading.document or Document(outcome.lease.url, "")
        if reading.verdict is not Verdict.DOCUMENT or reading.document is None:
            self.spider.feeder.settle(outcome)
            raise DropItem(reading.reason, log_level="DEBUG")
        reading.document = edited(reading.document, item)
        item.fill(reading.document)
        return item

    async def _read(self, outcome: Outcome) -> Reading:
        assert outcome.page is not None
        source = self.spider.vertical.source(outcome.lease.source)
        reading = asyncio.wrap_future(self.spider.extractor.submit(outcome.page, outcome.lease, source, time.time()))
        if not await self.spider.feeder.wait_for(reading):
            self.spider.feeder.give_back(outcome.lease)
            raise DropItem("The crawl ended first.", log_level="DEBUG")
        return reading.result()


class DuplicatesPipeline(_Pipeline):
    """Takes the document's fingerprint. The store's transaction compares it, so two in flight cannot both pass."""

    async def process_item(self, item: Any) -> Any:
        if (original := _current.get()) is not None:
            document = _take_edits(original, item)
            is_long = len(document.text) > _LONG_TEXT
            original.outcome.fingerprint = (
                await asyncio.to_thread(fingerprint, document) if is_long else fingerprint(document)
            )
        return item


class StorePipeline(_Pipeline):
    """Hands the outcome in and waits until it is committed. It also ends the lease of an item that never gets here."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(self._dropped, signals.item_dropped)
        crawler.signals.connect(self._failed, signals.item_error)

    async def process_item(self, item: Any) -> Any:
        if (original := _current.get()) is not None:
            _take_edits(original, item)
            self.spider.feeder.settle(original.outcome)
            await self.spider.feeder.committed()
        return item

    def _dropped(self, item: Any, exception: DropItem) -> None:
        detail = f": {str(exception)[:200].rstrip('.')}" if str(exception) else ""
        self._settle(item, Verdict.REJECTED, f"An item pipeline dropped it{detail}.")

    def _failed(self, item: Any, failure: Failure) -> None:
        self._settle(item, Verdict.OBSTACLE, f"An item pipeline raised {type(failure.value).__name__}.")

    def _settle(self, item: Any, verdict: Verdict, reason: str) -> None:
        if isinstance(item, DocumentItem) and self.spider.feeder.holds(item.outcome.lease):
            reading = item.outcome.reading = item.outcome.reading or Reading(verdict)
            reading.verdict, reading.reason = verdict, reason
            self.spider.feeder.settle(item.outcome)


class IndexPipeline(_Pipeline):
    """Gives the crawl an indexer, which follows the store from a process of its own. Without it a crawl only stores."""

    def open_spider(self) -> None:
        if isinstance(self.crawler.spider, LeasedSpider):
            self.spider.indexer = BackgroundIndexer(self.spider.vertical)


def _take_edits(original: DocumentItem, item: Any) -> Document:
    reading = original.outcome.reading
    assert reading is not None
    assert reading.document is not None
    document = edited(reading.document, ItemAdapter(item if is_item(item) else original))
    if document != reading.document:
        reading.document, original.outcome.fingerprint = document, None
    return document
