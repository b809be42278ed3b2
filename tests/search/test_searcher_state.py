"""What a search keeps between queries, and that it only reads."""

import time

import search
from search.caching import SizedCache
from search.rank import documents


def test_a_page_is_prepared_once_and_again_when_it_changes(shelf, monkeypatch):
    prepared, fold = [], documents.folded
    monkeypatch.setattr(documents, "folded", lambda text: prepared.append(text) or fold(text))
    shelf.add("a", "The harbour reopens for ferries.")
    assert [shelf.ranked(query) for query in ("harbour", "ferries")] == [["a"], ["a"]]
    assert len(prepared) == 1
    shelf.store("a", "The harbour closes.")
    assert shelf.search("harbour").hits[0].snippet == "The harbour closes."
    shelf.hide("a")
    assert shelf.ranked("harbour") == []


def test_changing_a_hit_changes_no_later_one(make_shelf):
    shelf = make_shelf("whoosh", '[fields]\ndesk = "keyword"')
    shelf.add("a", "The harbour reopens.", fields={"desk": ["ports"]})
    shelf.search("harbour").hits[0].fields["desk"].append("sport")
    assert shelf.search("harbour").hits[0].fields == {"desk": ["ports"]}


def test_a_first_search_leaves_an_expired_page_out_and_writes_nothing(shelf, monkeypatch):
    now = time.time()
    shelf.add("a", "The harbour reopens.", expires=now + 1000)
    shelf.add("b", "A new crane for the harbour.")
    monkeypatch.setattr(time, "time", lambda: now + 2000)
    before = shelf.db.value("PRAGMA data_version")
    with search.open(shelf.path) as vertical:
        assert [hit.url for hit in vertical.search("harbour").hits] == ["https://site.example/b"]
    assert shelf.db.value("PRAGMA data_version") == before


def test_a_full_cache_drops_what_was_used_longest_ago():
    made = []
    cache = SizedCache(lambda word: made.append(word) or word, len, 8)
    for word in ("tide", "quay", "tide", "pier", "tide", "quay", "breakwater", "breakwater"):
        assert cache(word) == word
    assert made == ["tide", "quay", "pier", "quay", "breakwater", "breakwater"]
