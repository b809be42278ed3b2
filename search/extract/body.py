"""An article's body."""

from lxml import etree

from search.extract.blocks import HEADINGS, Block
from search.extract.markup import Markup


def article_blocks(markup: Markup, headline: str) -> list[Block]:
    import trafilatura

    html = etree.tostring(markup.root, method="html", encoding="unicode")
    found = "".join((trafilatura.extract(html, include_comments=False) or "").split())
    blocks = [block for block in markup.content if "".join(block.text.split())[:60] in found]
    return [
        block for block in blocks if block.text != headline and (block.element.tag in HEADINGS or not block.is_link)
    ]
