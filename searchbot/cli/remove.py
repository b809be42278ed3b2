"""searchbot remove"""

import sys
import time
from typing import Annotated

import typer

from search.admin import remove
from search.admin.opening import open_store
from search.errors import InputError
from search.store import removals
from search.vertical import load
from searchbot.console import Name, note, printable, say
from searchbot.embedding import BackgroundEmbedder

_MANY = 10
_NO_MATCH = 'A pattern must match the whole URL. For all of a folder, end it with *, as in "*/drafts/*".'


def command(
    name: Name,
    pattern: Annotated[str | None, typer.Argument(metavar="PATTERN", help="A URL, a host or a URL pattern.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would be removed.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before removing many.")] = False,
    lift: Annotated[bool, typer.Option("--lift", help="Let the pattern's URLs in again.")] = False,
    show: Annotated[bool, typer.Option("--list", help="List the removed patterns.")] = False,
) -> None:
    """Take pages out of the results and the archive, and keep them out.

    Example: searchbot remove docs "*/drafts/*" --dry-run
    """
    vertical = load(name)
    with open_store(vertical, create=bool(pattern) and not (dry_run or lift or show)) as db:
        if show:
            for text in removals.patterns(db):
                say(text)
        elif pattern is None or (lift and dry_run):
            raise InputError("Give a PATTERN with at most one of --dry-run and --lift, or give --list.")
        elif lift:
            remove.lift(vertical, db, pattern, time.time())
            say(f'Lifted "{pattern}". The next crawl fetches its pages again; imported ones need a new import.')
        elif dry_run:
            found = remove.matching(db, pattern)
            for url in found:
                say(url)
            note(f"Documents that would be removed: {len(found):,}.")
            if not found:
                note(_NO_MATCH)
        else:
            if not yes and sys.stdin.isatty() and (count := len(remove.matching(db, pattern))) >= _MANY:
                typer.confirm(printable(f"Erase {count:,} documents and all their versions?"), abort=True, err=True)
            erased = remove.remove(vertical, db, pattern, time.time())
            say(f'Documents removed: {erased:,}. URLs that match "{pattern}" stay out until you run this with --lift.')
            if not erased:
                note(_NO_MATCH)
            BackgroundEmbedder(vertical).finish()
