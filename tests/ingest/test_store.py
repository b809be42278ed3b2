import sqlite3

import pytest

import search
from search.store.database import FORMAT_VERSION, Database
from search.store.documents import Documents
from tests.site import article


def test_a_store_from_a_newer_version_is_refused_untouched(site, quick_crawl, home, searchbot):
    site["/"] = article("Harbour reopens")
    quick_crawl()
    path = home / "data" / "test" / "store.sqlite"
    connection = sqlite3.connect(path)
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    connection.close()
    before = path.read_bytes()
    assert "Upgrade Searchbot" in searchbot("crawl", "test", code=1).stderr
    assert path.read_bytes() == before


def test_a_reader_that_may_not_write_sees_later_crawls(site, quick_crawl, home, monkeypatch):
    site["/"], site["/a"] = article("Harbour reopens"), article("Library closes")
    quick_crawl()
    with monkeypatch.context() as patch:
        patch.setattr("os.access", lambda *_: False)  # Permissions would not hold for root.
        reader = Database(home / "data" / "test")
    with reader:
        assert Documents(reader).count() == 1
        site["/"] = article("Harbour reopens", links=["/a"])
        quick_crawl()
        assert Documents(reader).count() == 2


def test_the_store_records_each_page(site, crawl):
    site["/"] = article("Harbour reopens", head='<meta name="generator" content="Quill">')
    crawl()
    with search.open("test") as vertical:
        record, copy = vertical.document(site.url("/")), vertical.stored_copy(site.url("/"))
    assert (record.type, record.status, record.ip, record.length) == ("html", 200, "127.0.0.1", len(copy.body))
    assert (record.title, record.meta["generator"]) == ("Harbour reopens", "Quill")
    assert record.first_seen == record.fetched == record.changed
    assert copy.body.decode() == site.pages["/"]


def test_an_open_vertical_says_how_to_crawl_and_then_sees_the_crawl(site, write_vertical, quick_crawl):
    site["/"] = article("Harbour reopens")
    write_vertical(sources={"site": {"start": site.url("/")}})
    with search.open("test") as vertical:
        with pytest.raises(search.NotCrawledError, match="searchbot crawl test"):
            vertical.search("harbour")
        quick_crawl()
        assert vertical.search("harbour").total == 1


@pytest.mark.parametrize("path", ["data", "data/test/store.sqlite"])
def test_a_data_folder_that_cannot_be_used_gets_one_line(home, write_vertical, searchbot, path):
    write_vertical()
    (home / path).parent.mkdir(parents=True, exist_ok=True)
    (home / path).write_text("This is a text file, and neither a folder nor a store.", encoding="utf-8")
    [line] = searchbot("search", "test", "harbour", code=1).stderr.splitlines()
    assert str(home / "data" / "test") in line
