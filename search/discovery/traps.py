"""Endless calendars, growing paths and filter combinations: families of URLs that stop bringing new content.

A page is barren if its first fetch shows no words that its host has not shown before, apart from numbers, dates and the
words of its own URL. Each barren page runs up a debt for its family, which the pages that it links to inherit. New
content found through a barren page, as through a numbered list of articles, pays the debt back. Once a
family is closed, a real page in it may still try a few narrower URLs, and more for each that brings something.
"""

import re
import zlib

import numpy as np

from search import urls
from search.dedup.words import Hashes, figures, hashed, mixed, trigrams, url_words, words
from search.ingest.context import CrawlContext
from search.model import Role, State
from search.store.urls import Origin, Tier, UrlRow

FAMILY_LIMIT = 120
HOST_LIMIT = 300  # Past this, each further family on the host gets only a few tries.
_FEW_TRIES = 10
_NARROWER_TRIES = 2
_REFUND = 10
_HOST = "barren"
_LINE_END = "_line_end_"
_MAX_CHARACTERS = 60_000
_BREAK = re.compile(r"[\n,;|·•]")
_HEX_NUMBER = re.compile(r"\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-)?[0-9a-f]{12,}\b", re.IGNORECASE)

REASON = "It looks like part of a crawler trap: many URLs like it brought nothing new but dates and numbers."


class Traps:
    def __init__(self, context: CrawlContext) -> None:
        self._context = context
        self._hosts = context.store.hosts
        self._seen = _Seen()

    def observe(self, row: UrlRow, text: str) -> None:
        """Judge a page at its first fetch."""
        for name in self._context.sessions.observe(row, text):
            self._context.summary(row).note(f'"{name}" changes no page on {row.host}, so it is dropped from links.')
        referrer = self._context.store.urls.get(row.referrer_id)
        inherited = referrer.barren if referrer and referrer.host == row.host else None
        if self._seen.learns_from(row.url, text) or row.origin != Origin.LINK:
            is_narrower = referrer is not None and _narrows(row.url, referrer.url)
            if referrer and inherited:
                self._refund(referrer, inherited, 2 if is_narrower else _REFUND)
            elif referrer and is_narrower:
                self._trust(referrer)
            if "?" in row.url or self._hosts.debt(row.host, _HOST):
                self._hosts.charge(row.host, shape(row.url), -1, floor=-_FEW_TRIES)
        else:
            row.barren = family(row, referrer)
            for name in (_HOST, row.barren, shape(row.url)):
                self._hosts.charge(row.host, name, 1, floor=-_FEW_TRIES)

    def refuses(self, row: UrlRow) -> bool:
        """Reject a URL that is about to be fetched for the first time, if it lies in a trap."""
        if row.fetched is not None or row.origin != Origin.LINK or row.role != Role.PAGE:
            return False
        referrer = self._context.store.urls.get(row.referrer_id)
        if (
            referrer is None
            or referrer.root
            or not self._hosts.debt(row.host, _HOST)
            or not self._is_in_trap(row, referrer)
        ):
            return False
        row.state, row.reason = State.REJECTED, REASON
        row.schedule(None)
        self._context.store.urls.save(row)
        self._context.summary(row).note(
            f"Stopped following a crawler trap on {row.host}. `searchbot why` names its URLs."
        )
        return True

    def _is_in_trap(self, row: UrlRow, referrer: UrlRow) -> bool:
        """URLs of a shape that brings content are spared, and so are those that real pages elsewhere link to."""
        own_debt = self._hosts.debt(row.host, shape(row.url))
        if not referrer.barren and own_debt > -_FEW_TRIES and _narrows(row.url, referrer.url):
            return self._is_closed(row.host, family(row, referrer)) and not self._may_try(referrer)
        if own_debt < 0 or (not referrer.barren and (own_debt == 0 or _step(referrer.url) != _step(row.url))):
            return False
        return own_debt >= FAMILY_LIMIT or self._is_closed(row.host, family(row, referrer))

    def _may_try(self, page: UrlRow) -> bool:
        """Tries count when they begin, since dozens may be under way before the first is judged."""
        if self._hosts.debt(page.host, f"page {page.id}") >= _NARROWER_TRIES:
            return False
        self._hosts.charge(page.host, f"page {page.id}", 1, floor=-FAMILY_LIMIT)
        return True

    def _trust(self, page: UrlRow) -> None:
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
            self._reopen(self._context.store.urls.trapped_on(host))

    def _reopen(self, rows: list[UrlRow]) -> None:
        for row in rows:
            if row.reason == REASON:
                row.state, row.reason = State.QUEUED, ""
                row.queue(self._context.now, Tier.NEW, row.priority)
                self._context.store.urls.save(row)


def family(row: UrlRow, referrer: UrlRow | None) -> str:
    """Filters upon filters are one family. Otherwise a barren referrer's, or the first step and parameter's name."""
    url = row.url
    if referrer and referrer.host == row.host:
        if "?" in referrer.url and _narrows(url, referrer.url):
            return f"filters {_step(url)}"
        if referrer.barren:
            return referrer.barren
    return f"family {_step(url)}?{url.partition('?')[2].partition('=')[0][:50].strip('0123456789')}"


def _narrows(url: str, referrer: str) -> bool:
    """Whether it is its referrer with further steps or parameters."""
    return set(re.split("[/?&]", referrer)) < set(re.split("[/?&]", url))


def _step(url: str) -> str:
    return re.sub(r"\d+", "0", re.split("[/?]", urls.path_and_query(url))[1])[:100]


def shape(url: str) -> str:
    """The path with its numbers masked, and the names of the parameters."""
    path, _, query = urls.path_and_query(url).partition("?")
    names = sorted({pair.partition("=")[0] for pair in query.split("&")})
    return "shape " + re.sub(r"\d+", "0", f"{path}?{'&'.join(names)}")[:200]


class _Seen:
    """The words and word 3-grams that each host has shown in this run, in 16 MiB however many they are."""

    _BITS = 2**27

    def __init__(self) -> None:
        self._bits = np.zeros(self._BITS // 8, np.uint8)
        self._filled = 0

    def learns_from(self, url: str, text: str) -> bool:
        lines = _BREAK.sub(f" {_LINE_END} ", f"\n{text[:_MAX_CHARACTERS]}\n")
        every = words(lines)
        different = set(every)
        if any(_HEX_NUMBER.match(word) for word in different if len(word) >= 12):
            every = words(_HEX_NUMBER.sub("", lines))
        ignored = url_words(url) | figures(different)
        hashes = hashed([word for word in every if word not in ignored])
        # A 3-gram across two lines or items says only that a list is in another order.
        within_lines = trigrams(hashes)[hashes[1:-1] != zlib.crc32(_LINE_END.encode())]
        salt = np.uint64(zlib.crc32(urls.server(url).encode()) << 32)
        new_words, new_trigrams = self._add(mixed(hashes ^ salt)), self._add(mixed(within_lines ^ salt))
        return new_words > 0 or new_trigrams > 3

    def _add(self, hashes: Hashes) -> int:
        if self._filled > self._BITS // 8:
            self._bits[:], self._filled = 0, 0
        places = (hashes % np.uint64(self._BITS)).astype(np.int64)
        new = np.sort(places[(self._bits[places >> 3] >> (places & 7)) & 1 == 0])
        new = new[np.diff(new, prepend=-1) > 0]  # np.unique takes several times as long.
        np.bitwise_or.at(self._bits, new >> 3, (1 << (new & 7)).astype(np.uint8))
        self._filled += len(new)
        return len(new)
