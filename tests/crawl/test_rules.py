"""Rules that a spider builds for itself, as one with arguments does."""

from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule

from searchbot.spiders.source import SourceSpider


class BuildingSpider(SourceSpider):
    def __init__(self, *args, **kwargs):
        self.rules = [Rule(LinkExtractor(allow="/first")), Rule(LinkExtractor(allow="/second"), callback="retitle")]
        super().__init__(*args, **kwargs)

    def retitle(self, response):
        yield {"title": "By the second rule"}


def test_every_rule_that_is_set_in_the_constructor_is_followed(world):
    site = world.site("shop", ["/first", "/second", "/third"], spider=f"{__name__}.BuildingSpider")
    world.write()
    world.run("crawl", "test")
    assert {"/first", "/second", "/third"} & set(site.paths) == {"/first", "/second"}
    assert world.document(site.url("/second")).title == "By the second rule"
    assert "No Rule" in world.why(site.url("/third")).reason
