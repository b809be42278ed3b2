"""What any release stored opens, whole, in this one."""

import gzip
import json
import shutil

import pytest

from search.store.database import FORMAT_VERSION, Database
from tests.fixtures.stores import FOLDER, holdings


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def held(request, home):
    """Puts the store of each format in place, with no index, and gives what it held when it was made."""
    kept = FOLDER / f"format-{request.param}"
    shutil.copy(kept / "kept.toml", home / "verticals")
    (home / "data" / "kept").mkdir(parents=True)
    (home / "data" / "kept" / "store.sqlite").write_bytes(gzip.decompress((kept / "store.sqlite.gz").read_bytes()))
    return json.loads((kept / "holdings.json").read_text(encoding="utf-8"))


def within(now, then):
    """`now` without the fields that have been added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: within(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(within, now, then))
    return now


def test_an_old_store_opens_whole(held, searchbot):
    assert within(holdings(held["states"]), held) == held
    searchbot("check", "kept")


def test_an_old_store_ends_with_the_schema_of_a_new_one(held, home):
    def schema(db):
        return {name: [tuple(row) for row in db.execute(f"PRAGMA table_info({name})")] for name in db.column(names)}

    names = "SELECT name FROM sqlite_schema"
    with Database(home / "data" / "kept") as old, Database(home / "data" / "new", create=True) as new:
        assert schema(old) == schema(new)
