"""Whether an index is the one for this vertical and store, and where the two differ."""

from search import analysis
from search.index.engine import UnusableIndexError, open_engine
from search.index.entries import text_key
from search.index.table import DocumentTable
from search.store import catalog
from search.store.database import Database
from search.vertical import Vertical

FORMAT = "1"  # Raise it with any change to the entries, the table or an engine's files.

_OTHER_PURPOSE = {
    "format": "The index was made by another version of Searchbot.",
    "analyser": "The index was made with another version of the analyser.",
    "languages": "The index was made for other languages than the vertical now names.",
    "store": "The index belongs to another store.",
}


def purpose(vertical: Vertical, db: Database) -> dict[str, str]:
    languages = " ".join(sorted(vertical.languages))
    return {"format": FORMAT, "analyser": analysis.VERSION, "languages": languages, "store": catalog.identity(db)}


def valid_table(state: bytes, vertical: Vertical, db: Database) -> DocumentTable:
    made_for = DocumentTable.purpose_of(state)
    for name, value in purpose(vertical, db).items():
        if made_for.get(name) != value:
            raise UnusableIndexError(_OTHER_PURPOSE[name])
    table = DocumentTable.from_bytes(state)
    if _is_ahead(table, db):
        raise UnusableIndexError("The index is ahead of the store, as after a backup has been put back.")
    return table


def differences(vertical: Vertical, db: Database, *, running: bool) -> list[str]:
    engine, newest = open_engine(vertical), catalog.newest_change(db)
    try:
        engine.verify()
        snapshot = engine.snapshot()
        table, keys = valid_table(snapshot.state, vertical, db), set(snapshot.keys().tolist())
    except UnusableIndexError as error:
        return [str(error)] if newest and not running else []
    stored = catalog.searchable(db)
    indexed = dict(zip(table["id"].tolist(), table["change"].tolist(), strict=True))
    present = {each for each in indexed if text_key(each) in keys}
    coming = {change.document_id for change in catalog.changes(db, table.checkpoint, newest)} if running else set()
    found = {
        "stored but missing from the index": stored.keys() - present,
        "out of date in the index": {each for each in present & stored.keys() if indexed[each] != stored[each]},
        "in the index but no longer searchable in the store": indexed.keys() - stored.keys(),
    }
    counts = {how: len(ids - coming) for how, ids in found.items()}
    return [f"{n:,} {'document is' if n == 1 else 'documents are'} {how}." for how, n in counts.items() if n]


def _is_ahead(table: DocumentTable, db: Database) -> bool:
    """A restored store may since have passed the checkpoint by another road, on which the last document differs."""
    if table.checkpoint > catalog.newest_change(db):
        return True
    if table.last_document is None:
        return False
    document_id, change, digest = table.last_document
    stored = catalog.change_of(db, document_id)
    return stored is not None and stored[0] <= table.checkpoint and stored != (change, digest)
