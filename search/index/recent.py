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
        self._kept: OrderedDict[tuple[int, int], tuple[Fields, int]] = OrderedDict()
        self._bytes = 0

    def of(self, stored: StoredDocument) -> Fields:
        """The result of `texts.own_fields`."""
        if known := self._kept.get(key := (stored.id, stored.change)):
            return known[0]
        fields = texts.own_fields(stored.document, self._vertical)
        self._kept[key] = fields, (size := sum(map(sys.getsizeof, (fields, *fields.values()))))
        self._bytes += size
        while self._bytes > _MOST_BYTES:
            self._bytes -= self._kept.popitem(last=False)[1][1]
        return fields
