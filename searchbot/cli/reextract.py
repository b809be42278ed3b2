"""searchbot reextract"""

import time
from typing import Annotated

import typer

from search.admin.reextract import reread
from search.index.indexer import catch_up
from search.store.database import Database
from searchbot.console import note, say
from searchbot.target import Target

_REPORT_EVERY = 500


def command(name: Annotated[str, typer.Argument(metavar="NAME[.SOURCE]")]) -> None:
    """Extract the stored pages again, with no fetch: a better `select` mends the past.

    Example: searchbot reextract news.newsatonce
    """
    target = Target.named(name)
    read = changed = 0
    with Database(target.vertical.data) as db:
        for read, has_changed in enumerate(reread(target.vertical, db, target.source, time.time()), 1):
            changed += has_changed
            if read % _REPORT_EVERY == 0:
                note(f"{read:,} read")
        catch_up(target.vertical, db)
    say(f"Documents read again: {read:,}. Changed: {changed:,}.")
