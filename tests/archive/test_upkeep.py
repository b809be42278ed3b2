import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from tests.site import article, page


@pytest.fixture
def store(command, jsonl, write_vertical):
    vertical = write_vertical()
    command("import", "test", jsonl(*({"url": f"https://a.example/{n}", "text": f"ferry n{n}"} for n in range(3))))
    return vertical.data / "store.sqlite"


def change(store, sql):
    with closing(sqlite3.connect(store)) as connection, connection:
        connection.execute(sql)


def test_check_finds_a_lost_index_and_its_advice_mends_it(command, store):
    assert "agrees" in command("check", "test").stdout
    for folder in filter(lambda path: path.is_dir(), store.parent.iterdir()):
        shutil.rmtree(folder)
    assert "searchbot reindex test" in command("check", "test", code=1).stdout
    command("reindex", "test")
    command("check", "test")


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM contents WHERE document_id = 2",
        "UPDATE contents SET content = substr(content, 1, 20) WHERE document_id = 2",
        "UPDATE versions SET text = x'0102' WHERE document_id = 2",
    ],
)
def test_check_names_a_damaged_document(command, store, damage):
    change(store, damage)
    report = command("check", "test", code=1).stdout
    assert "https://a.example/1" in report
    assert "backup" in report


def test_check_finds_a_damaged_file(command, store):
    with store.open("r+b") as file:
        file.seek(-8192, 2)
        file.write(b"\xff" * 8192)
    assert "The store is damaged" in command("check", "test", code=1).stdout


def test_a_backup_restored_under_a_newer_index_gives_its_own_documents(command, store, jsonl, find, home):
    command("backup", "test", "backup.sqlite")
    command("import", "test", jsonl({"url": "https://a.example/later", "text": "tram"}))
    shutil.copy(home / "backup.sqlite", store)
    command("import", "test", jsonl({"url": "https://a.example/other", "text": "bus"}))
    assert (find("tram"), find("bus"), len(find("ferry"))) == ([], ["https://a.example/other"], 3)
    with closing(sqlite3.connect(store)) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_a_backup_taken_during_a_crawl_is_sound_and_the_crawl_resumes_from_it(
    command, site, write_vertical, start, crawl, find, home
):
    reached, carry_on = threading.Event(), threading.Event()

    def held_back(_):
        reached.set()
        carry_on.wait(60)
        return article("Ferry last")

    # A page is fetched only once the one that links to it is stored, so the backup holds the first three.
    site["/"] = page("Ferry home", "Start here", links=["/1"])
    site["/1"], site["/2"] = article("Ferry one", links=["/2"]), article("Ferry two", links=["/3"])
    site["/3"] = held_back
    data = write_vertical(sources={"site": {"start": site.url("/")}}).data
    running = start("crawl", "test")
    assert reached.wait(120)
    command("backup", "test", "backup.sqlite")
    carry_on.set()
    running.communicate(timeout=120)

    shutil.rmtree(data)
    data.mkdir()
    shutil.copy(home / "backup.sqlite", data / "store.sqlite")
    command("reindex", "test")
    assert "documents: 3" in command("check", "test").stdout
    crawl()
    assert len(find("ferry")) == 4
