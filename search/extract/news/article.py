"""A news page as an article: clean text and credits."""

from dataclasses import replace

from search.document import Document, Section
from search.extract import dates
from search.extract.blocks import HEADINGS, joined
from search.extract.markup import Markup
from search.extract.news import body, credits, paywalls
from search.extract.news.published import published
from search.extract.spans import with_text
from search.extract.text import field
from search.model import Lease

_LONGEST_TEASER = 1500
_LONGEST_CAPTION = 500  # With less text than this, a page is about its pictures.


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
    # A video or a gallery may have no more to say than its description.
    article = with_text(replace(whole, template=[], margins=[]), text or whole.description or title)
    # What lies under the headline alone is opened at the top of the page.
    parts = [section for section in article.sections if not lines.isdisjoint(section.headings)]
    return replace(
        dates.dated(article, published(markup, title, now, is_listed=lease.listed is not None)),
        title=title,
        sections=_covering(parts, article.text),
        main="",
        headings=[field(block.text) for block in blocks if block.element.tag in HEADINGS and block.text in lines],
        alt=markup.pictures if len(text) < _LONGEST_CAPTION else [],
        authors=credits.authors(markup),
        paywalled=paywalled,
    )


def _covering(sections: list[Section], text: str) -> list[Section]:
    """With sections that have no anchor for the text before, between and after them."""
    edges = [0, *(edge for section in sections for edge in (section.start - 1, section.end + 1)), len(text)]
    gaps = [Section(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]
    return sorted(sections + gaps) if sections else []
