"""What is indexed of a document. Its anchor text is an entry of its own, so a new link costs no reindexing."""

import math
import re
from collections import Counter
from collections.abc import Callable
from urllib.parse import unquote

from search import urls
from search.analysis import terms
from search.analysis.terms import Languages
from search.analysis.words import tokens
from search.document import Document
from search.index.engine import Entry, Integers

_BREAK = "."  # No word is spelt so, and no phrase can run across it.
_EXTENSION = re.compile(r"\.(s?html?|php|aspx?|jsp)\b")


def text_key(document_id: int) -> int:
    return document_id * 2


def anchors_key(document_id: int) -> int:
    return document_id * 2 + 1


def text_keys(document_ids: Integers) -> Integers:
    return document_ids * 2


def document_ids(keys: Integers) -> Integers:
    return keys >> 1


def analysed_as(language: str | None, usual: Languages) -> Languages:
    """A document in no known language is analysed in all of the vertical's."""
    return (language,) if language else usual


def text_entry(document_id: int, document: Document, languages: Languages) -> Entry:
    counted = {
        "title": document.title,
        "headings": "\n".join(document.headings),
        "description": document.description,
        "url": _telling_part(document.url),
        "author": "\n".join(document.authors),
        "body": "\n".join([document.text, *document.alt]),
    }
    counts = {name: terms.count(text, languages) for name, text in counted.items() if text}
    return Entry(text_key(document_id), counts, {name: ordered(document, name) for name in _SECTIONS})


def anchors_entry(document_id: int, anchors: list[tuple[str, int]], languages: Languages) -> Entry:
    """A text that many links repeat, as a menu's do, counts by the logarithm of their number."""
    counts: Counter[str] = Counter()
    for text, links in anchors:
        for term, halves in terms.count(text, languages).items():
            counts[term] += round(halves * (1 + math.log(links)))
    return Entry(anchors_key(document_id), {"anchors": counts})


def ordered(document: Document, field: str) -> list[str]:
    """The tokens of one of the ordered fields."""
    found: list[str] = []
    for section in filter(None, _SECTIONS[field](document)):
        found += [_BREAK] if found else []
        found += tokens(section)
    return found


_SECTIONS: dict[str, Callable[[Document], list[str]]] = {
    "text_words": lambda document: [document.title, document.description, document.text, *document.alt],
    "title_words": lambda document: [document.title],
    "url_words": lambda document: [unquote(document.url.partition("://")[2])],
    "author_words": lambda document: document.authors,
}


def _telling_part(url: str) -> str:
    """Without what most URLs share: the scheme, www, the top-level domain and .html."""
    host = urls.hostname(url)
    names = "" if urls.address(host) else host.removeprefix("www.").rpartition(".")[0]
    return re.sub(r"[-.]", " ", f"{names} {_EXTENSION.sub('', unquote(urls.path_and_query(url)))}")
