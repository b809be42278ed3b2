"""Writing a vertical's documents or links to a stream, one at a time."""

import gzip
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from enum import StrEnum
from typing import IO, Any, cast

from search.archive import lines, rows, spreadsheet, warc
from search.errors import InputError
from search.store.database import Database
from search.store.documents import Documents, StoredDocument
from search.store.provenance import linking_pages, links_from, provenance
from search.vertical import Vertical


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    WARC = "warc"


def export_documents(
    vertical: Vertical,
    db: Database,
    out: IO[bytes],
    format: Format,
    documents: Iterable[StoredDocument] | None = None,
    *,
    compress: bool = False,
) -> int:
    """Write the documents given, or else every searchable one. Returns their number."""
    documents = Documents(db).each() if documents is None else documents
    if format is Format.WARC:
        return _write_warc(vertical, db, out, documents, compress)
    values = (rows.values_of(stored, provenance(db, stored.url_id)) for stored in documents)
    own = {rows.column_of(name): name for name in vertical.fields} if format is Format.CSV else {}
    flat = (row | {column: row["fields"].get(name) for column, name in own.items()} for row in values)
    return _write_rows(out, format, [*rows.COLUMNS, *own], flat, compress)


def export_links(
    db: Database,
    out: IO[bytes],
    format: Format,
    documents: Iterable[StoredDocument] | None = None,
    *,
    compress: bool = False,
) -> int:
    """Write the links on the documents given, or else on every page, hubs included. Returns their number."""
    if format is Format.WARC:
        raise InputError("WARC holds pages and no link graph. Use --links with --format jsonl or csv.")
    pages = linking_pages(db) if documents is None else (stored.url_id for stored in documents)
    columns = ("from", "to", "text")
    edges = (dict(zip(columns, edge, strict=True)) for url_id in pages for edge in links_from(db, url_id))
    return _write_rows(out, format, columns, edges, compress)


def _write_rows(
    out: IO[bytes], format: Format, columns: Sequence[str], table: Iterator[dict[str, Any]], compress: bool
) -> int:
    count = 0
    with cast(IO[bytes], gzip.GzipFile("", "wb", 6, out)) if compress else nullcontext(out) as stream:
        if format is Format.CSV:
            stream.write(spreadsheet.header(columns))
        for row in table:
            stream.write(
                spreadsheet.encode(row[name] for name in columns) if format is Format.CSV else lines.encode(row)
            )
            count += 1
    return count


def _write_warc(
    vertical: Vertical, db: Database, out: IO[bytes], documents: Iterable[StoredDocument], compress: bool
) -> int:
    writer, count = warc.Writer(out, vertical.name, compress=compress), 0
    for stored in documents:
        fields = rows.values_of(stored, provenance(db, stored.url_id))
        if page := Documents(db).page(stored.id):
            writer.write_page(fields, page, stored.ip, vertical.source(stored.source))
        else:
            writer.write_line(fields)
        count += 1
    return count
