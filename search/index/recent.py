"""The analysed texts of the newest documents.

Pages are analysed as they arrive, between commits. Many are indexed twice, since a crawl goes on finding links to them.
"""

import sys
from collections import OrderedDict

from search.index import texts
from search.store.documents import StoredDocument
from search.vertical import Vertical

_MOST_BYTES = 32 * 2**20

Fields = dict[str, str]


class RecentTexts:
    def __init__(self, vertical: Vertical) -> None:
        self._vertical = vertical
        self._kept: OrderedDict[tuple[int, int], Fields] = OrderedDict()
        self._bytes = 0

    def add(self, stored: StoredDocument) -> None:
        fields = self._kept[stored.id, stored.change] = texts.own_fields(stored.document, self._vertical)
        self._bytes += _size(fields)
        while self._bytes > _MOST_BYTES and self._kept:
            self._bytes -= _size(self._kept.popitem(last=False)[1])

    def get(self, stored: StoredDocument) -> Fields | None:
        return self._kept.get((stored.id, stored.change))


def _size(fields: Fields) -> int:
    return sys.getsizeof(fields) + sum(map(sys.getsizeof, fields.values()))
