"""`searchbot import`."""

import os
import re
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from search.admin.opening import open_store
from search.archive.importing import Tally, import_files
from search.archive.inputs import STDIN
from search.archive.rows import Problem
from search.errors import InputError, VerticalError
from search.store.documents import Documents
from search.vertical import load, path_of
from searchbot.console import Name, note, say
from searchbot.embedding import BackgroundEmbedder

_PROGRESS_SECONDS = 5


def command(
    name: Name,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE...", help='JSON, CSV or WARC, gzipped or not. "-" or none reads stdin.'),
    ] = None,
) -> None:
    """Add documents from files, with no network. Bad rows are reported and the good ones kept.

    An object or row needs "url" and "text", and may have "title", "published", "language", "source" and "authors".

    Example: searchbot import news stories.jsonl pages.warc.gz
    """
    try:
        vertical = load(name)
    except VerticalError as error:
        hint = "" if os.path.lexists(path_of(name)) else " (For imports alone, an empty file will do.)"
        raise VerticalError(f"{error}{hint}") from None
    if not files and sys.stdin.isatty():
        raise InputError(f"Name a file to import, as in: searchbot import {name} stories.jsonl")
    for path in files or ():
        if path != STDIN and not path.exists():
            raise InputError(f"{path}: there is no such file. Check its name; nothing was imported.")
    with open_store(vertical, create=True) as db:
        tally = import_files(vertical, db, files or [STDIN], _report, _Progress())
        total = Documents(db).count()
    say(f"Imported {tally.stored:,} document{'' if tally.stored == 1 else 's'}. {vertical.name} now has {total:,}.")
    BackgroundEmbedder(vertical).finish()
    if total < tally.stored:
        note("Some share a URL (what follows a # does not count), or are captures of one page at several URLs.")
    _explain(tally)
    if tally.bad:
        errors = "the error above. Mend it" if tally.bad == 1 else f"the {tally.bad:,} errors above. Mend them"
        note(f"Not all was imported: see {errors} and import the file again.")
        raise typer.Exit(InputError.exit_code)


def _explain(tally: Tally) -> None:
    """Every WARC has records that are no pages, so they are named only if nothing else was found."""
    left_out = tally.left_out if tally.stored else tally.left_out + tally.skipped
    for reason, count in left_out.most_common(10):
        note(f"Left out {count:,}: {reason}")
    if not (tally.stored or tally.bad or left_out):
        note("The input is empty: it holds no rows or records.")
    if names := sorted(name[:40] for name in tally.undeclared):
        example = next((name for name in names if re.fullmatch("[a-z][a-z0-9_]*", name)), "desk")
        line = f'fields = {{ {example} = "keyword" }}'
        note(f"Not kept, because they are not declared: {', '.join(names)}. To keep one, add to the vertical: {line}")
    if tally.cut:
        note(f"Texts that the CSV export had cut short: {tally.cut:,}. An export as JSON Lines keeps them whole.")


def _report(path: Path, problem: Problem) -> None:
    note(": ".join(filter(None, ["stdin" if path == STDIN else str(path), problem.place, f"{problem.message}."])))


class _Progress:
    """A line every few seconds, and none for a short import."""

    def __init__(self) -> None:
        self._started = self._told = time.monotonic()

    def __call__(self, tally: Tally, is_read: bool) -> None:
        now = time.monotonic()
        if now - (self._started if is_read else self._told) >= _PROGRESS_SECONDS:
            self._told = now
            note(f"Stored {tally.stored:,}{'. Waiting for the index…' if is_read else '…'}")
