"""A news page as an article: clean text and credits."""

from dataclasses import replace

from search.document import Document
from search.extract.blocks import HEADINGS, joined
from search.extract.markup import Markup
from search.extract.news import body, credits, paywalls
from search.extract.news.published import published
from search.extract.text import field
from search.model import Lease

_LONGEST_TEASER = 1500


def as_article(whole: Document, markup: Markup, lease: Lease, now: float) -> Document:
    title = credits.headline(markup, lease.listed_title)
    sales = set(paywalls.sales_text(markup))
    blocks = [block for block in body.article_blocks(markup, title) if block not in sales]
    text = joined(own := paywalls.without_offer(blocks, is_declared=whole.paywalled))
    teaser = paywalls.before_the_gate(text)
    is_cut_short = len(text) < _LONGEST_TEASER and (
        bool(sales) or paywalls.before_the_gate(whole.main or whole.text) is not None
    )
    paywalled = whole.paywalled or teaser is not None or is_cut_short or own != blocks
    if paywalled:
        text = paywalls.without_pitch(text if teaser is None else teaser)
    lines = set(text.split("\n"))
    return replace(
        whole,
        title=title,
        text=text or whole.description or title,  # A video or a gallery may have no more to say.
        main="",
        headings=[field(block.text) for block in blocks if block.element.tag in HEADINGS and block.text in lines],
        alt=[],
        authors=credits.authors(markup),
        published=published(markup, title, now),
        paywalled=paywalled,
    )
