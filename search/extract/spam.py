"""Keyword-stuffed pages and link farms. Only the pages of open-web sources are checked."""

import re
from collections import Counter

from search.causes import Cause
from search.extract.blocks import Block
from search.extract.markup import Markup
from search.extract.text import absolute, domain_of, word_count

_STUFFED = Cause("keyword_stuffed", 'It is keyword-stuffed: it repeats "%(word)s" far more than real text does.')
_LINK_FARM = Cause("link_farm", "It is a link farm: a mass of links with next to no text of its own.")

_WORD = re.compile(r"[^\W\d_]+")
_NOT_PROSE = frozenset({"tr", "table", "pre", "option", "dt"})
_SAMPLE = 50_000


def why_spam(markup: Markup) -> str | None:
    if word := _stuffed_word(markup):
        return _STUFFED(word=word)
    if _is_link_farm(markup):
        return _LINK_FARM()
    return None


def _stuffed_word(markup: Markup) -> str | None:
    """Real prose has many different words, and its commonest ones are short. Tables, indexes and code do not count."""
    blocks = (block for block in markup.content if block.element.tag not in _NOT_PROSE and not block.linked)
    text = " ".join(block.text for block in blocks if len(block.text) > 25 or _is_a_phrase(block))[:_SAMPLE].lower()
    words, size = _WORD.findall(text), word_count(text)
    counts = Counter(words)
    commonest = Counter({word: n for word, n in counts.items() if len(word) > 3 or n > size / 2}).most_common(5)
    if size < 80 or not commonest or commonest[0][1] < 12:
        return None
    is_dominated = commonest[0][1] > 0.2 * size or sum(count for _, count in commonest) > 0.45 * size
    is_a_word_list = len(words) >= 300 and len(set(words[:300])) < 30 and not re.search(r"[.!?\d]", text[:2000])
    return commonest[0][0][:40] if is_dominated or is_a_word_list else None


def _is_a_phrase(block: Block) -> bool:
    return block.element.tag == "p" and len(_WORD.findall(block.text)) > 2


def _is_link_farm(markup: Markup) -> bool:
    """A directory describes its links and an index names different things on its own site. A farm does neither."""
    links = [link for link in markup.root.iter("a") if link.get("href")]
    unlinked = sum(len(_WORD.findall(block.text)) * (1 - block.linked / len(block.text)) for block in markup.blocks)
    if len(links) < 50 or unlinked > len(links):
        return False
    anchors = _WORD.findall(" ".join(block.text for block in markup.content if block.is_link).lower())
    if len(links) >= 200 and len(anchors) >= 2 * len(links) and len(set(anchors)) < len(links) / 5:
        return True
    targets = (absolute(markup.base, link.get("href")) or "" for link in links)
    outside = sum(url.startswith("http") and domain_of(url) != domain_of(markup.url) for url in targets)
    return outside >= max(50, 0.8 * len(links))
