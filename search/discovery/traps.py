"""Crawler traps: endless calendars, growing paths and filter combinations.

A page is *barren* if its first fetch shows no new words (novelty.py) or values (values.py). It is counted for its
*family*, which the pages that it links to inherit, for the *shape* of its URL, and for its host. New content found
through a barren page, as through a numbered list of articles, lowers the counts again. Past the limit a family is
closed, and its URLs are postponed: when `revisit.max` has passed, and under `--all`, some more of them are tried.
"""

from collections.abc import Sequence

from search.causes import Cause
from search.discovery import reconsider
from search.discovery.guesses import TRAP, is_trusted
from search.discovery.novelty import SeenContent
from search.discovery.shapes import first_step, is_filtered, is_listed, is_variant, narrows, shape
from search.discovery.values import Values
from search.document import Document
from search.frontier import schedule
from search.ingest.context import CrawlContext
from search.model import Link, Outcome, Role, State
from search.store.urls import Origin, UrlRow

FAMILY_LIMIT = 120
HOST_LIMIT = 300  # Past this, each further family on the host gets only a few tries.
RETRIES = 30  # Pages of a closed family that are tried when its time has come again.
_FEW_TRIES = 10
_NARROWER_TRIES = 2
_REFUND = 10
_HOST = "barren"

_NOTE = Cause("notice", "Postponed the rest of a likely crawler trap on %(host)s. `searchbot guesses` lists it.")


class Traps:
    def __init__(self, context: CrawlContext) -> None:
        self._context = context
        self._hosts = context.store.hosts
        self._seen = SeenContent()
        self._values = Values(context, self._seen)
        self._retries: dict[tuple[str, str], tuple[float, int]] = {}  # The round, and the tries that are left in it.

    def observe(self, row: UrlRow, document: Document, outcome: Outcome, *, is_first: bool) -> None:
        """Judge a page that has just been fetched. An unreadable file may count for its family, never against it."""
        if mistaken := self._values.mistaken(row, document, outcome.links):
            self._charge(row, family(row, None), mistaken)
        is_unreadable = document.type != "html" and not document.text
        if not is_first or (is_unreadable and not self._seen.is_new_file(row.url, outcome.page)):
            return
        referrer = self._context.store.urls.get(row.referrer_id)
        inherited = referrer.barren if referrer and referrer.host == row.host else None
        is_new = is_unreadable or self._is_new(row, referrer, document, outcome.links)
        if is_new or row.origin != Origin.LINK or self._is_trusted(row):
            row.barren = None
            is_narrower = referrer is not None and narrows(row.url, referrer.url)
            if referrer and inherited:
                self._refund(referrer, inherited, 2 if is_narrower else _REFUND)
            elif referrer and is_narrower:
                self._allow_narrower(referrer)
            if "?" in row.url or self._hosts.debt(row.host, _HOST):
                debt = self._hosts.debt(row.host, shape(row.url))
                self._hosts.charge(row.host, shape(row.url), -min(_REFUND, max(1, debt)), floor=-_FEW_TRIES)
        else:
            row.barren = family(row, referrer)
            self._charge(row, row.barren, 1)

    def refuses(self, row: UrlRow) -> bool:
        """Postpone a URL that is about to be fetched for the first time, if it seems to lie in a trap."""
        if row.fetched is not None or row.origin != Origin.LINK or row.role != Role.PAGE:
            return False
        referrer = self._context.store.urls.get(row.referrer_id)
        is_suspect = referrer and not referrer.root and self._hosts.debt(row.host, _HOST) and not self._is_trusted(row)
        if not (referrer and is_suspect and self._is_in_trap(row, referrer)) or self._may_retry(row, referrer):
            if row.cause == TRAP:
                row.set_state(State.QUEUED)
                row.barren = None
            return False
        row.set_state(State.REJECTED, TRAP())
        row.barren = family(row, referrer)
        schedule.at(row, self._context.now + self._context.source(row).revisit.max)
        self._context.store.urls.save(row)
        self._context.summary(row).note(_NOTE(host=row.host))
        return True

    def _is_trusted(self, row: UrlRow) -> bool:
        return is_trusted(self._context.source(row), row.url)

    def _is_new(self, row: UrlRow, referrer: UrlRow | None, document: Document, links: Sequence[Link]) -> bool:
        has_new_title = self._seen.has_new_title(row.url, document.title)
        if self._seen.has_new_words(row.url, document):
            return True
        # Each combination of filters has its own title and its own count of results, and shows nothing of its own.
        if referrer and is_filtered(row.url, referrer.url, links):
            return False
        is_entry = referrer is not None and is_listed(row.url, referrer.url, links)
        return has_new_title or self._values.are_new(row, document, links, is_listed=is_entry)

    def _charge(self, row: UrlRow, name: str, amount: int) -> None:
        for each in (_HOST, name, shape(row.url)):
            self._hosts.charge(row.host, each, amount, floor=-_FEW_TRIES)

    def _is_in_trap(self, row: UrlRow, referrer: UrlRow) -> bool:
        """A shape that brings content is spared, and so is what a real page links to, unless it is a variant."""
        own_debt = self._hosts.debt(row.host, shape(row.url))
        if not referrer.barren and own_debt > -_FEW_TRIES and narrows(row.url, referrer.url):
            return self._is_closed(row.host, family(row, referrer)) and not self._may_try(referrer)
        if own_debt < 0 or (not referrer.barren and (own_debt == 0 or not is_variant(row.url, referrer.url))):
            return False
        return own_debt >= FAMILY_LIMIT or self._is_closed(row.host, family(row, referrer))

    def _may_retry(self, row: UrlRow, referrer: UrlRow) -> bool:
        """The first postponed URL to come due in a round opens its family for some tries."""
        group = row.host, family(row, referrer)
        started, left = self._retries.get(group, (None, 0))
        if started != self._context.started:
            if row.cause != TRAP:
                return False
            left = RETRIES
        self._retries[group] = self._context.started, left - 1
        return left > 0

    def _may_try(self, page: UrlRow) -> bool:
        """A real page in a closed family may try a few narrower URLs, such as /shelf/book from /shelf/.

        Tries count when they begin, since dozens may be under way before the first is judged.
        """
        if self._hosts.debt(page.host, f"page {page.id}") >= _NARROWER_TRIES:
            return False
        self._hosts.charge(page.host, f"page {page.id}", 1, floor=-FAMILY_LIMIT)
        return True

    def _allow_narrower(self, page: UrlRow) -> None:
        if debt := self._hosts.debt(page.host, f"page {page.id}"):
            self._hosts.charge(page.host, f"page {page.id}", -3, floor=-FAMILY_LIMIT)
            if debt >= _NARROWER_TRIES:
                self._reopen(self._context.store.urls.linked_from(page))

    def _is_closed(self, host: str, name: str) -> bool:
        debt = self._hosts.debt(host, name)
        return debt >= FAMILY_LIMIT or (debt >= _FEW_TRIES and self._hosts.debt(host, _HOST) >= HOST_LIMIT)

    def _refund(self, finder: UrlRow, name: str, most: int) -> None:
        host = finder.host
        was_closed = self._is_closed(host, name) or self._hosts.debt(host, shape(finder.url)) >= FAMILY_LIMIT
        self._hosts.charge(host, shape(finder.url), -3, floor=-_FEW_TRIES)
        amount = min(most, self._hosts.debt(host, name))
        self._hosts.charge(host, name, -amount)
        self._hosts.charge(host, _HOST, -amount)
        if was_closed and not self._is_closed(host, name):
            self._reopen(self._context.store.urls.guessed(host))

    def _reopen(self, rows: list[UrlRow]) -> None:
        for row in rows:
            if row.cause == TRAP:
                reconsider.release(self._context, row)


def family(row: UrlRow, referrer: UrlRow | None) -> str:
    """Filters upon filters are one family. Otherwise it is a barren referrer's, or the first folder and parameter."""
    url = row.url
    if referrer and referrer.host == row.host:
        if "?" in referrer.url and narrows(url, referrer.url):
            return f"filters {first_step(url)}"
        if referrer.barren:
            return referrer.barren
    return f"family {first_step(url)}?{url.partition('?')[2].partition('=')[0][:50].strip('0123456789')}"
