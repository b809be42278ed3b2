"""Tells a news site's articles from its hubs: front pages, sections and tag lists."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from urllib.parse import urlsplit

from search.extract.blocks import HEADINGS, Block, Element
from search.extract.markup import Markup, type_of
from search.extract.text import absolute, word_count
from search.model import Lease

_FRONT_PATH = re.compile(r"/((index|default|home)\.\w+)?")
_LIST_PATH = re.compile(
    r"/(tags?|categor(y|ies|ia|ie)|kategorie|topics?|them(a|en)|schlagwort|sections?|rubri(k|que)|ressort|authors?"
    r"|autor(en)?|archives?|archiv|search)(/[^/]*)?/?$|/(page|seite)[/-]\d+/?$|/(19|20)\d\d(/\d\d?){0,2}/?$",
    re.IGNORECASE,
)
_STORY_PATH = re.compile(r"/(19|20)\d\d/\d\d?/.*[a-z]{3}|\d{5}|(\w+[-_]){3}\w", re.IGNORECASE)
_LIST_TYPE = re.compile("CollectionPage|SearchResultsPage|ProfilePage")
_SENTENCE_END = re.compile(r"[.!?。！？…।؟][\"'”“’»«)]*$")
_INTRODUCTION = 500  # Characters that a section may say about itself.
_TEASER = 2500  # Characters of the longest teaser.


def why_hub(markup: Markup, lease: Lease, *, has_body: bool) -> str | None:
    """`has_body` says that the source's own selector finds a body, which teasers may match too."""
    teasers = _teasers(markup)
    in_teaser = {id(block) for teaser in teasers for block in teaser}
    own = _prose([block for block in markup.content if id(block) not in in_teaser])
    teased = sum(_prose(teaser) for teaser in teasers)
    links = sum(block.is_link for block in markup.content)
    address = urlsplit(markup.url)
    signs = _signs_of_an_article(markup, address.path) + has_body
    if _FRONT_PATH.fullmatch(address.path) and not address.query and (lease.root or signs < 2):
        return "It is a front page, which is read only for its links."
    if lease.is_entry and not lease.root and (own or signs >= 0 or len(teasers) < 3):
        return None
    if lease.root and signs < 2 and (signs < 1 or teasers or own < _INTRODUCTION):
        return "It is a start URL of a news source, which is read only for its links."
    if (teasers or not has_body) and _is_list(own, teased, len(teasers), links, signs):
        return "It lists other pages, as a section or a tag list does, so it is read only for its links."
    return None


def _is_list(own: int, teased: int, teasers: int, links: int, signs: int) -> bool:
    if signs >= 2:
        return not own and teasers >= 3 and signs == 2
    if not own:
        return bool(teasers or links or signs < 1)
    if signs == 1:
        return teasers >= 3 and own < _INTRODUCTION and teased > 4 * own
    if signs < 0:
        return bool(teasers or links) and own < max(2 * _INTRODUCTION, teased)
    return (teasers >= 2 and own < max(_INTRODUCTION, teased / 4) and (teased > own or teasers >= 3)) or (
        links >= 3 and own < _INTRODUCTION / 4
    )


def _signs_of_an_article(markup: Markup, path: str) -> int:
    """No one sign is proof: many sites call every page an article, and many say nothing at all."""
    headlines = [block for block in markup.headings if block.element.tag == "h1"]
    headline = headlines[-1] if 0 < len(headlines) < 3 else None
    article = next(headline.element.iterancestors("article"), None) if headline else None
    described = sum(type_of(item) == type_of(markup.article) for item in markup.items)
    signs = [
        bool(markup.article) and described < 3,
        "article:published_time" in markup.meta or markup.meta.get("og:type") == "article",
        article is not None and len(article.findall(".//article")) < 2 and not (headline and headline.is_link),
        headline is not None and word_count(headline.text) >= 5 and not headline.is_link,
        bool(_STORY_PATH.search(path)),
    ]
    against = [bool(_LIST_PATH.search(path)), any(_LIST_TYPE.search(type_of(item)) for item in markup.items)]
    return sum(signs) - 2 * sum(against)


def _prose(blocks: list[Block]) -> int:
    """The characters in sentences, as against headings, labels and links."""
    return sum(
        len(block.text) - block.linked
        for block in blocks
        if block.element.tag not in HEADINGS
        and not block.is_link
        and (word_count(block.text) >= 10 or (word_count(block.text) >= 4 and _SENTENCE_END.search(block.text)))
    )


def _teasers(markup: Markup) -> list[list[Block]]:
    """Headlines that lead to other pages of the site, each with the text that goes with it."""
    cards = _cards(markup)
    grouped: dict[Element, list[Block]] = defaultdict(list)
    sections: list[list[Block]] = [[]]
    for block in markup.content:
        lineage = (block.element, *block.element.iterancestors())
        if (card := next((element for element in lineage if element in cards), None)) is not None:
            grouped[card].append(block)
        elif block.element.tag in HEADINGS:
            sections.append([block])
        else:
            sections[-1].append(block)
    flat = [section for section in sections[1:] if _is_headed_teaser(section, markup)]
    return [teaser for teaser in (*grouped.values(), *flat) if _prose(teaser) < _TEASER or teaser[0].is_link]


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
    if holder.tag in ("li", "article", "div", "td"):
        yield holder
    is_headline = holder.tag in HEADINGS or word_count(" ".join("".join(link.itertext()).split())) >= 3
    for ancestor, _ in zip(holder.iterancestors(), range(4 if is_headline else 0), strict=False):
        if any(len("".join(before.itertext())) > 100 for before in holder.itersiblings(preceding=True)):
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
    return url.startswith("http") and _domain(url) == _domain(markup.url)


def _domain(url: str) -> list[str]:
    return url.partition("//")[2].partition("/")[0].split(".")[-2:]
