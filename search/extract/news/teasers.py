"""Teasers: headlines that lead to other pages. A hub consists of them, and an article's body has none."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from search.extract.blocks import HEADINGS, Block, Element
from search.extract.markup import Markup
from search.extract.text import absolute, domain_of, is_sentence, word_count

_SHORT_ARTICLE = 500
_LONGEST_TEASER = 2500


def prose(blocks: list[Block]) -> int:
    """The characters in sentences, as against headings, labels and links."""
    return sum(
        len(block.text) - block.linked
        for block in blocks
        if block.element.tag not in HEADINGS
        and not block.is_link
        and (word_count(block.text) >= 10 or is_sentence(block.text))
    )


def teasers_of(markup: Markup) -> list[list[Block]]:
    """Headlines that lead to other pages of the site, each with the text that goes with it."""
    cards = _cards(markup)
    grouped: dict[Element, list[Block]] = defaultdict(list)
    sections: list[list[Block]] = [[]]
    for block in markup.content:
        if (card := next((element for element in block.lineage if element in cards), None)) is not None:
            grouped[card].append(block)
        elif block.element.tag in HEADINGS:
            sections.append([block])
        else:
            sections[-1].append(block)
    flat = [section for section in sections[1:] if _is_headed_teaser(section, markup)]
    teasers = [*grouped.values(), *flat]
    # One piece with most of the text is the article itself, under a headline that happens to be a link.
    most = max(_SHORT_ARTICLE, 0.7 * sum(map(prose, teasers)))
    return [
        teaser for teaser in teasers if prose(teaser) < most and (prose(teaser) < _LONGEST_TEASER or teaser[0].is_link)
    ]


def _is_headed_teaser(section: list[Block], markup: Markup) -> bool:
    heading, last = section[0], section[-1]
    if heading.is_link:
        links = (*heading.element.iter("a"), *heading.element.iterancestors("a"))
        return any(_leads_on(link, markup) for link in links)
    # An unlinked headline, a paragraph, and "read more".
    ends_in_link = last.linked and any(
        _leads_on(link, markup) and not (link.tail or "").strip() for link in last.element
    )
    return heading.element.tag != "h1" and 1 < len(section) <= 4 and bool(ends_in_link)


def _cards(markup: Markup) -> set[Element]:
    """Siblings of one shape that each begin with a link to another page."""
    holders = {block.element for block in markup.content if block.linked >= 10}
    candidates = {card for holder in holders for card in _led_by_link(holder, markup)}
    shapes = Counter(_shape(card) for card in candidates)
    return {card for card in candidates if shapes[_shape(card)] >= 2 and card.find(".//h1") is None}


def _led_by_link(holder: Element, markup: Markup) -> Iterator[Element]:
    """The holder of a headline link, and those of its near ancestors that it leads."""
    link = next(holder.iterancestors("a"), None)
    link = link if link is not None else next(holder.iter("a"), None)
    if link is None or not _leads_on(link, markup) or len((holder.text or "").strip()) > 30:
        return
    is_headline = holder.tag in HEADINGS or word_count(" ".join("".join(link.itertext()).split())) >= 3
    if holder.tag in ("li", "article", "div", "td") or (holder.tag == "p" and is_headline and not holder.text):
        yield holder
    for ancestor in islice(holder.iterancestors(), 4 if is_headline else 0):
        before = list(islice(holder.itersiblings(preceding=True), 4))
        if len(before) == 4 or any(len("".join(sibling.itertext()).strip()) > 100 for sibling in before):
            return
        yield ancestor
        holder = ancestor


def _shape(card: Element) -> tuple[Element | None, str, str]:
    return card.getparent(), card.tag, "".join(card.get("class", "").split()[:1]).rstrip("0123456789")


def _leads_on(link: Element, markup: Markup) -> bool:
    """Whether it is a link to another page of the same site."""
    url = absolute(markup.base, link.get("href"))
    if not url or url.partition("#")[0].rstrip("/") in (markup.url.rstrip("/"), (markup.canonical or "").rstrip("/")):
        return False
    return url.startswith("http") and domain_of(url) == domain_of(markup.url)
