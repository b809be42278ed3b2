"""Rules that a spider builds for itself, as one with arguments does."""

import pytest
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule

from searchbot.spiders.source import SourceSpider

RULES = [Rule(LinkExtractor(allow="/first")), Rule(LinkExtractor(allow="/second"), callback="retitle")]


class BuildingSpider(SourceSpider):
    def __init__(self, *args, **kwargs):
        self.rules = RULES
        super().__init__(*args, **kwargs)

    def retitle(self, response):
        yield {"title": "By the second rule"}


class LateSpider(SourceSpider):
    retitle = BuildingSpider.retitle

    @classmethod
    def from_crawler(cls, *args, **kwargs):
        spider = super().from_crawler(*args, **kwargs)
        spider.rules = RULES
        spider._compile_rules()
        return spider


@pytest.mark.parametrize("spider", ["BuildingSpider", "LateSpider"])
def test_every_rule_that_a_spider_sets_for_itself_is_followed(world, spider):
    site = world.site("shop", ["/first", "/second", "/third"], spider=f"{__name__}.{spider}")
    world.write()
    world.run("crawl", "test")
    assert {"/first", "/second", "/third"} & set(site.paths) == {"/first", "/second"}
    assert world.document(site.url("/second")).title == "By the second rule"
    assert "No Rule" in world.why(site.url("/third")).reason
