"""PageRank over the stored links, in which a link that a site repeats on most of its pages counts for little."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.index.engine import Integers
from search.store import catalog
from search.store.database import Database

_FOLLOWS_A_LINK = 0.85
_ROUNDS = 30
_MENU_SHARE = 0.6  # A target is in a host's menu if this share of its pages link to it,
_MENU_PAGES = 8  # and they are at least so many.
_MENU_WORTH = 2.0  # All those links together count as this many.
_WORTH_REINDEXING = 0.05  # A change of rank / (rank + 1), which is what a score gains by.
_PAGES_AT_ONCE = 2000  # Links are worked on in blocks, so that they cost four bytes each and no more.


class _Block(NamedTuple):
    pages: Integers
    hosts: Integers
    degrees: Integers
    targets: NDArray[np.int32]  # Those of each page in turn.

    def pairs(self, links: NDArray[np.bool_] | slice) -> Integers:
        """One number for each linking host and target."""
        return np.repeat(self.hosts, self.degrees)[links] << 32 | self.targets[links]


def document_ranks(db: Database) -> dict[int, float]:
    """By id, for the searchable documents that something links to. An average page has about 1."""
    if not (blocks := _blocks(catalog.outbound_links(db))):
        return {}
    ids, url_ids = np.fromiter(catalog.url_ids(db), np.dtype((np.int64, 2))).T
    ranks = _link_rank(blocks, url_ids) if len(ids) else np.empty(0)
    return dict(zip(ids[ranks > 0].tolist(), ranks[ranks > 0].tolist(), strict=True))


def has_moved(indexed: float, rank: float) -> bool:
    """Every new link shifts every rank a little, and a document is not indexed again for that."""
    return abs(indexed / (indexed + 1) - rank / (rank + 1)) > _WORTH_REINDEXING


def _link_rank(blocks: list[_Block], url_ids: Integers) -> NDArray[np.float64]:
    size = 1 + max(int(url_ids.max()), *(int(max(block.pages.max(), block.targets.max())) for block in blocks))
    menus = _menus(blocks, size)
    received = np.zeros(size)
    for _ in range(_ROUNDS):
        rank, received = 1 - _FOLLOWS_A_LINK + received, np.zeros(size)
        for block, (links, weights) in zip(blocks, menus, strict=True):
            passed = np.repeat(_FOLLOWS_A_LINK * rank[block.pages] / block.degrees, block.degrees)
            passed[links] *= weights
            np.add.at(received, block.targets, passed)
    ranks = received[url_ids]
    return ranks / (ranks.mean() or 1)


def _blocks(outbound: Iterable[tuple[int, str, str]]) -> list[_Block]:
    blocks, rows = [], iter(outbound)
    numbers: dict[str, int] = {}
    while batch := list(itertools.islice(rows, _PAGES_AT_ONCE)):
        pages, hosts, targets = zip(*batch, strict=True)
        host_numbers = np.array([numbers.setdefault(host, len(numbers)) for host in hosts])
        degrees = np.array([text.count(" ") + 1 for text in targets])
        blocks.append(
            _Block(np.array(pages), host_numbers, degrees, np.fromstring(" ".join(targets), np.int32, sep=" "))
        )
    return blocks


def _menus(blocks: list[_Block], size: int) -> list[tuple[NDArray[np.int32], NDArray[np.float32]]]:
    """For each block, which of its links are menu links, and the weight of each."""
    enough = np.maximum(_MENU_PAGES, _MENU_SHARE * np.bincount(np.concatenate([block.hosts for block in blocks])))
    inbound = np.zeros(size, np.int64)
    for block in blocks:
        np.add.at(inbound, block.targets, 1)
    suspects = [inbound[block.targets] >= np.repeat(enough[block.hosts], block.degrees) for block in blocks]
    counted = [np.unique(block.pairs(links), return_counts=True) for block, links in zip(blocks, suspects, strict=True)]
    pairs, inverse = np.unique(np.concatenate([found for found, _ in counted]), return_inverse=True)
    repeats = np.bincount(inverse, np.concatenate([times for _, times in counted]))
    weights = np.where(repeats >= enough[pairs >> 32], _MENU_WORTH / repeats, 1).astype(np.float32)
    return [
        (np.flatnonzero(links).astype(np.int32), weights[np.searchsorted(pairs, block.pairs(links))])
        for block, links in zip(blocks, suspects, strict=True)
    ]
