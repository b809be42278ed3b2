"""The state that the downloader middlewares share, kept in a Scrapy extension."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler

from search import urls
from search.model import Result
from search.scope import Scope
from search.vertical import Source, Vertical
from searchbot.middlewares.errors import NOT_HTTP, Abandoned, NotFetched
from searchbot.middlewares.resolver import Resolver
from searchbot.middlewares.servers import Server, Servers


class DownloadContext:
    def __init__(self, crawler: Crawler) -> None:
        spider: Any = crawler.spider or crawler.spidercls  # `scrapy shell` builds the engine before the spider.
        self.vertical: Vertical = spider.vertical
        self.sources: Sequence[str] = spider.sources
        self.scope = Scope(self.vertical)
        self.resolver = Resolver(self.scope, crawler.settings)
        self.servers = Servers(crawler, follow=spider.follow is True)
        self.is_stopping = False
        self._tasks: dict[Request, tuple[asyncio.Task[Any], bool]] = {}
        crawler.signals.connect(self.resolver.close, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        context = crawler.get_extension(cls)
        assert context is not None
        return context

    def url(self, request: Request) -> str:
        """The normal form of the request's URL."""
        try:
            return urls.normalise(request.url)
        except urls.BadURLError as error:
            raise NotFetched(Result.REFUSED, NOT_HTTP()) from error

    def source(self, request: Request) -> Source:
        return self.vertical.source(request.meta.get("source") or self.scope.decide(self.url(request)).source)

    def server(self, request: Request) -> Server:
        return self.servers[urls.server(self.url(request))]

    @contextlib.contextmanager
    def cancellable(self, request: Request, *, started: bool = False) -> Iterator[None]:
        """Put it round every wait, so that `cancel` can end the request with Abandoned. Scrapy cannot cancel one."""
        task = asyncio.current_task()
        if task is None or (self.is_stopping and not started):
            raise Abandoned
        self._tasks[request] = (task, started)
        try:
            yield
        except asyncio.CancelledError:
            task.uncancel()
            raise Abandoned from None
        finally:
            del self._tasks[request]

    def cancel(self, chosen: Callable[[Request], bool] = bool, *, started: bool = False) -> None:
        """End the chosen requests that wait, and with `started` also those being transferred."""
        for request, (task, has_started) in self._tasks.items():
            if (started or not has_started) and chosen(request):
                task.cancel()


class Component:
    """The base of a middleware or extension that uses the context."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self.settings, self.context = crawler, crawler.settings, DownloadContext.of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
