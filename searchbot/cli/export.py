"""`searchbot export`."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from search.admin.opening import open_store
from search.archive.export import Format, export_documents, export_links
from search.archive.files import replacing
from search.errors import InputError, SearchbotError
from search.rank.searcher import Searcher
from search.vertical import Vertical, load
from searchbot.console import Name, note


def command(
    name: Name,
    format: Annotated[
        Format | None, typer.Option(case_sensitive=False, help="By default what FILE ends in, or else jsonl.")
    ] = None,
    query: Annotated[str | None, typer.Option(metavar="Q", help="Only the documents that match this query.")] = None,
    links: Annotated[bool, typer.Option("--links", help="The links between pages, in place of documents.")] = False,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="In place of stdout. .gz compresses.")
    ] = None,
) -> None:
    """Write the searchable documents as JSON Lines, CSV or WARC.

    Example: searchbot export news --query "harbour after:2026-01-01" -o harbour.csv
    """
    output = None if output == Path("-") else output
    file_name = output.name.lower() if output else ""
    format = format or next(
        (each for each in Format if file_name.removesuffix(".gz").endswith(f".{each}")), Format.JSONL
    )
    compress = file_name.endswith(".gz")
    if format is Format.WARC and output is None and sys.stdout.isatty():
        raise InputError("A WARC is not for a terminal. Name a file: -o pages.warc.gz")
    vertical = load(name)
    with open_store(vertical) as db, closing(Searcher(vertical, db)) as searcher:
        documents = None if query is None else searcher.matches(query)
        with _opened(output, vertical) as out:
            if links:
                count = export_links(db, out, format, documents, compress=compress)
            else:
                count = export_documents(vertical, db, out, format, documents, compress=compress)
    if output:
        note(f"Wrote {count:,} {'link' if links else 'document'}{'' if count == 1 else 's'} to {output}, as {format}.")


@contextmanager
def _opened(path: Path | None, vertical: Vertical) -> Iterator[IO[bytes]]:
    try:
        if path is None:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif path.is_char_device() or path.is_fifo():
            with path.open("wb") as out:
                yield out
        else:
            with replacing(path, vertical) as draft, draft.open("wb") as out:
                yield out
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SearchbotError(f"{path or 'The output'}: cannot be written: {error.strerror}.") from None
