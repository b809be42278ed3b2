"""The spider of a whole vertical: one engine for all its sources, each read by its own spider."""

from collections.abc import Mapping
from typing import Any

from scrapy import Request
from scrapy.settings import BaseSettings

from searchbot.spiders.fed import FedSpider
from searchbot.spiders.source import SourceSpider


class VerticalSpider(FedSpider):
    members: Mapping[str, type[SourceSpider]]

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        super().__init__(name, **arguments)
        self._arguments = arguments
        self._readers: dict[str, SourceSpider] = {}

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        for member in cls.members.values():
            settings.setdict(member.custom_settings or {}, priority="spider")
        super().update_settings(settings)

    @classmethod
    def handles_request(cls, request: Request) -> bool:
        return False  # `scrapy shell` and `parse` want one spider for a URL, and that is its source's.

    def reader(self, source: str) -> SourceSpider:
        if source not in self._readers:
            self._readers[source] = self.members[source].from_crawler(self.crawler, **self._arguments)
        return self._readers[source]
