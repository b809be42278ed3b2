"""A news page as an article: clean text and credits."""

from dataclasses import replace

from search.extract import body, credits, paywalls
from search.extract.blocks import HEADINGS, joined
from search.extract.markup import Markup
from search.extract.text import field
from search.model import Document, Lease


def as_article(whole: Document, markup: Markup, lease: Lease, now: float) -> Document:
    title = credits.headline(markup, lease.listed_title)
    sales = {id(block) for block in paywalls.sales_text(markup)}
    blocks = [block for block in body.article_blocks(markup, title) if id(block) not in sales]
    text = joined(blocks)
    teaser = paywalls.teaser(text)
    is_gated = teaser is not None or (
        len(text) < 1500 and (sales or paywalls.teaser(joined(markup.content)) is not None)
    )
    paywalled = whole.paywalled or bool(is_gated)
    if paywalled:
        text = paywalls.without_pitch(text if teaser is None else teaser) or whole.description or title
    return replace(
        whole,
        title=title,
        text=text,
        main="",
        headings=[field(block.text) for block in blocks if block.element.tag in HEADINGS and block.text in text],
        alt=[],
        authors=credits.authors(markup),
        published=credits.published(markup, now),
        paywalled=paywalled,
    )
