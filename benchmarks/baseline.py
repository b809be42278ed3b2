"""What a user would otherwise write. Both spiders have no delay and eight requests in flight.

python -m benchmarks.baseline tutorial START_URL INDEX_FOLDER     crawl a site into a Whoosh index
python -m benchmarks.baseline bare FILE_OF_URLS                   fetch each URL, and do nothing with it
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

SETTINGS = {
    "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
    "DOWNLOAD_DELAY": 0,
    "LOG_LEVEL": "ERROR",
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
}


class TutorialSpider(CrawlSpider):
    name = "tutorial"
    allowed_domains = ("127.0.0.1",)
    rules = (Rule(LinkExtractor(), callback="parse_page", follow=True),)

    def parse_page(self, response: Response) -> Iterator[dict[str, str]]:
        if isinstance(response, HtmlResponse):
            text = response.xpath("//body//text()[not(parent::script or parent::style)]").getall()
            yield {"url": response.url, "title": response.css("title::text").get(""), "text": " ".join(text)}


class WhooshPipeline:
    def open_spider(self) -> None:
        from whoosh import index
        from whoosh.analysis import StemmingAnalyzer
        from whoosh.fields import ID, TEXT, Schema

        text = TEXT(analyzer=StemmingAnalyzer(), stored=True)
        self.writer = index.create_in(sys.argv[3], Schema(url=ID(stored=True), title=text, text=text)).writer()

    def process_item(self, item: dict[str, str]) -> dict[str, str]:
        self.writer.add_document(**item)
        return item

    def close_spider(self) -> None:
        self.writer.commit()


class BareSpider(Spider):
    name = "bare"

    def parse(self, response: Response, **_: Any) -> None:
        pass


def main(kind: str, argument: str, *_: str) -> None:
    """Prints the number of pages."""
    if kind == "tutorial":
        process = AsyncCrawlerProcess({**SETTINGS, "ITEM_PIPELINES": {WhooshPipeline: 300}})
        crawler, urls = process.create_crawler(TutorialSpider), [argument]
    else:
        process = AsyncCrawlerProcess(SETTINGS)
        crawler, urls = process.create_crawler(BareSpider), Path(argument).read_text(encoding="utf-8").split()
    process.crawl(crawler, start_urls=urls)
    process.start()
    print(crawler.stats.get_value("item_scraped_count" if kind == "tutorial" else "response_received_count"))


if __name__ == "__main__":
    main(*sys.argv[1:])
