"""A hand-written source of the demo: Rules choose the links, and extraction does the rest."""

from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule

from searchbot.spiders.source import SourceSpider


class NewsAtOnceSpider(SourceSpider):
    """The vertical file names this class in its `spider` key. Its start URLs, scope and delay come from there."""

    rules = (
        # Section pages, such as /local/.
        Rule(LinkExtractor(allow=r"/[a-z]+/$")),
        # Articles, and whatever they show or link to. The file's `include` and `exclude` still apply.
        Rule(LinkExtractor(restrict_css="main", deny_extensions=())),
    )
