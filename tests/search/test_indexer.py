import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import closing

import pytest

from search import analysis
from search import vertical as verticals
from search.errors import SearchbotError, StoreError
from search.index import indexer, locks
from search.index.background import BackgroundIndexer
from search.index.indexer import compare, rebuild
from search.rank.searcher import Searcher
from search.store.database import Database
from tests.site import prose

KEEP_INDEXING = """
import sys
from search import vertical
from search.index import indexer
from search.store.database import Database

indexer._BATCH_DOCUMENTS = 3
settings = vertical.load(sys.argv[1])
db = Database(settings.data)
indexer.open_engine(settings)
print(flush=True)
indexer.catch_up(settings, db)
"""


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def index_files(shelf):
    return [path for path in (shelf.vertical.data / "index").rglob("*") if path.is_file() and path.stat().st_size]


def overwrite_middle(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(b"\xa5" * 40)


def swap(path, content):
    """As a new file. Tantivy maps its files and reads them from a thread, so cutting an open one short is SIGBUS."""
    path.unlink()
    path.write_bytes(content)


def largest(shelf):
    return max((path for path in index_files(shelf) if path.suffix in (".seg", ".term")), key=os.path.getsize)


DAMAGE = {
    "no folder": lambda shelf: shutil.rmtree(shelf.vertical.data / "index"),
    "all emptied": lambda shelf: [swap(path, b"") for path in index_files(shelf)],
    "all garbage": lambda shelf: [swap(path, b"garbage" * 50) for path in index_files(shelf)],
    "one missing": lambda shelf: largest(shelf).unlink(),
    "one cut short": lambda shelf: swap(largest(shelf), largest(shelf).read_bytes()[:100]),
    "one altered": lambda shelf: overwrite_middle(largest(shelf)),
    "state altered": lambda shelf: overwrite_middle(shelf.vertical.data / "index" / "published"),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("met_by", ["a search", "the indexer"])
def test_a_damaged_index_is_reported_and_rebuilt(shelf, damage, met_by):
    shelf.fill(a=f"harbour {prose(1)}", b=f"harbour {prose(2)}")
    assert shelf.found("harbour") == {"a", "b"}
    DAMAGE[damage](shelf)
    assert "index" in compare(shelf.vertical, shelf.db)[0]
    if met_by == "the indexer":
        shelf.index()
        assert compare(shelf.vertical, shelf.db) == []
    assert shelf.found("harbour") == {"a", "b"}
    assert compare(shelf.vertical, shelf.db) == []


def test_an_index_of_another_analyser_is_rebuilt(shelf, monkeypatch):
    shelf.fill(a="harbour")
    monkeypatch.setattr(analysis, "VERSION", "next")
    assert "analyser" in compare(shelf.vertical, shelf.db)[0]
    assert shelf.found("harbour") == {"a"}
    assert compare(shelf.vertical, shelf.db) == []


def test_a_search_that_must_rebuild_the_index_says_so(shelf, monkeypatch, caplog):
    monkeypatch.setattr("search.rank.reopening._WORTH_ANNOUNCING", 1)
    shelf.store("a", "harbour")
    assert shelf.found("harbour") == shelf.found("harbours") == {"a"}
    assert caplog.messages == ["The index is missing. Rebuilding it from the 1 stored documents of shelf."]


def test_another_stores_index_is_rebuilt(shelf, make_shelf, engine):
    other = make_shelf(engine)
    other.fill(a="ferry")
    shelf.store("b", "harbour")
    shutil.copytree(other.vertical.data / "index", shelf.vertical.data / "index")
    assert (shelf.found("harbour"), shelf.found("ferry")) == ({"b"}, set())


@pytest.mark.parametrize("later_pages", [0, 5])
def test_an_index_ahead_of_a_restored_store_is_rebuilt(shelf, tmp_path, later_pages):
    shelf.fill(a="harbour")
    shelf.db.close()
    shutil.copy(shelf.db.path, tmp_path / "backup")
    shelf.fill(b="ferry")
    shelf.db.close()
    shutil.copy(tmp_path / "backup", shelf.db.path)
    for number in range(later_pages):
        shelf.store(str(number), f"island {prose(number)}")
    assert (shelf.search("ferry").total, shelf.search("island").total) == (0, later_pages)


def test_changing_the_engine_rebuilds_from_the_store(shelf, engine):
    shelf.fill(a="harbour")
    other = "tantivy" if engine == "whoosh" else "whoosh"
    shelf.path.write_text(f'engine = "{other}"', encoding="utf-8")
    with closing(Searcher(verticals.load(shelf.path), shelf.db)) as searcher:
        assert searcher.search("harbour").total == 1
    assert [path.name.partition("-")[0] for path in (shelf.vertical.data / "index").glob("*-*")] == [other]


def test_a_missing_extra_gives_the_install_command(make_shelf, monkeypatch):
    vertical = make_shelf("tantivy").vertical
    monkeypatch.delitem(sys.modules, "search.index.engines.tantivy.engine")
    monkeypatch.setitem(sys.modules, "tantivy", None)
    with pytest.raises(SearchbotError, match=r"pip install .*\[tantivy\]"):
        BackgroundIndexer(vertical).start()


def test_compare_says_what_the_index_lacks(shelf):
    shelf.fill(edited="one", hidden="two", deleted="three")
    shelf.store("edited", "four")
    shelf.store("new", "five")
    shelf.hide("hidden")
    shelf.delete("deleted")
    assert compare(shelf.vertical, shelf.db) == [
        "1 document is stored but missing from the index.",
        "1 document is out of date in the index.",
        "2 documents are in the index but no longer searchable in the store.",
    ]
    assert rebuild(shelf.vertical, shelf.db) == 2
    assert compare(shelf.vertical, shelf.db) == []


def test_searches_use_the_old_index_until_a_rebuild_is_complete(shelf, monkeypatch):
    shelf.fill(a="harbour one", b="harbour two", c="harbour three")
    monkeypatch.setattr(indexer, "_BATCH_DOCUMENTS", 1)
    totals, changes = [], indexer.catalog.changes
    monkeypatch.setattr(indexer.catalog, "changes", lambda *a: totals.append(len(shelf.found("*"))) or changes(*a))
    rebuild(shelf.vertical, shelf.db)
    assert len(totals) >= 3 and set(totals) == {3}


def test_an_indexer_killed_at_any_moment_loses_and_doubles_nothing(shelf):
    shelf.index()
    with shelf.db.transaction():
        for number in range(120):
            shelf.store(str(number), f"harbour {prose(number, 30)}")
    rng = random.Random(1)
    for _ in range(3):
        with subprocess.Popen([sys.executable, "-c", KEEP_INDEXING, shelf.path], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            time.sleep(rng.uniform(0.02, 0.2))
            process.kill()
        results = shelf.search("harbour", limit=1000)
        assert len(results.hits) == results.total
    shelf.index()
    assert compare(shelf.vertical, shelf.db) == []
    assert shelf.search("harbour").total == len(set(shelf.ranked("harbour"))) == 120


def test_a_full_disk_is_reported_and_the_index_stays_usable(shelf):
    resource = pytest.importorskip("resource")
    shelf.fill(a="harbour")
    shelf.store("b", f"harbour {prose(1, 5000)}")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(StoreError, match="disk is full"):
            shelf.index()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert shelf.found("harbour") == {"a"}
    shelf.index()
    assert shelf.found("harbour") == {"a", "b"}


@pytest.mark.parametrize("indexed", [True, False])
def test_a_read_only_data_folder_is_searched_and_left_as_it_is(shelf, monkeypatch, indexed):
    shelf.store("a", "harbour")
    if indexed:
        shelf.index()
    shelf.close()
    before = set(shelf.vertical.data.rglob("*"))
    monkeypatch.setattr(os, "access", lambda *_: False)  # File modes do not bind root, as whom CI runs.
    with Database(shelf.vertical.data) as db, closing(Searcher(shelf.vertical, db)) as searcher:
        assert [stored.document.text for stored in searcher.matches("harbour")] == ["harbour"]
        assert (compare(shelf.vertical, db) == []) == indexed
    assert set(shelf.vertical.data.rglob("*")) == before


def test_two_background_indexers_keep_a_vertical_searchable_while_it_is_filled(shelf):
    first, second = BackgroundIndexer(shelf.vertical), BackgroundIndexer(shelf.vertical)
    try:
        first.start()
        second.start()
        shelf.store("a", "harbour one")
        until(first.hurry)
        assert shelf.found("harbour") == {"a"}
        shelf.store("b", "harbour two")
        assert compare(shelf.vertical, shelf.db) == []  # Lagging a moment behind a crawl is no fault.
        until(lambda: shelf.found("harbour") == {"a", "b"})
        first.finish()
        shelf.store("c", "harbour three")
        shelf.link("a", {"c": "timetable"})
        second.finish()
        assert shelf.found("harbour timetable") == {"c"}
    finally:
        first.abort()
        second.abort()


def test_a_crawl_whose_indexer_was_killed_still_ends_searchable(make_shelf):
    shelf = make_shelf("whoosh")
    background = BackgroundIndexer(shelf.vertical)
    background.start()
    background._process.kill()
    shelf.store("a", "harbour")
    background.finish()
    assert compare(shelf.vertical, shelf.db) == []


def test_an_indexer_that_dies_during_a_crawl_is_started_again_and_reported(make_shelf):
    shelf = make_shelf("whoosh")
    shelf.index()
    background = BackgroundIndexer(shelf.vertical)
    background.start()
    try:
        background._process.kill()
        background._process.join()
        assert background.keep_running() == ["The indexer stopped, and is started again. Its exit code was -9."]
        shelf.store("a", "harbour")
        until(background.hurry)
        assert shelf.found("harbour") == {"a"} and background.keep_running() == []
    finally:
        background.abort()


def test_a_search_neither_writes_to_the_index_nor_waits_for_its_writer(shelf):
    shelf.fill(a="harbour")
    shelf.store("b", "harbour too")
    before = {path: path.stat().st_mtime_ns for path in index_files(shelf)}
    with locks.writing(shelf.vertical), Database(shelf.vertical.data) as writer, writer.transaction():
        assert shelf.ranked("harbour") == ["a"]
    assert {path: path.stat().st_mtime_ns for path in index_files(shelf)} == before


def test_whooshs_own_searcher_finds_a_page_and_its_url(make_shelf):
    shelf = make_shelf("whoosh")
    for number in range(12):  # Enough commits for a merge.
        shelf.add(str(number), f"ferry {'harbour ' * number} {prose(number, 20)}")
    shelf.delete("5")
    shelf.index()
    from whoosh import index
    from whoosh.query import And, Term

    (folder,) = (shelf.vertical.data / "index").glob("whoosh-*")
    with index.open_dir(str(folder)).searcher() as searcher:
        hits = searcher.search(Term("body", "harbour"), limit=3)
        assert (len(hits), [hit["url"] for hit in hits]) == (10, [f"https://site.example/{n}" for n in (11, 10, 9)])
        assert len(searcher.search(And([Term("body", "harbour"), Term("body", "ferri")]))) == 10


def test_what_is_analysed_ahead_gets_its_later_edits_and_links(shelf):
    shelf.add("first", "A pier.")
    following = indexer.Indexer(shelf.vertical, shelf.db)
    checkpoint = following.update(links=False)
    shelf.store("edited", "The harbour is closed.")
    shelf.store("linked", "The ferry leaves at noon.")
    assert following.prepare(checkpoint, 10) == shelf.stored("linked").change
    assert shelf.found("ferry") == set()

    shelf.store("edited", "The harbour is open.")
    for anchor in ("timetable", "departures"):
        shelf.link("hub", {"linked": anchor})
        following.update(links=True)
        assert shelf.found(f"{anchor} ferry") == {"linked"}
    assert shelf.found("open") == {"edited"}
    assert shelf.found("closed OR timetable") == set()


def test_a_small_index_whose_links_have_all_changed_is_made_anew(shelf, monkeypatch):
    monkeypatch.setattr(indexer, "_SMALL_INDEX", range(2, 10))
    shelf.fill(pier="A pier.", ferry="A ferry.")
    shelf.store("quay", "A quay.")
    shelf.link("hub", {"pier": "harbour", "ferry": "harbour", "quay": "harbour"})
    shelf.index()
    assert shelf.found("harbour") == {"pier", "ferry", "quay"}
    assert compare(shelf.vertical, shelf.db) == []
