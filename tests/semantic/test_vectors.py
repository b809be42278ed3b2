"""The vector index follows the store."""

import json

import numpy as np

import search
from search.document import Document
from search.passages import MAX_LENGTH, cuts
from search.semantic import embedder, vectors
from search.semantic.embedder import Embedder
from search.semantic.state import folder_of, lock_of
from search.store.database import Database
from tests.site import article, page, prose

LONG = "\n".join(prose(number, 60) for number in range(12))


def vector_status():
    with search.open("test") as vertical:
        return vertical.status().vectors


def test_passages_cover_the_text_and_an_edit_moves_only_the_cuts_near_it():
    def passages(text):
        return [text[cut.start : cut.end] for cut in cuts(Document("u", text))]

    for text in (LONG, LONG.replace("\n", " "), LONG.replace(".", "").replace("\n", " "), "字" * 5000):
        assert "".join("".join(passages(text)).split()) == "".join(text.split())
        assert max(map(len, passages(text))) <= MAX_LENGTH
    assert len(set(passages(f"A new first line.\n{LONG}")) - set(passages(LONG))) <= 2


def test_only_changed_passages_are_embedded_and_removed_pages_are_forgotten(write_vertical, embeddings, add, searchbot):
    write_vertical(semantic={"url": embeddings.url})
    assert "passages embedded" in add(long=("Long", LONG), short=("Short", "A pet veterinarian.")).stderr
    count = len(embeddings.take_passages())
    assert vector_status().passages == count > 4

    add(long=("Long", LONG[:-9] + " ferries."), short=("Short", "A pet veterinarian."))
    assert [text[-8:] for text in embeddings.take_passages()] == ["ferries."]
    assert vector_status().passages == count

    searchbot("remove", "test", "https://example.org/long")
    searchbot("reindex", "test")
    assert (embeddings.take_passages(), vector_status().passages) == ([], 1)
    assert "1 passage embedded" in searchbot("check", "test").stdout

    write_vertical(semantic={"url": f"{embeddings.url}/mistyped"})
    assert "words only" in searchbot("reindex", "test").stderr
    write_vertical(semantic={"url": embeddings.url})
    assert (vector_status().passages, vector_status().waiting) == (1, 0)

    write_vertical(semantic={"url": embeddings.url, "model": "e5-small-v2"})
    assert vector_status().waiting
    searchbot("reindex", "test")
    assert embeddings.take_passages() == ["passage: Short\nA pet veterinarian."]


def test_a_crawl_outlives_its_embeddings_server(site, write_vertical, embeddings, searchbot, find, monkeypatch):
    monkeypatch.setenv("KEY", "s3cret")
    write_vertical(sources={"a": {"start": site.url("/")}}, semantic={"url": embeddings.url, "api_key": "${KEY}"})
    site["/"], site["/a"] = page("Home", "Welcome", ["/a"]), article("Harbour")
    embeddings.is_down = True
    assert searchbot("crawl", "test").stderr.count("found by their words only") == 1
    assert find("harbour") == [site.url("/a")]
    assert "embeddings server" in searchbot("status", "test", "--check", code=1).stdout

    embeddings.is_down = False
    searchbot("crawl", "test")
    status = json.loads(searchbot("status", "test", "--json", "--check").stdout)["vectors"]
    assert (status["waiting"], status["error"], status["passages"]) == (0, None, len(embeddings.take_passages()))
    assert embeddings.headers["Authorization"] == "Bearer s3cret"


def test_a_text_that_the_server_refuses_is_shortened_and_holds_up_no_other(write_vertical, embeddings, add):
    write_vertical(semantic={"url": embeddings.url})
    embeddings.longest = 300
    add(long=("Long", LONG), short=("Short", "A pet veterinarian."))
    assert (vector_status().waiting, vector_status().error) == (0, None)
    assert "Short\nA pet veterinarian." in embeddings.take_passages()
    embeddings.longest = 0
    assert "input is too large" in add(other=("Other", LONG)).stderr


def test_an_import_does_not_wait_for_another_embedder_that_has_failed(write_vertical, embeddings, add):
    vertical = write_vertical(semantic={"url": embeddings.url})
    embeddings.is_down = True
    add(vet=("Vet", "A pet veterinarian."))
    with lock_of(vertical):
        assert "found by their words only" in add(ferry=("Ferry", "It leaves at midnight.")).stderr


def test_an_embedder_that_was_cut_off_resumes_at_its_last_save(write_vertical, embeddings, add, monkeypatch):
    write_vertical()
    add(**{f"d{number}": (f"Page {number}", prose(number, 24)) for number in range(20)})
    vertical = write_vertical(semantic={"url": embeddings.url})
    monkeypatch.setattr(embedder, "_SAVE_EVERY", 1000)
    folder_of(vertical).mkdir()
    with Database(vertical.data) as db:
        first = Embedder(vertical, db)
        first.step()
        first.save()
        saved = embeddings.take_passages()
        first.step()  # Never saved.
        embeddings.take_passages()
        status = vector_status()
        assert (status.passages, status.waiting) == (len(saved), 20 - len(saved))
        assert status.seconds_left is not None
        second = Embedder(vertical, db)
        assert [second.step() for _ in range(3)] == [True, True, False]
    assert sorted(text.split()[1] for text in saved + embeddings.take_passages()) == sorted(map(str, range(20)))


def test_a_long_document_is_saved_in_parts_and_may_change_between_them(write_vertical, embeddings, add, monkeypatch):
    write_vertical()
    add(long=("Long", LONG))
    vertical = write_vertical(semantic={"url": embeddings.url})
    monkeypatch.setattr(embedder, "_PASSAGES_IN_A_STEP", 2)
    folder_of(vertical).mkdir()
    with Database(vertical.data) as db:
        working = Embedder(vertical, db)
        working.step()
        working.save()
        assert (vector_status().passages, vector_status().waiting) == (2, 1)
        working.step()
        write_vertical()
        add(long=("Short", "A pet veterinarian."))
        assert [working.step(), working.step()] == [True, False]
    assert working.state.passages == 1


def test_check_finds_damaged_vectors_and_reindex_mends_them(write_vertical, embeddings, add, searchbot):
    vertical = write_vertical(semantic={"url": embeddings.url})
    add(vet=("Vet", "A pet veterinarian."))
    (file,) = folder_of(vertical).glob("*.usearch")
    file.write_bytes(file.read_bytes()[:-20])
    assert "vectors is damaged" in searchbot("check", "test", code=1).stdout
    searchbot("reindex", "test")
    searchbot("check", "test")
    assert vector_status().passages == 1


def test_a_filtered_look_up_agrees_with_an_exact_search(monkeypatch, tmp_path):
    monkeypatch.setattr(vectors, "_MAX_COMPARED", 100)
    rows = np.random.default_rng(0).standard_normal((1000, 32), np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    index = vectors.VectorIndex.new(32)
    index.add([number << 32 | 7 for number in range(1000)], rows)
    index.save(tmp_path / "file")
    index = vectors.VectorIndex.open(tmp_path / "file", mapped=True)
    for every in (1, 3, 20):
        allowed = np.arange(0, 1000, every)
        found = index.nearest(rows[1], 10, None if every == 1 else index.keys_of(allowed))
        exact = allowed[np.argsort(-rows[allowed] @ rows[1])[:10]]
        assert len({vectors.document_of(key) for key in found} & set(exact.tolist())) >= 9
