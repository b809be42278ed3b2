"""Whether an index is the one for this vertical and store, and where the two differ."""

import json

from search import analysis
from search.index.backends import open_engine
from search.index.clauses import ALL
from search.index.engine import IndexState, UnusableIndexError
from search.store import catalog
from search.store.database import Database
from search.vertical import Vertical

FORMAT = "2"  # Raise it with any change to the schema, the entries or an engine's files.

_OTHER_PURPOSE = {
    "format": "The index was made by another version of Searchbot.",
    "analyser": "The index was made with another version of the analyser.",
    "languages": "The index was made for other languages than the vertical now names.",
    "fields": "The index was made for other fields than the vertical now declares.",
    "store": "The index belongs to another store.",
}


def purpose(vertical: Vertical, db: Database | None) -> dict[str, str]:
    return {
        "format": FORMAT,
        "analyser": analysis.VERSION,
        "languages": " ".join(sorted(vertical.languages)),
        "fields": json.dumps(vertical.fields, sort_keys=True),
        **({"store": catalog.identity(db)} if db else {}),
    }


def valid(state: IndexState, vertical: Vertical, db: Database | None) -> IndexState:
    """Raises UnusableIndexError unless the index can serve. A machine that only searches a cluster has no store."""
    for name, value in purpose(vertical, db).items():
        if state.made_for.get(name) != value:
            raise UnusableIndexError(_OTHER_PURPOSE[name])
    if db and _is_ahead(state, db):
        raise UnusableIndexError("The index is ahead of the store, as after a backup has been put back.")
    return state


def differences(vertical: Vertical, db: Database, *, running: bool) -> list[str]:
    engine, newest = open_engine(vertical, db), catalog.newest_change(db)
    try:
        engine.verify()
        snapshot = engine.snapshot()
        state, rows = valid(snapshot.state, vertical, db), snapshot.scan(ALL, ["id", "change"])
    except UnusableIndexError as error:
        return [str(error)] if newest and not running else []
    stored = catalog.searchable(db)
    indexed = dict(zip(rows["id"].tolist(), rows["change"].tolist(), strict=True))
    coming = {change.document_id for change in catalog.changes(db, state.checkpoint, newest)} if running else set()
    found = {
        "stored but missing from the index": stored.keys() - indexed.keys(),
        "out of date in the index": {each for each in indexed.keys() & stored.keys() if indexed[each] != stored[each]},
        "in the index but no longer searchable in the store": indexed.keys() - stored.keys(),
    }
    counts = {how: len(ids - coming) for how, ids in found.items()}
    return [f"{n:,} {'document is' if n == 1 else 'documents are'} {how}." for how, n in counts.items() if n]


def _is_ahead(state: IndexState, db: Database) -> bool:
    """A restored store may since have passed the checkpoint by another road, on which the last document differs."""
    if state.checkpoint > catalog.newest_change(db):
        return True
    if state.last_document is None:
        return False
    document_id, change, digest = state.last_document
    stored = catalog.change_of(db, document_id)
    return stored is not None and stored[0] <= state.checkpoint and stored != (change, digest)
