"""Words and meaning in one ranking."""

import logging
import subprocess
import sys
from importlib.util import find_spec

import pytest

import search
from search.semantic.embedder import Embedder
from search.semantic.state import folder_of
from tests.site import prose

FILLER = {f"filler{number}": (f"Report {number}", prose(number, 30)) for number in range(12)}


def names(results):
    return [hit.url.rpartition("/")[2] for hit in results.hits]


@pytest.mark.parametrize("engine", ["whoosh", "tantivy"])
def test_meaning_finds_what_the_words_miss_and_conditions_hold(engine, write_vertical, embeddings, add, caplog):
    write_vertical(engine=engine, semantic={"url": embeddings.url})
    add(
        vet=("Pet", f"{prose('intro', 170)}\n" * 2 + "Veterinarian pet. " * 50),
        german={"title": "Pet", "text": "Veterinarian WHO.", "language": "de"},
        docker=("Docker", f"Run pg_dump there. {prose('docker', 20)}"),
        **FILLER,
    )
    with search.open("test") as vertical:

        def best(query, **options):
            return vertical.search(query, match="best", **options)

        found = best("animal doctor", explain=True)
        assert (names(found), found.total, found.corrected) == (["vet", "german"], 2, None)
        assert "Veterinarian pet." in found.hits[0].snippet
        assert found.hits[0].explanation["meaning"] == pytest.approx(found.hits[0].score)
        assert "Veterinarian pet." in vertical.passages("animal doctor")[0].text
        for condition in ("lang:de", "=WHO", '"veterinarian who"', '-"veterinarian pet"'):
            assert names(best(f"animal doctor {condition}")) == ["german"], condition
        assert best('animal doctor "no such phrase"').total == best("animal doctor =Who").total == 0
        assert names(best("ANIMAL DOCTOR")) == ["vet", "german"]
        assert best('pet animal doctor "no such phrase"', explain=True).hits[0].explanation["meaning"] > 0
        assert best("xqzvw flurbish").total == 0
        assert names(vertical.similar("https://example.org/german"))[0] == "vet"

        embeddings.texts.clear()
        assert vertical.search("animal doctor").total == vertical.search("animal doctor", match="any").total == 0
        assert names(best("pg_dump")) == ["docker"]
        assert best("veterin", prefix=True).total == 2
        assert embeddings.texts == []

        embeddings.is_down = True
        with caplog.at_level(logging.WARNING):
            assert names(best("docker ship")) == names(best("docker animal")) == ["docker"]
        assert caplog.text.count("by words only") == 1


def test_meaning_tells_a_typo_from_a_word_that_no_page_has_in_several_verticals(write_vertical, embeddings, add):
    write_vertical(semantic={"url": embeddings.url})
    add(vet=("Pet", "Veterinarian pet."), docker=("Docker", prose("docker", 20)), **FILLER)
    write_vertical("other")
    add("other", docker=("Docker", "Containers."))
    with search.open("other,test") as both:
        found = both.search("animal doctor", match="best")
        assert (names(found), found.corrected) == (["vet"], None)
        assert both.search("dockr", match="best").corrected == "docker"


def test_vectors_without_the_extra_leave_a_search_to_the_words(write_vertical, embeddings, add, monkeypatch, caplog):
    write_vertical(semantic={"url": embeddings.url, "model": "small"})
    add(vet=("Pet", "Veterinarian pet."))
    write_vertical(semantic={"model": "small"})
    monkeypatch.setitem(sys.modules, "transformers", None)
    with search.open("test") as vertical:
        assert vertical.search("pet", match="best").total == 1
    assert 'pip install ".[semantic]"' in caplog.text


def test_a_search_that_needs_no_vector_imports_none_of_it(home, write_vertical, embeddings, add):
    write_vertical(semantic={"url": embeddings.url})
    add(dump=("Backups", "Run pg_dump."))
    program = """import search, sys
vertical = search.open("test")
assert vertical.search("backups").total == vertical.search("pg_dump", match="best").total == 1
print([name for name in sys.modules if name.startswith(("usearch", "torch", "search.semantic"))])"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


@pytest.mark.skipif(not find_spec("sentence_transformers"), reason="needs the extra semantic")
def test_a_real_model_finds_meaning_in_another_language_and_no_nonsense(
    write_vertical, add, system_authorities, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", system_authorities)  # The model may have to be downloaded.
    write_vertical()
    add(
        vet=("Our clinic", "Our veterinarians treat dogs, cats and rabbits, and give vaccinations every weekday."),
        ferry={"title": "Fahrplan", "text": "Die letzte Fähre zur Insel legt um Mitternacht ab.", "language": "de"},
        tax=("Taxes", "File your income tax return by the end of July, or ask the revenue office for more time."),
        bread=("Bread", "Knead flour, water, salt and yeast, let the dough rise overnight, and bake it very hot."),
        lee=("Staff", "Ann Lee keeps the accounts, and orders paper and toner for the offices."),
        bruce=("Lee", "Bruce Lee and Ann Hui both made films in Hong Kong. Lee was an actor, and Ann a director."),
    )
    folder_of(write_vertical(semantic=True)).mkdir()
    with search.open("test") as vertical:
        embedder = Embedder(vertical.settings, vertical.db)  # In this process, so that the model is loaded once.
        assert [embedder.step(), embedder.step()] == [True, False]
        for query, first in [("animal doctor", "vet"), ("when does the final boat leave", "ferry")]:
            assert names(vertical.search(query, match="best"))[:1] == [first], query
        hits = vertical.search("Ann Lee", match="best", explain=True).hits
        meaning = {hit.title: hit.explanation["meaning"] for hit in hits}
        assert meaning["Staff"] == max(meaning.values()) > 0
        for nonsense in ("xkqjz", "asdf qwer zxcv", "blorpf gnaxu"):
            assert vertical.search(nonsense, match="best").total == 0, nonsense
