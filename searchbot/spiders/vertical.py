"""The spider of a whole vertical: one engine for all its sources, each read by its own spider."""

from collections.abc import AsyncIterator, Mapping
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from search import urls
from searchbot import components
from searchbot.spiders.leased import LeasedSpider, PageReader
from searchbot.spiders.source import SourceSpider


class VerticalSpider(LeasedSpider):
    members: Mapping[str, type[SourceSpider]]
    _readers: dict[str, SourceSpider]

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        super().__init__(name, **arguments)
        for source, member in self.members.items():
            own = BaseSettings(member.custom_settings, priority="spider")
            self.vertical = components.overridden(self.vertical, own, {}, source)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider._readers = {
            source: member.from_crawler(crawler, is_member=True, **kwargs) for source, member in cls.members.items()
        }
        return spider

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        for member in cls.members.values():
            # One source's haste must not become every source's, so these stay its own.
            own = member.custom_settings or {}
            settings.setdict({name: own[name] for name in own if name not in components.SOURCE_SETTINGS}, "spider")
        super().update_settings(settings)

    @classmethod
    def handles_request(cls, request: Request) -> bool:
        return False  # `scrapy shell` and `parse` want one spider for a URL, and that is its source's.

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
        """For `scrapy parse --spider VERTICAL`."""
        if source := self.scope.decide(urls.normalise(response.url)).source:
            async for result in self._readers[source].parse(response, **kwargs):
                yield result

    def reader(self, source: str) -> PageReader:
        return self._readers.get(source) or PageReader()
