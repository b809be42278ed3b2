"""What is indexed of a document: its texts, the terms that filters look for, labels for facets, and numbers."""

import math
import re
import zlib
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from search.document import FieldValue
from search.index import schema, texts
from search.index.engine import Entry
from search.index.texts import Anchors
from search.store.documents import StoredDocument
from search.vertical import Vertical

_UNDATED = 1e15  # Seconds beyond any date.
_DAY = 86400
_LONGEST_LABEL = 1000

_filter_term = lru_cache(4096)(schema.filter_term)


def entry(
    stored: StoredDocument, anchors: Anchors, link_rank: float, vertical: Vertical, own: dict[str, str] | None = None
) -> Entry:
    """`own` is the result of `texts.own_fields`, if the caller has it."""
    document, declared = stored.document, vertical.fields
    languages = texts.analysed_as(document.language, vertical.languages)
    fields = texts.with_anchors(own or texts.own_fields(document, vertical), anchors, languages)
    keywords = {name: _keywords(value) for name, value in document.fields.items() if declared.get(name) == "keyword"}
    fields[schema.FILTER] = " ".join(_filter_terms(stored, keywords))
    labels = _labels(stored) | {schema.label_field(name): values for name, values in keywords.items()}
    numbers = _numbers(stored) | {
        "link_rank": link_rank,
        "anchors_digest": anchors_digest(anchors),
        "title_length": texts.title_length(document, languages),
    }
    for name, value in document.fields.items():
        if (number := _number(value, declared.get(name))) is not None:
            numbers[schema.number_column(name)] = number
    return Entry(stored, fields, labels, numbers)


def anchors_digest(anchors: Anchors) -> int:
    """Changes only when the indexed terms do, which one more link with a known text seldom causes."""
    indexed = [(text, texts.anchor_times(links)) for text, links in anchors]
    return zlib.crc32(ascii(sorted(indexed)).encode()) if anchors else 0


@lru_cache(4096)
def site_names(host: str) -> frozenset[str]:
    """Every value of `site:` that finds a host: itself and the domains above it, with its port or without."""
    names = set()
    for name in (host, re.sub(r":\d+$", "", host)):
        parts = name.split(".")
        names |= {f"www.{name}", *(".".join(parts[start:]) for start in range(len(parts)))}
    return frozenset(names)


def _filter_terms(stored: StoredDocument, keywords: dict[str, list[str]]) -> list[str]:
    document = stored.document
    marks = {schema.COPY: stored.story != stored.id, schema.EXPIRING: document.expires is not None}
    marks[schema.SECTIONED] = len(document.sections) > 1
    return [
        _shared_filter_terms(stored.source or "", document.language or "", document.type, stored.host),
        *[_filter_term(name, value) for name, values in keywords.items() for value in values],
        *filter(marks.get, marks),
    ]


@lru_cache(4096)
def _shared_filter_terms(source: str, language: str, kind: str, host: str) -> str:
    pairs = [("source", source), ("language", language), ("type", kind), *(("site", name) for name in site_names(host))]
    return " ".join(schema.filter_term(*pair) for pair in pairs)


def _labels(stored: StoredDocument) -> dict[str, list[str]]:
    document = stored.document
    day = "" if document.published is None else day_label(int(document.published // _DAY))
    values = (stored.source, stored.host, document.language, document.type, day[:-3], day)
    return {name: [value] for name, value in zip(schema.LABELS, values, strict=True) if value}


@lru_cache(4096)
def day_label(days_since_1970: int) -> str:
    return (date(1970, 1, 1) + timedelta(days_since_1970)).isoformat()


def _numbers(stored: StoredDocument) -> dict[str, float]:
    """Undated documents come last in both orders, by when they were first stored."""
    document = stored.document
    numbers: dict[str, float] = {"change": stored.change, "length": len(document.text)}
    if document.expires is not None:
        numbers["expires"] = document.expires
    if document.published is None:
        return numbers | {"newest": stored.id - _UNDATED, "oldest": -stored.id - _UNDATED}
    return numbers | {"published": document.published, "newest": document.published, "oldest": -document.published}


def _keywords(value: FieldValue) -> list[str]:
    """Each once, whatever its case."""
    found = (
        " ".join(f"{each:.15g}".split() if isinstance(each, float) else str(each).split())
        for each in (value if isinstance(value, list) else [value])
    )
    return list(
        {each.casefold(): each[:_LONGEST_LABEL].encode(errors="replace").decode() for each in found if each}.values()
    )


def _number(value: FieldValue, kind: str | None) -> float | None:
    """None also for a value that was stored while the field was declared as another kind."""
    with suppress(ValueError, TypeError, OverflowError):
        if kind == "date":
            moment = datetime.fromisoformat(str(value))
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        if kind == "number" and not isinstance(value, list) and math.isfinite(number := float(value)):
            return number
    return None
