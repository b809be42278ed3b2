"""Several writers on one store."""

import threading
import time

from filelock import FileLock, Timeout

from search import locked_files
from search.store import database
from search.store.database import Database


def is_held(path):
    try:
        with FileLock(path, blocking=False):
            return False
    except Timeout:
        return True


def test_a_waiting_writer_comes_before_the_next_transaction_of_a_busy_one(tmp_path):
    order = []

    def write_once():
        with other.transaction():
            order.append("waiting")

    with Database(tmp_path, create=True) as busy, Database(tmp_path) as other:
        waiting = threading.Thread(target=write_once)
        with busy.transaction():
            waiting.start()
            assert any(time.sleep(0.01) or is_held(tmp_path / "next.lock") for _ in range(3000))
        with busy.transaction():
            order.append("busy")
        waiting.join(30)
    assert order == ["waiting", "busy"]


def test_a_suspended_writer_is_waited_for_only_once(tmp_path, monkeypatch):
    waits, locked = [], locked_files.locked
    monkeypatch.setattr(database, "_TURN_SECONDS", 0.05)
    with Database(tmp_path, create=True) as db:
        suspended = FileLock(tmp_path / "next.lock")
        suspended.acquire()
        monkeypatch.setattr(locked_files, "locked", lambda path, wait: waits.append(wait) or locked(path, wait))
        for number in range(4):
            if number == 2:
                suspended.release()
            with db.transaction():
                db.set_setting("number", number)
        assert db.setting("number") == 3
    assert waits == [0.05, 0, 0, 0.05]
