"""Reading the documents that a search has found, and keeping those that are found often ready to be searched."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from search.analysis.skimming import folded
from search.caching import SizedCache
from search.document import blanked
from search.index.engine import DocumentSource
from search.store import catalog
from search.store.database import Row
from search.store.documents import Documents, StoredDocument, shown_from

_CACHED_BYTES = 64 * 2**20
_OPENING = 40  # Characters of the main text that are kept. A snippet only needs to find where it begins.


class StoreSource(Documents):
    def urls_of(self, ids: Sequence[int]) -> dict[int, str]:
        return catalog.urls_of(self._db, ids)


class Prepared(NamedTuple):
    """A document with what every search needs of it. Searches share it, so nothing may change it."""

    stored: StoredDocument
    own_text: str
    folded: bytes  # The same, for skimming.
    quotable_text: str


def prepared(source: DocumentSource, ids: Sequence[int]) -> list[Prepared]:
    """In any order, without those that have left the results since they were indexed."""
    if isinstance(source, StoreSource):
        found = [_CACHE(row) for row in source.rows(ids)]
    else:
        found = [_prepared(stored) for stored in source.many(ids).values()]
    return [each for each in found if each and each.stored.searchable]


def _prepared(stored: StoredDocument) -> Prepared:
    document = stored.document
    document.main, own_text = document.main[:_OPENING], document.own_text
    return Prepared(stored, own_text, folded(own_text), blanked(own_text, document.unquotable))


def _size(page: Prepared) -> int:
    """About. The compressed row is taken to be as large as the folded text."""
    document = page.stored.document
    texts = {id(text): text for text in (document.text, page.own_text, page.quotable_text)}.values()
    parts = (document.sections, document.headings, document.alt, document.media, document.meta)
    characters = len(page.folded) + len(document.description) + len(str(document.fields))
    rest = 2 * characters + 400 * sum(len(each) for each in parts)
    return 4000 + sum(map(sys.getsizeof, texts)) + rest


def _of_row(row: Row) -> Prepared | None:
    return _prepared(stored) if (stored := shown_from(row)) else None


# By the whole row, so that no change to a document can go unseen.
_CACHE = SizedCache(_of_row, _size, _CACHED_BYTES)
