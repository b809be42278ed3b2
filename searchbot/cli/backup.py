"""`searchbot backup`."""

from pathlib import Path
from typing import Annotated

import typer

from search.admin.opening import open_store
from search.archive.files import replacing
from search.store import upkeep
from search.store.database import FILE_NAME
from search.vertical import load
from searchbot.console import Name, note


def command(name: Name, file: Annotated[Path, typer.Argument(metavar="FILE", help="The file to write.")]) -> None:
    """Copy all that a vertical has stored into one file. A crawl may be running.

    To restore it, move data/NAME away and copy the file to data/NAME/store.sqlite. The index is then rebuilt.

    Example: searchbot backup news news-backup.sqlite
    """
    vertical = load(name)
    with open_store(vertical) as db, replacing(file, vertical) as draft:
        count = upkeep.copy(db, draft)
    note(f"Wrote {file}: {count:,} searchable, {file.stat().st_size / 1e6:,.1f} MB.")
    note(f"To restore it, move {vertical.data} away and copy the file to {vertical.data / FILE_NAME}.")
