"""A hand-written source of the demo, with a callback that corrects what extraction finds."""

from collections.abc import Iterator
from typing import Any

from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule

from searchbot.spiders.source import SourceSpider


class WorldWideNewsSpider(SourceSpider):
    rules = (
        Rule(LinkExtractor(allow=r"/story/\d+/"), callback="parse_story", follow=True),
        # A LinkExtractor drops links to PDFs unless it is told otherwise.
        Rule(LinkExtractor(allow=r"/reports/.*\.pdf$", deny_extensions=())),
        Rule(LinkExtractor(restrict_css="nav")),
    )

    def parse_story(self, response: Response) -> Iterator[dict[str, Any]]:
        """The fields of this item replace the extracted ones. All others stay as they were extracted."""
        yield {"authors": [name.removeprefix("Dr ") for name in response.css(".byline .author::text").getall()]}
