"""What the spider of a source and that of a whole vertical share: they take leases and hand back outcomes."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Sequence
from functools import cached_property
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object
from twisted.python.failure import Failure

from search.causes import Cause
from search.errors import InputError
from search.extract.kinds import is_html
from search.extract.process import Extractor
from search.index.background import BackgroundIndexer
from search.ingest.feed_texts import fill_in
from search.model import MEDIA_ROLES, Lease, Link, Outcome, Page, Reading, Result, Role, Verdict, Via
from search.scope import Scope
from search.vertical import Vertical
from searchbot import components
from searchbot.items import DocumentItem
from searchbot.leases import outcomes
from searchbot.leases.feeder import Feeder
from searchbot.leases.run import CrawlRun
from searchbot.leases.supply import LocalSupply, Supply
from searchbot.links import MAX_LINKS, PageLinks, find_links, refresh_target
from searchbot.middlewares.errors import Abandoned, explained, local_fault
from searchbot.middlewares.folders import LISTING

MAX_SELF_REDIRECTS = 4
WORKER_SUPPLY = "searchbot.cluster.worker.supply_for"

_LARGE_PAGE = 2**19
_SELF_REDIRECT = Cause("redirect_loop", "It is a redirect loop to itself.")
_SPIDER_ERROR = Cause("spider_error", "The spider raised %(exception)s.")
_META_REFRESH = Cause("meta_refresh", "A meta refresh leads on from it.")
_SCRIPT_MOVES = Cause("script_redirect", "A script leads on from it.")
_TOO_MANY_LINKS = Cause("too_many_links", "It is past the limit of %(limit)s links a page.")


class PageReader:
    """A source's spider overrides these with its Rules and callbacks. Imported pages of no source have none."""

    async def read(self, response: Response, outcome: Outcome, found: PageLinks | None) -> list[Any]:
        return [DocumentItem(outcome)]

    def tell_errback(self, lease: Lease, failed: Response | Failure) -> None:
        pass

    def has_callback(self, lease: Lease) -> bool:
        return False


class LeasedSpider(Spider):
    """The loader sets `vertical`, `scope` and `sources`. The other attributes can be given as spider arguments."""

    vertical: Vertical
    scope: Scope
    sources: Sequence[str]
    all: bool = False
    follow: bool = False
    supply: Supply | None = None
    indexer: BackgroundIndexer | None = None
    is_member = False  # It only reads one source's pages for the spider of the whole vertical.
    starts_again = False  # Set with `feeder.stop()`, it has the launcher start a new crawler that remembers nothing.

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        if not hasattr(cls, "vertical"):
            raise InputError(f"{cls.__name__} belongs to a vertical. Run it by name: scrapy crawl VERTICAL.SOURCE")
        super().update_settings(settings)
        components.install(settings, cls.vertical)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider.all, spider.follow = is_on(spider.all), is_on(spider.follow)
        if not spider.is_member:
            spider.vertical = components.overridden(spider.vertical, crawler.settings, kwargs)
            components.prepare_crawl(crawler.settings, spider.vertical)
            crawler.signals.connect(spider._close_feeder, signals.spider_closed)
        return spider

    @cached_property
    def feeder(self) -> Feeder:
        return Feeder(self.crawler, self.vertical, self._request_for)

    @cached_property
    def extractor(self) -> Extractor:
        return Extractor()

    def reader(self, source: str) -> PageReader:
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Any]:
        # Scrapy drains start() without waiting for responses, so the feeder hands its requests to the engine itself.
        self.extractor.start(map(self.vertical.source, self.sources))
        await self.feeder.run(self._make_supply)
        if self.feeder.stopped:
            raise CloseSpider("failed" if self.feeder.error else "shutdown")
        return
        yield

    def _make_supply(self) -> Supply:
        if self.supply:
            return self.supply
        if self.settings.get("REDIS_URL"):
            supply: Supply = load_object(WORKER_SUPPLY)(self)
            return supply
        is_logging = self.settings.getbool("LOG_ENABLED") and not self.settings["LOG_FILE"]
        live = not is_logging or self.settings["LOG_LEVEL"] in ("ERROR", "CRITICAL")
        run = CrawlRun(self.vertical, self.sources, self.indexer, everything=self.all, follow=self.follow, live=live)
        return LocalSupply(run)

    async def _close_feeder(self) -> None:
        if "extractor" in vars(self):
            closing = asyncio.to_thread(self.extractor.close)
            await asyncio.gather(closing, self.feeder.close())

    def _request_for(self, lease: Lease, url: str | None = None) -> Request:
        request = outcomes.request_for(lease, url)
        request.callback, request.errback = self._receive, self._fail
        request.meta["any_type"] = lease.role in MEDIA_ROLES or self.reader(lease.source).has_callback(lease)
        return request

    async def _receive(self, response: Response) -> list[Any]:
        lease: Lease = response.meta["lease"]
        outcome = outcomes.of_response(lease, response)
        hops = response.meta.get("self_redirects", 0)
        if outcome.target and lease.role in MEDIA_ROLES:
            outcome = outcomes.media_redirect(outcome, hops, self.scope)
        if outcome.target and (lease.role in MEDIA_ROLES or outcomes.is_same_page(lease, outcome.target)):
            # A site that sets a cookie or a session id and sends us back is followed within the lease.
            # So is a media file, which keeps the URL that its page gives: the target is often signed and short-lived.
            if hops < MAX_SELF_REDIRECTS or lease.role in MEDIA_ROLES:
                again = self._request_for(lease, outcome.target)
                again.meta["self_redirects"] = hops + 1
                self.crawler.engine.crawl(again)
                return []
            outcome = Outcome(lease, Result.FAILED, outcome.fetched, outcome.status, _SELF_REDIRECT())
        self.feeder.fetched(lease)
        try:
            items = await self._read(response, outcome)
        except Abandoned:
            self.feeder.give_back(lease)
            return []
        except Exception as error:
            reason = local_fault(error) or _SPIDER_ERROR(exception=type(error).__name__)
            if isinstance(error, CloseSpider):
                self.feeder.give_back(lease)
            self.feeder.settle(Outcome(lease, Result.FAILED, outcome.fetched, outcome.status, reason))
            raise
        if lease.root and (rules := response.meta.get("robots")):
            outcome.robots = rules.text
            if lease.role is Role.PAGE and self.vertical.source(lease.source).start:
                outcome.links += [Link(url, via=Via.ADVERT, role=Role.SITEMAP) for url in rules.sitemaps]
        if not items:
            self.feeder.settle(outcome)
        return items

    async def _read(self, response: Response, outcome: Outcome) -> list[Any]:
        """The items of a response. With none, its outcome is complete."""
        lease, page = outcome.lease, outcome.page
        if lease.role in MEDIA_ROLES:
            return [DocumentItem(outcome)] if outcome.result is Result.PAGE else []
        if outcome.result in (Result.FAILED, Result.GONE):
            self.reader(lease.source).tell_errback(lease, response)
        if page is None or outcome.result is not Result.PAGE or lease.role is Role.KEY:
            return []
        if "entries" in response.meta:
            outcome.links, outcome.reading = response.meta["entries"], Reading(Verdict.HUB, LISTING())
            return []
        outcome.was_shell = response.meta.get("is_shell", False)
        if target := response.meta.get("moved_to"):
            outcome.result, outcome.target, outcome.page, outcome.reason = Result.MOVED, target, None, _SCRIPT_MOVES()
            return []
        found = await links_of(page, routes=self.vertical.source(lease.source).render != "never")
        refresh = found and (refresh_target(page.header("Refresh") or "", page.url) or found.refresh)
        if refresh and not outcomes.is_same_page(lease, refresh):
            outcome.result, outcome.target, outcome.permanent, outcome.page = Result.MOVED, refresh, True, None
            outcome.reason = _META_REFRESH()
            return []
        if found and len(found.links) > MAX_LINKS:
            outcome.result, outcome.page = Result.REFUSED, None
            outcome.reason = _TOO_MANY_LINKS(limit=MAX_LINKS)
            return []
        return await self.reader(lease.source).read(response, outcome, found)

    def _fail(self, failure: Failure) -> list[DocumentItem]:
        request: Request = failure.request  # type: ignore[attr-defined]
        lease, error = request.meta["lease"], failure.value
        assert error is not None
        if isinstance(error, Abandoned):
            self.feeder.give_back(lease)
            return []
        ending = explained(error, request)
        is_expected = ending is error or ending.fault or ending.result is Result.REFUSED
        self.logger.log(logging.DEBUG if is_expected else logging.WARNING, "Not fetched %s: %s", request, ending.reason)
        outcome = Outcome(lease, ending.result, time.time(), ending.status, ending.reason)
        if lease.root and (rules := request.meta.get("robots")):
            outcome.robots = rules.text
        if fill_in(outcome):  # Such as a podcast's audio file.
            self.feeder.fetched(lease)
            return [DocumentItem(outcome)]
        self.feeder.settle(outcome)
        if outcome.result is not Result.POSTPONED and lease.role not in MEDIA_ROLES:
            self.reader(lease.source).tell_errback(lease, failure)
        return []


async def links_of(page: Page, *, routes: bool = False) -> PageLinks | None:
    """None for anything but HTML."""
    if not is_html(page):
        return None
    arguments = (page.url, page.body, page.header("Content-Type"), routes)
    return await asyncio.to_thread(find_links, *arguments) if len(page.body) > _LARGE_PAGE else find_links(*arguments)


def is_on(argument: object) -> bool:
    """A switch as `-a` gives it."""
    return str(argument).strip().lower() not in ("", "0", "false", "no", "off", "none")
