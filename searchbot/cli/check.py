"""`searchbot check`."""

import typer

from search.index.indexer import compare
from search.store import upkeep
from search.store.database import Database
from search.store.documents import Documents
from search.vertical import load
from searchbot.console import Name, say


def command(name: Name) -> None:
    """Check the store, compare the index with it, and say how to mend what is wrong. It changes nothing.

    Example: searchbot check news
    """
    vertical = load(name)
    with Database(vertical.data) as db:
        if faults := upkeep.faults(db):
            restore = f"move {vertical.data} away and copy a backup to {db.path}"
            _fail("The store is damaged:", faults, f"{restore}. With no backup, move it away and crawl again.")
        if differences := compare(vertical, db):
            heading = (
                "The store is sound, but the index differs from it (during a crawl, it is always a little behind):"
            )
            _fail(heading, differences, f"run: searchbot reindex {name}")
        say(f"The store is sound, and the index agrees with it. Searchable documents: {Documents(db).count():,}.")


def _fail(heading: str, findings: list[str], remedy: str) -> None:
    say(heading)
    for finding in findings:
        say(f"  {finding}")
    say(f"To mend it, {remedy}")
    raise typer.Exit(1)
