"""Which terms of a document go into which counted or ordered field. Raise validity.FORMAT with any change.

A field is given to the engine as one string with spaces between its terms. A term that stands three times in `body`
counts three times, which is how one BM25 score weighs the parts of a document (BM25F).
"""

import itertools
import math
import re
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import unquote

from search import urls
from search.analysis import terms
from search.analysis.runs import ByRun
from search.analysis.terms import Languages
from search.analysis.words import chains, tokens
from search.document import Document
from search.index.schema import counted_field, ordered_field

Anchors = list[tuple[str, int]]  # The texts of the links to a document, and how many pages use each.

TIMES_IN_BODY = {"title": 3, "url": 1, "author": 1, "anchors": 1}

_BREAK = " . "  # No word is spelt so, and no phrase can run across it.
_EXTENSION = re.compile(r"\.(s?html?|php|aspx?|jsp)\b")


def analysed_as(language: str | None, usual: Languages) -> Languages:
    """A document in no known language is analysed in all of the vertical's."""
    return (language,) if language else usual


def counted(document: Document, anchors: Anchors, languages: Languages, declared: Mapping[str, str]) -> dict[str, str]:
    parts = {
        "title": document.title,
        "url": _telling_part(document.url),
        "author": "\n".join(document.authors),
        "anchors": "\n".join(text for text, links in anchors for _ in range(anchor_times(links))),
        **{counted_field(name): text for name, text in _declared_texts(document, declared).items()},
    }
    stems = _stems(languages)
    fields = {name: " ".join(stems(text)) for name, text in parts.items() if text}
    rest = "\n".join([document.own_text, *document.alt, *document.headings, document.description])
    repeated = (text for name, text in fields.items() for _ in range(TIMES_IN_BODY.get(name, 1)))
    return fields | {"body": " ".join([*stems(rest), *repeated])}


def anchor_times(links: int) -> int:
    """A text that many links repeat, as a menu's do, counts by the logarithm of their number."""
    return round(1 + math.log(links))


def ordered(document: Document, declared: Mapping[str, str]) -> dict[str, str]:
    own = _declared_texts(document, declared)
    parts: dict[str | None, list[str]] = {
        None: [document.title, document.description, document.own_text, *document.alt, *own.values()],
        "title": [document.title],
        "url": [unquote(document.url.partition("://")[2])],
        "author": document.authors,
        **{name: [text] for name, text in own.items()},
    }
    return {
        ordered_field(name): _BREAK.join(" ".join(tokens(text)) for text in texts if text)
        for name, texts in parts.items()
    }


@lru_cache(maxsize=4)
def _stems(languages: Languages) -> ByRun:
    @lru_cache(maxsize=2**15)
    def of_chain(chain: str) -> tuple[str, ...]:
        return tuple(term for term, _ in terms.terms(chain, languages))

    return ByRun(lambda run: itertools.chain.from_iterable(map(of_chain, chains(run))))


def _declared_texts(document: Document, declared: Mapping[str, str]) -> dict[str, str]:
    found = {name: value for name, value in document.fields.items() if declared.get(name) == "text"}
    return {name: "\n".join(value) if isinstance(value, list) else str(value) for name, value in found.items()}


def _telling_part(url: str) -> str:
    """Without what most URLs share: the scheme, www, the top-level domain and .html."""
    host = urls.hostname(url)
    names = "" if urls.address(host) else host.removeprefix("www.").rpartition(".")[0]
    return re.sub(r"[-.]", " ", f"{names} {_EXTENSION.sub('', unquote(urls.path_and_query(url)))}")
