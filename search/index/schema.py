"""The fields of an index: those of every document, and those that the vertical file declares."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote

# Stems, scored by BM25. `body` has those of the whole document; the others have one part of it again.
COUNTED = ("body", "title", "url", "author", "anchors", "names", "headings")
# Those of them whose terms with a dot can be listed, to complete a name such as os.path.
DOTTED = ("body", "names")
# Words as they are spelt, with their positions.
ORDERED = ("text_words", "title_words", "url_words", "author_words")
# Values that are counted for facets, as they are shown.
LABELS = ("source", "site", "language", "type", "month", "day")
# One field for all filters. Its terms are made by `filter_term`.
FILTER = "filter"
# Numbers to filter, sort and rerank by. A document may lack any but the keys.
KEYS = ("id", "story")
COLUMNS = (
    "change",
    "published",
    "expires",
    "newest",  # Sort keys, by which higher comes first.
    "oldest",
    "link_rank",  # 1 is the average.
    "anchors_digest",
    "title_length",  # In terms.
    "length",  # Of the text, in characters.
)

_LONGEST_VALUE = 150


@dataclass(frozen=True, slots=True)
class Schema:
    counted: tuple[str, ...]
    ordered: tuple[str, ...]
    labels: tuple[str, ...]
    columns: tuple[str, ...]

    @classmethod
    def of(cls, declared: Mapping[str, str]) -> Self:
        def named(*kinds: str) -> list[str]:
            return sorted(name for name, kind in declared.items() if kind in kinds)

        return cls(
            (*COUNTED, *map(counted_field, named("text"))),
            (*ORDERED, *map(ordered_field, named("text"))),
            (*LABELS, *map(label_field, named("keyword"))),
            (*COLUMNS, *map(number_column, named("number", "date"))),
        )


def counted_field(name: str | None) -> str:
    """For a field as a query names it."""
    return "body" if name is None else name if name in ("title", "url", "author") else f"own_text_{name}"


def ordered_field(name: str | None) -> str:
    """For a field as a query names it."""
    return f"{name or 'text'}_words" if name in (None, "title", "url", "author") else f"own_words_{name}"


def label_field(declared: str) -> str:
    return f"own_label_{declared}"


def number_column(declared: str) -> str:
    return f"own_number_{declared}"


def filter_term(name: str, value: str) -> str:
    """Short, without white space, and the same in any case: "source=daily%20news"."""
    text = quote(" ".join(value.casefold().split()), errors="replace")
    return f"{name}={text if len(text) <= _LONGEST_VALUE else hashlib.sha256(text.encode()).hexdigest()}"


# Marks among the filter terms. No filter's name has a colon.
COPY = "is:copy"  # Its story began with another document.
EXPIRING = "is:expiring"
SECTIONED = "is:sectioned"  # It has several sections.
