"""An article's body. Trafilatura finds where it is; the page's own structure then says what belongs to it."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from lxml import etree

from search.extract.blocks import HEADINGS, Block, Element, names
from search.extract.markup import Markup
from search.extract.news.teasers import prose, teasers_of
from search.extract.text import is_sentence, tidy, word_count

_NOISE_TAGS = frozenset({"figcaption", "button", "select", "textarea", "nav", "form", "svg"})
_NOISE_NAME = re.compile(
    r"\b(?:caption|credits?|share|sharing|sharedaddy|related|relatedposts"
    r"|recommend\w*|promo|newsletter|signup|subscribe"
    r"|comments?|kommentare?|disqus|respond|ads?|advert\w*|werbung|anzeige"
    r"|sponsor\w*|outbrain|taboola|byline|author|bio"
    r"|dateline|timestamp|meta|postmetadata|tags|breadcrumbs?|pagination|print"
    r"|popular|trending|latest|most (?:read|viewed)"
    r"|read (?:more|next|also)|cookies?|consent|gallery|slideshow|disclaimer"
    r"|disclosure|copyright|cta|toc|sr only|screen reader)\b"
)
# Blog engines list a post's tags, categories and author among its classes.
_TAXONOMY = re.compile(r"(?<!\S)(?:tag|category|has|no|with|is)-\S+")
_ASIDE = re.compile(
    r"(?:advertisement|anzeige|werbung|publicité|publicidad)\W*$|(?:story|article) continues (?:below|after)"
    r"|(?:read (?:more|also|next)|also read|see also|related(?: \w+)?|more"
    r"|lesen sie auch|mehr zum thema|auch interessant"
    r"|(?:à )?lire aussi|leia (?:também|mais)|photo|foto|image|bild|tags|share(?: this)?) ?:|©|copyright ©?\s?\d{4}"
    r"|(?:sign up|subscribe) (?:for|to) .{0,60}newsletter|follow .{0,40} on (?:twitter|facebook|instagram)"
    r"|(?:like this \w+\? )?share (?:this|it|on) |click here (?:to|for) "
    r"|(?:we|this (?:web)?site) uses? cookies|(?:wir|diese (?:web)?s\w+) (?:verwende|nutz)\w+ cookies",
    re.IGNORECASE,
)
_BOX_HEADING = re.compile(
    r"(most[ -](read|popular|viewed)|related|trending|popular|recommended|latest|more (from|on|in)\b.{0,30}|more)"
    r"( (articles?|stories|posts|news|now|today|for you))?:?|you (may|might) also like"
    r"|read next|(\d+ |reader )?comments"
    r"|meistgelesen\w*|mehr zum thema|ähnliche (artikel|beiträge)|das könnte sie auch interessieren|(\d+ )?kommentare"
    r"|les plus lus|à lire aussi|lo más leído",
    re.IGNORECASE,
)
_LEAD_NAME = re.compile(r"teaser|lead|intro|standfirst|chapo|summary|excerpt|abstract|vorspann|preface", re.IGNORECASE)
_STRUCTURES = frozenset({"blockquote", "table", "li", "pre"})
_CORE_SHARE = 0.8
_KEY_LENGTH = 30
_LONG_TEXT = 100_000


def article_blocks(markup: Markup, headline: str) -> list[Block]:
    found = _found_by_trafilatura(markup)
    others = _other_stories(markup, headline)
    noise = _noise(markup.blocks, _weights(found - others))
    clean = [block for block in markup.blocks if noise.isdisjoint(block.lineage) and not _is_aside(block)]
    clean = [block for block in clean if block not in others]
    blocks = [block for block in clean if block.text != headline]
    seeds = [block for block in blocks if block in found]
    if not seeds:
        content = set(markup.content)
        return _trimmed([block for block in blocks if block in content and not block.is_link])
    if not any(block.chrome for block in seeds):
        blocks = [block for block in blocks if not block.chrome]
    body = _trimmed(_grown(blocks, seeds))
    return _lead(clean, body, headline) + body


def _found_by_trafilatura(markup: Markup) -> set[Block]:
    """Its text is matched to our blocks, which know their elements and never glue two words together."""
    import trafilatura

    html = etree.tostring(markup.root, method="html", encoding="unicode")
    lines = [
        _unspaced(line) for line in (trafilatura.extract(html, include_comments=False, fast=True) or "").split("\n")
    ]
    text = "".join(lines)
    starts = text if len(text) < _LONG_TEXT else {line.lstrip("-|")[:_KEY_LENGTH] for line in lines}
    long = (block for block in markup.blocks if _weight(block) >= _KEY_LENGTH)
    found = {block for block in long if _unspaced(block.text)[:_KEY_LENGTH] in starts}
    content = found.intersection(markup.content)
    # An unclosed <header> or <nav> can swallow the whole article, but a short article must not gain a long side bar.
    has_content = content or any(is_sentence(block.text) and _weight(block) for block in markup.content)
    is_swallowed = not has_content or (len(text) > 1500 and sum(map(_weight, content)) < len(text) / 10)
    return found if is_swallowed else content


def _other_stories(markup: Markup, headline: str) -> set[Block]:
    """Teasers and comments, which beside a short article can outweigh it."""
    boxes = set()
    for before, block in pairwise(markup.blocks):
        if block.element.tag in HEADINGS and _BOX_HEADING.fullmatch(block.text):
            opened = [element for element in block.lineage[1:] if element not in before.lineage]
            boxes.update(opened[:2] if opened and len(opened[0]) == 1 else opened[:1])
    others = {block for block in markup.blocks if not boxes.isdisjoint(block.lineage)}
    heading = next((block for block in markup.headings if block.text == headline), None)
    article = next(heading.element.iterancestors("article"), None) if heading else None
    if article is not None and prose([block for block in markup.content if article in block.lineage]):
        others.update(block for teaser in teasers_of(markup) for block in teaser if article not in block.lineage)
    return others


def _unspaced(text: str) -> str:
    return tidy(text).replace(" ", "")


def _weight(block: Block) -> int:
    return 0 if block.is_link or block.element.tag in HEADINGS else len(block.text) - block.linked


def _weights(blocks: Iterable[Block]) -> Counter[Element]:
    """How much of these blocks' text each element holds."""
    weights: Counter[Element] = Counter()
    for block in blocks:
        weights.update(dict.fromkeys(block.lineage, _weight(block)))
    return weights


def _noise(blocks: list[Block], weights: Counter[Element]) -> set[Element]:
    """Captions, share bars, comments and the like. A wrapper of the article may have any name, so it is spared."""
    half = max(weights.values(), default=0) / 2
    return {
        element
        for element in {element for block in blocks for element in block.lineage}
        if weights[element] <= half
        and (element.tag in _NOISE_TAGS or _is_noise_name(names(element)))
        and next(element.iter("main", "h1"), None) is None
    }


@lru_cache(maxsize=4096)
def _is_noise_name(text: str) -> bool:
    words = re.sub(r"[-_]+|(?<=[a-z])(?=[A-Z])", " ", _TAXONOMY.sub("", text))
    return _NOISE_NAME.search(words.lower()) is not None


def _is_aside(block: Block) -> bool:
    return len(block.text) < 200 and _ASIDE.match(block.text) is not None


def _core(seeds: list[Block]) -> Element:
    """The innermost element around the paragraphs that holds nearly all their text."""
    weights = _weights(seeds)
    least = _CORE_SHARE * max(weights.values())
    holders = [element for element, weight in weights.items() if weight >= least and element.tag != "p"]
    return max(holders, key=lambda element: len(list(element.iterancestors())))


def _grown(blocks: list[Block], seeds: list[Block]) -> list[Block]:
    """The seeds, paragraphs of their shape, and the headings, lists, tables and quotations among them."""
    core, shape = _core(seeds), _commonest_shape(seeds)
    inside = {block for block in blocks if core in block.lineage}
    # Advertisements cut some articles into several containers, which then share a class.
    alike = {
        block for block in blocks if _shape(block) == shape and (block in inside or shape[-1]) and not block.is_link
    }
    sure = alike | inside.intersection(seeds)
    places = [number for number, block in enumerate(blocks) if block in sure]
    before, among, after = blocks[: places[0]], blocks[places[0] : places[-1] + 1], blocks[places[-1] + 1 :]
    seeded = set(seeds)
    return [
        *(
            block
            for block in before
            if (block in seeded and _is_paragraph(block)) or (block in inside and _is_structure(block, core))
        ),
        *(block for block in among if block in sure or (block in inside and _belongs_between(block, core))),
        *(block for block in after if block in inside and _is_structure(block, core)),
    ]


def _shape(block: Block) -> tuple[str, ...]:
    return tuple(part for element in block.lineage[:2] for part in (element.tag, element.get("class", "")))


def _commonest_shape(blocks: list[Block]) -> tuple[str, ...]:
    shapes: Counter[tuple[str, ...]] = Counter()
    for block in blocks:
        shapes[_shape(block)] += _weight(block)
    return shapes.most_common(1)[0][0]


def _is_paragraph(block: Block) -> bool:
    return _weight(block) > 60 and is_sentence(block.text)


def _is_structure(block: Block, core: Element) -> bool:
    around = block.lineage[: block.lineage.index(core)]
    return not block.is_link and any(element.tag in _STRUCTURES for element in around)


def _belongs_between(block: Block, core: Element) -> bool:
    """Between paragraphs, a line that is all link advertises another page, and a bare <div> is a widget."""
    if block.is_link:
        return block.text.startswith("http") or (block.element.tag == "p" and is_sentence(block.text))
    return block.element.tag != "div" or _is_structure(block, core)


def _lead(blocks: list[Block], body: list[Block], headline: str) -> list[Block]:
    """The standfirst, which layouts keep with the headline and away from the body."""
    before = blocks[: blocks.index(body[0])] if body else []
    start = max((number for number, block in enumerate(before) if block.text == headline), default=len(before))
    for block in before[start + 1 : start + 6]:
        is_named = any(_LEAD_NAME.search(names(element)) for element in block.lineage[:2])
        is_opening = block is before[start + 1] and block.element.tag == "p" and is_sentence(block.text)
        is_lead = (is_named and _is_paragraph(block)) or (is_opening and not block.linked and not _is_label(block))
        if is_lead and not any(block.text[:50] in other.text for other in body[:3]):
            return [block]
    return []


def _trimmed(blocks: list[Block]) -> list[Block]:
    """Without the date lines that come before the text, and the headings of boxes that come after it."""
    start, end = 0, len(blocks)
    while start < min(end - 1, 3) and _is_label(blocks[start]):
        start += 1
    while end > start and blocks[end - 1].element.tag in HEADINGS:
        end -= 1
    return blocks[start:end]


def _is_label(block: Block) -> bool:
    is_credit = re.search(r"\b(19|20)\d\d\b|\d:\d\d|^(By|Von) ", block.text) is not None
    return block.element.tag == "h1" or (is_credit and word_count(block.text) < 14 and not is_sentence(block.text))
