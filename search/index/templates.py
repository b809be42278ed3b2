"""Finding the lines that a host repeats around its pages, and marking them in the stored documents.

A sample of the host's pages is compared, and so is one of each large upper folder, which may have a template of its
own. A sample is chosen by a hash of the URL, so the order of the crawl does not matter. Only a page's margins are ever
marked (search.extract.template), and the marks go again if the sample stops repeating them.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

from search.document import Span, blanked
from search.store import catalog
from search.store.database import Database
from search.store.margins import FolderMargins, Margins, StoredPage

_SAMPLE = 16
_SHARE = 0.75  # Of the sample, that must have a line.
_FEWEST_ON_A_HOST = 3
_FEWEST_IN_A_FOLDER = 8  # The few pages of a small folder may well share text of their own.
_FOLDER_LEVELS = 2
_BATCH = 20_000
_WRITTEN_AT_ONCE = 50
_CHECKPOINT = "templates"


def update(db: Database, *, renumber: bool = True) -> None:
    """Deal with the pages that have changed. Those whose marks change get a change number, if `renumber` is set."""
    if db.read_only:
        return
    store, done, goal = Margins(db), int(db.setting(_CHECKPOINT) or 0), catalog.newest_change(db)
    while changed := store.changed(done, goal, _BATCH):
        folders = _resampled(store, changed)
        ids = {document_id for _, document_id, _ in changed}
        for prefix, folder in folders.items():
            ids.update(store.under(prefix) if folder.lines != store.folder(prefix).lines else ())
        marked = _mark(db, sorted(ids), folders, renumber=renumber)
        done = changed[-1][0]
        # The folders are saved last, so that a run which is cut short is repeated in full.
        with db.transaction():
            for prefix, folder in folders.items():
                store.save_folder(prefix, folder)
            is_up_to_date = len(changed) < _BATCH and catalog.newest_change(db) == goal + marked
            db.set_setting(_CHECKPOINT, goal + marked if is_up_to_date else done)


def repeated_spans(page: StoredPage, lines: frozenset[int]) -> list[Span]:
    """The repeated lines of each margin that is mostly repeated. So a heading over the page's own words stays."""
    spans = []
    for margin in page.margins:
        found = [span for span, key in _lines(page.text, margin) if key in lines]
        if 2 * sum(end - start for start, end in found) >= margin[1] - margin[0]:
            spans += found
    return spans if spans and blanked(page.text, [*spans, *page.template]).strip() else []


def _resampled(store: Margins, changed: list[tuple[int, int, str]]) -> dict[str, FolderMargins]:
    """The folders whose sample has a new or a changed page."""
    arrivals: dict[str, set[tuple[int, int]]] = defaultdict(set)
    for _, document_id, url in changed:
        for prefix in _prefixes(url):
            arrivals[prefix].add((zlib.crc32(url.encode()), document_id))
    folders = {}
    for prefix, arrived in arrivals.items():
        ids = {document_id for _, document_id in arrived}
        sample = sorted([*arrived, *(each for each in store.folder(prefix).sample if each[1] not in ids)])[:_SAMPLE]
        if not arrived.isdisjoint(sample):
            folders[prefix] = _compared(store, prefix, sample)
    return folders


def _compared(store: Margins, prefix: str, sample: list[tuple[int, int]]) -> FolderMargins:
    fewest = _FEWEST_ON_A_HOST if prefix.count("/") == 3 else _FEWEST_IN_A_FOLDER
    if len(sample) < fewest:
        return FolderMargins(sample, frozenset())
    pages = {each: page for each in sample if (page := store.page(each[1])) and page.url.startswith(prefix)}
    counts: Counter[int] = Counter()
    for page in pages.values():
        counts.update({key for margin in page.margins for _, key in _lines(page.text, margin)})
    needed = max(fewest, _SHARE * len(pages))
    return FolderMargins(list(pages), frozenset(key for key, count in counts.items() if count >= needed))


def _mark(db: Database, ids: list[int], folders: dict[str, FolderMargins], *, renumber: bool) -> int:
    """Gives the number of change numbers that it has taken."""
    store, taken = Margins(db), 0

    @cache
    def lines_under(prefix: str) -> frozenset[int]:
        return (folders.get(prefix) or store.folder(prefix)).lines

    for start in range(0, len(ids), _WRITTEN_AT_ONCE):
        changes = []
        for page in filter(None, map(store.page, ids[start : start + _WRITTEN_AT_ONCE])):
            spans = repeated_spans(page, frozenset().union(*map(lines_under, _prefixes(page.url))))
            if spans != page.repeated:
                changes.append((page, spans))
        if changes:
            with db.transaction():
                newest = catalog.newest_change(db)
                for page, spans in changes:
                    store.set_repeated(page, spans, renumber=renumber)
                taken += catalog.newest_change(db) - newest
    return taken


def _prefixes(url: str) -> list[str]:
    """https://example.org/, https://example.org/docs/ and so on."""
    parts = url.partition("?")[0].split("/")[:-1]
    return ["/".join(parts[:count]) + "/" for count in range(3, min(len(parts), 3 + _FOLDER_LEVELS) + 1)]


def _lines(text: str, margin: Span) -> Iterator[tuple[Span, int]]:
    start = margin[0]
    for line in text[start : margin[1]].split("\n"):
        yield (start, start + len(line)), zlib.crc32(line.encode(errors="replace"))
        start += len(line) + 1
