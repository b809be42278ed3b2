"""Pages made for search engines, which only an open-web crawl has to fear."""

import re
from collections import Counter

from search.extract.markup import Markup

_WORD = re.compile(r"[^\W\d_]+")
_HOST = re.compile(r"\s*(?:https?:)?//([^/?#]+)")
_SAMPLE = 50_000


def why_spam(markup: Markup) -> str | None:
    if word := _stuffed_word(markup):
        return f'It is keyword-stuffed: it repeats "{word}" far more than real text does.'
    if _is_link_farm(markup):
        return "It is a link farm: a mass of links with next to no text of its own."
    return None


def _stuffed_word(markup: Markup) -> str | None:
    """Real prose has many different words, and its commonest ones are short. Tables, lists and code do not count."""
    lines = (block.text for block in markup.content if block.element.tag not in ("tr", "table", "pre", "option"))
    words = _WORD.findall(" ".join(line for line in lines if len(line) > 25)[:_SAMPLE].lower())
    if len(words) < 80:
        return None
    commonest = Counter(word for word in words if len(word) > 3).most_common(5)
    if not commonest or commonest[0][1] < 12:
        return None
    is_stuffed = commonest[0][1] > 0.2 * len(words) or sum(count for _, count in commonest) > 0.4 * len(words)
    return commonest[0][0][:40] if is_stuffed else None


def _is_link_farm(markup: Markup) -> bool:
    """A directory describes its links and an index stays on its site. A farm does neither, or repeats its keywords."""
    links = [link for link in markup.root.iter("a") if link.get("href")]
    unlinked = sum(len(_WORD.findall(block.text)) * (1 - block.linked / len(block.text)) for block in markup.blocks)
    if len(links) < 50 or unlinked > len(links):
        return False
    own = _HOST.match(markup.url)
    hosts = [host[1] for link in links if (host := _HOST.match(link.get("href")))]
    outside = [host for host in hosts if not own or _site(host) != _site(own[1])]
    return len(outside) >= max(50, 0.8 * len(links))


def _site(host: str) -> list[str]:
    return host.lower().split(".")[-2:]
