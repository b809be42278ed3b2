"""A user's own spider, pipelines and middleware."""

import errno
import json
from collections import Counter
from pathlib import Path

import scrapy
from itemadapter import ItemAdapter
from scrapy.exceptions import DropItem
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule

from searchbot.spiders.source import SourceSpider

SIGNALS = ("request_reached_downloader", "request_left_downloader", "headers_received", "bytes_received")


class Story(scrapy.Item):
    title = scrapy.Field()
    published = scrapy.Field()
    desk = scrapy.Field()


class DailySpider(SourceSpider):
    name = "test.daily"
    rules = (
        Rule(LinkExtractor(allow="/story/"), callback="parse_story", cb_kwargs={"desk": "news"}, errback="missed"),
        Rule(LinkExtractor(allow="/section/"), process_request="unless_old"),
        Rule(LinkExtractor(allow="/list"), callback="parse_list"),
        Rule(LinkExtractor(allow="/long"), callback="parse_long"),
        Rule(LinkExtractor(allow="/bug"), callback="parse_bug"),
    )
    edition = "morning"

    def parse_story(self, response, desk):
        title = f"{response.css('h1::text').get()} ({desk}, {self.edition})"
        yield Story(title=title, published="2026-01-02T03:04:05+01:00", desk=desk)

    def missed(self, failure):
        self.logger.error("Missed %s", failure.request.url)

    def unless_old(self, request, response):
        return None if "old" in request.url else request

    async def parse_list(self, response):
        yield {"row": 1}
        yield {"row": 2}
        yield response.follow("/hidden", self.parse_story, cb_kwargs={"desk": "sport"})

    def parse_long(self, response):
        return response.follow("/rest", self.parse_rest, cb_kwargs={"first": "Part one"}, dont_filter=True)

    def parse_rest(self, response, first):
        return {"text": f"{first} and {response.text}"}

    def parse_bug(self, response):
        raise KeyError("bug")


class EditingPipeline:
    def process_item(self, item):
        adapter = ItemAdapter(item)
        title = adapter.get("title", "")
        if "advert" in title:
            raise DropItem("it is an advert")
        if "crash" in title:
            raise RuntimeError("crash")
        if "full disk" in title and Path("full").exists():
            raise OSError(errno.ENOSPC, "No space left on device")
        return {**adapter, "text": adapter["text"] + " zeppelin"} if "edit" in title else item


class SwallowingMiddleware:
    async def process_spider_output(self, response, result):
        async for each in result:
            if "swallow" not in response.url:
                yield each


class SignalCounter:
    def __init__(self, crawler):
        self.counts = Counter()
        self.receivers = {name: lambda name=name: self.counts.update([name]) for name in SIGNALS}
        self.receivers["spider_closed"] = lambda: Path("signals.json").write_text(json.dumps(self.counts), "utf-8")
        for name, receiver in self.receivers.items():
            crawler.signals.connect(receiver, getattr(scrapy.signals, name))

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)


class ShopSpider(SourceSpider):
    rules = (
        Rule(LinkExtractor(allow="/api"), callback="parse_api"),
        Rule(LinkExtractor(allow="/part/"), callback="parse_part"),
        Rule(LinkExtractor(allow="/long"), callback="parse_long"),
    )
    parse_long, parse_rest = DailySpider.parse_long, DailySpider.parse_rest

    def parse_api(self, response):
        yield from response.json()

    def parse_part(self, response):
        yield {"title": f"Part {response.css('h1::text').get()}", "price": "1,299.50 EUR", "colour": "red", "tmp": 1}


class DeskPipeline:
    def process_item(self, item):
        item.pop("tmp", None)
        return {**item, "desk": ["cheap" if item.get("price") == 2 else "dear", "shop"]}
