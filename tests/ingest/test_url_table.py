"""Saving a row writes only what has changed, and the store must end as if all of it had been written."""

import pytest

from search.model import Role, State
from search.store.database import Database
from search.store.tables import Tables
from search.store.urls import Origin, UrlRow

URL = "https://a.example/page"


@pytest.fixture
def store(tmp_path):
    with Database(tmp_path, create=True) as db:
        store = Tables(db)
        with store.transaction():
            row = UrlRow.new(URL, 1.0, Origin.LINK, "a", Role.PAGE)
            row.schedule(5.0)
            store.urls.save(row)
        yield store


def stored(store, columns):
    return tuple(store.db.one(f"SELECT {columns} FROM urls"))


def test_a_value_that_is_changed_and_then_put_back_is_written_both_times(store):
    with store.transaction():
        row = store.urls.find(URL)
        for etag in ("one", None):
            row.etag = etag
            store.urls.save(row)
            assert stored(store, "etag") == (etag,)


def test_a_row_wins_over_a_change_that_the_queue_has_made_since_it_was_read(store):
    with store.transaction():
        row = store.urls.find(URL)
        store.queue.make_ready("a", 10.0)
        assert stored(store, "ready") == (1,)
        store.urls.save(row)
    assert stored(store, "ready") == (0,)


def test_what_a_failed_transaction_had_saved_is_saved_again(store):
    with pytest.raises(KeyError), store.transaction():
        row = store.urls.find(URL)
        row.set_state(State.GONE)
        store.urls.save(row)
        raise KeyError
    with store.transaction():
        store.urls.save(row)
    assert stored(store, "state") == ("gone",)
