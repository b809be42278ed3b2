"""`searchbot check`."""

import time

import typer

from search.admin.check import Damaged, find_and_queue
from search.admin.opening import open_store
from search.index.indexer import compare
from search.store import upkeep
from search.store.documents import Documents
from search.vertical import load
from searchbot.console import Name, say


def command(name: Name) -> None:
    """Check the store, compare the index with it, and say how to mend what is wrong.

    A damaged document is queued, so that the next crawl fetches it again. Nothing else is changed.

    Example: searchbot check news
    """
    vertical = load(name)
    with open_store(vertical) as db:
        if faults := upkeep.faults(db):
            restore = f"move {vertical.data} away and copy a backup to {db.path}"
            _fail("The store is damaged:", faults, f"{restore}. With no backup, move it away and crawl again.")
        if damaged := find_and_queue(vertical, db, time.time()):
            _fail_with_damaged(name, damaged)
        if differences := compare(vertical, db):
            heading = (
                "The store is sound, but the index differs from it (during a crawl, it is always a little behind):"
            )
            _fail(heading, differences, f"run: searchbot reindex {name}")
        if vertical.semantic:
            from search.semantic import report

            if differences := report.differences(vertical, db):
                _fail("The store is sound, but the vectors are not:", differences, f"run: searchbot reindex {name}")
            say(f"Vectors: {report.described(report.vector_status(vertical, db))}")
        say(f"The store is sound, and the index agrees with it. Searchable documents: {Documents(db).count():,}.")


def _fail_with_damaged(name: str, damaged: list[Damaged]) -> None:
    lines = [f"{each.url} ({'queued to be' if each.is_queued else 'cannot be'} fetched again)" for each in damaged]
    remedies = [f"run: searchbot crawl {name}"] if any(each.is_queued for each in damaged) else []
    if not all(each.is_queued for each in damaged):
        remedies.append("import again what cannot be fetched, restore a backup, or erase it with: searchbot remove")
    _fail(
        f"The store is damaged. Documents that fail their checksum: {len(damaged):,}", lines, "\nThen ".join(remedies)
    )


def _fail(heading: str, findings: list[str], remedy: str) -> None:
    say(heading)
    for finding in findings:
        say(f"  {finding}")
    say(f"To mend it, {remedy}")
    raise typer.Exit(1)
