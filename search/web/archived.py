"""Which stored copies readers may see, and how the difference between two is shown."""

import re
from collections.abc import Iterator, Sequence

from fastapi import HTTPException

from search.api import OpenVertical
from search.archive.diff import word_diff
from search.model import State
from search.reports import Record, Version
from search.web.language import N_

_WITHDRAWN = (State.NOINDEX, State.BLOCKED, State.OUT_OF_SCOPE, State.ROBOTS)
_CONTEXT = 240  # Characters of unchanged text on either side of a change.


def record_of(vertical: OpenVertical, url: str) -> Record:
    """A page that has gone is still shown. One that its site or the owner has withdrawn is not."""
    record = vertical.document(url)
    if record is None or (not record.searchable and vertical.why(record.url).state in _WITHDRAWN):
        raise HTTPException(404, N_("There is no stored copy of this page."))
    return record


def versions_of(vertical: OpenVertical, url: str) -> tuple[Record, list[Version]]:
    record = record_of(vertical, url)
    if record.noarchive:
        raise HTTPException(403, N_("This site asks that no stored copy of the page be shown."))
    only = Version(record.fetched, record.title, record.text, authors=record.authors, published=record.published)
    return record, vertical.history(record.url) or [only]


def numbered(versions: Sequence[Version], number: int) -> Version:
    """A version keeps its number when older ones are dropped."""
    for version in versions:
        if version.number == number:
            return version
    raise HTTPException(404, N_("There is no such version of this page."))


def changes(old: str, new: str) -> Iterator[tuple[str, str]]:
    """The word-level difference, with the middle of each long unchanged stretch marked "skipped"."""
    pieces = word_diff(old, new)
    for position, (kind, text) in enumerate(pieces):
        if kind != "same" or len(text) < 4 * _CONTEXT:
            yield kind, text
            continue
        start = 0 if position == 0 and len(pieces) > 1 else _next_word(text, _CONTEXT)
        end = len(text) if position == len(pieces) - 1 else _next_word(text, len(text) - _CONTEXT)
        yield from (("same", text[:start]), ("skipped", text[start:end]), ("same", text[end:]))


def _next_word(text: str, position: int) -> int:
    space = re.search(r"\s", text[position : position + 40])
    return position + (space.end() if space else 0)
