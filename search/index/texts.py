"""Which terms of a document go into which counted or ordered field. Raise validity.FORMAT with any change.

A field is given to the engine as one string with spaces between its terms. A term that stands three times in `body`
counts three times, which is how one BM25 score weighs the parts of a document (BM25F).
"""

import math
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from urllib.parse import unquote

from search import urls
from search.analysis import names, terms
from search.analysis.runs import ByRun
from search.analysis.terms import Languages
from search.analysis.words import tokens, written_chains
from search.document import Document
from search.index.schema import counted_field, ordered_field
from search.vertical import Vertical

Anchors = list[tuple[str, int]]  # The texts of the links to a document, and how many pages use each.

TIMES_IN_BODY = {"title": 3, "url": 1, "author": 1, "anchors": 1}

_BREAK = " . "  # No word is spelt so, and no phrase can run across it.
_EXTENSION = re.compile(r"\.(s?html?|php|aspx?|jsp)\b")


def analysed_as(language: str | None, usual: Languages) -> Languages:
    """A document in no known language is analysed in all of the vertical's."""
    return (language,) if language else usual


def own_fields(document: Document, vertical: Vertical) -> dict[str, str]:
    """The counted and the ordered fields, without what other pages add."""
    languages = analysed_as(document.language, vertical.languages)
    runs = document.own_text.split()
    return counted(document, runs, languages, vertical.fields) | ordered(document, vertical.fields, runs)


def with_anchors(fields: dict[str, str], anchors: Anchors, languages: Languages) -> dict[str, str]:
    if not anchors:
        return fields
    found = _stems(languages)("\n".join(text for text, links in anchors for _ in range(anchor_times(links))))
    body = " ".join([fields.get("body", ""), *[found] * TIMES_IN_BODY["anchors"]])
    return fields | ({"anchors": found, "body": body} if found else {})


def counted(document: Document, runs: list[str], languages: Languages, declared: Mapping[str, str]) -> dict[str, str]:
    """`runs` are those of the document's own text."""
    parts = {
        "title": document.title,
        "url": _telling_part(document.url),
        "author": "\n".join(document.authors),
        **{counted_field(name): text for name, text in _declared_texts(document, declared).items()},
    }
    stems = _stems(languages)
    fields = {name: stems(text) for name, text in parts.items() if text}
    rest = "\n".join([*document.alt, *document.headings, document.description]).split()
    repeated = [f" {text}" * TIMES_IN_BODY.get(name, 1) for name, text in fields.items()]
    fields["body"] = "".join([stems.of_runs(runs + rest), *repeated])
    if sections := document.sections:
        defined = dict.fromkeys(filter(None, map(names.defined_by, sections)))
        headings = "\n".join(section.headings[-1].partition("(")[0] for section in sections if section.headings)
        fields["names"] = " ".join(term for name in defined for term in names.terms(name))
        fields["headings"] = " ".join(dict.fromkeys(stems(headings).split()))
    return {name: text for name, text in fields.items() if text}


def title_length(document: Document, languages: Languages) -> int:
    """In terms, without those that only its capitals add."""
    return len(_stems(languages)(document.title.lower()).split())


def anchor_times(links: int) -> int:
    """A text that many links repeat, as a menu's do, counts by the logarithm of their number."""
    return round(1 + math.log(links))


def ordered(document: Document, declared: Mapping[str, str], runs: list[str] | None = None) -> dict[str, str]:
    """`runs` are those of the document's own text, if the caller has them."""
    own_text = document.own_text if runs else None
    return {
        ordered_field(name): _BREAK.join(
            [tokens.of_runs(runs if runs and text == own_text else text.split()) for text in texts if text]
        )
        for name, texts in as_written(document, declared).items()
        if any(texts)
    }


def as_written(document: Document, declared: Mapping[str, str]) -> dict[str | None, list[str]]:
    """The texts in which phrases are looked for, by the field as a query names it."""
    own = _declared_texts(document, declared)
    return {
        None: [document.title, document.description, document.own_text, *document.alt, *own.values()],
        "title": [document.title],
        "url": [unquote(document.url.partition("://")[2])],
        "author": document.authors,
        **{name: [text] for name, text in own.items()},
    }


@lru_cache(maxsize=4)
def _stems(languages: Languages) -> ByRun:
    def of_run(run: str) -> Iterable[str]:
        """A word with punctuation around it is looked up as that word."""
        chains = written_chains(run)
        return terms.terms(run, languages) if chains == [run] else stems.of_runs(chains).split()

    stems = ByRun(of_run)
    return stems


def _declared_texts(document: Document, declared: Mapping[str, str]) -> dict[str, str]:
    found = {name: value for name, value in document.fields.items() if declared.get(name) == "text"}
    return {name: "\n".join(value) if isinstance(value, list) else str(value) for name, value in found.items()}


def _telling_part(url: str) -> str:
    """Without what most URLs share: the scheme, www, the top-level domain and .html."""
    path = _EXTENSION.sub("", unquote(urls.path_and_query(url)))
    return f"{_site(urls.hostname(url))} {path}".replace("-", " ").replace(".", " ")


@lru_cache(4096)
def _site(host: str) -> str:
    return "" if urls.address(host) else host.removeprefix("www.").rpartition(".")[0]
