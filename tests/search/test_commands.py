import json
import re
import subprocess
import sys
from functools import partial
from html import unescape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

import search

MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")


@pytest.fixture(scope="module")
def news(make_shelf):
    shelf = make_shelf("whoosh")
    shelf.store("a", "The hospital \x1b[31mreopens today.", "daily", title="Hospital\nreopens", published=1767225600.0)
    shelf.add("b", "A hospital ferry", title="Ferries")
    return shelf


def test_hits_are_printed_as_plain_text(news, searchbot):
    options = ("--match", "all", "--explain", "--counts", "--links", "0")
    output = searchbot("search", news.path, "hospital", "reopens", *options).stdout
    assert output.startswith(
        " 1. Hospital reopens\n    https://site.example/a\n    daily · 2026-01-01\n"
        "    The hospital [31mreopens today.\n"
    )
    assert re.search(r"Score [\d.]+ = text [\d.]+ \+ title", output)
    assert "By month: 2026-01 1\nBy day: 2026-01-01 1\n1 result.\n" in output


def test_json_has_the_documented_fields(news, searchbot):
    results = json.loads(searchbot("search", news.path, "hospital", "--json", "--sort", "newest", "--limit", 1).stdout)
    assert (results["query"], results["total"], results["suggestion"]) == ("hospital", 2, None)
    (hit,) = results["hits"]
    assert hit.keys() >= {"url", "title", "snippet", "source", "language", "published", "score", "copies"}
    assert (hit["published"], hit["copies"]) == ("2026-01-01T00:00:00+00:00", [])


def test_only_the_readable_output_is_forgiving(news, searchbot):
    output = searchbot("search", news.path, "ferry hospitl xylophone").stdout
    assert (
        "Showing results for: ferry hospital" in output and "partial matches" in output and "site.example/b" in output
    )
    assert json.loads(searchbot("search", news.path, "ferry hospitl", "--json").stdout)["hits"] == []


def test_a_query_may_start_with_a_minus(news, searchbot):
    assert json.loads(searchbot("search", news.path, "-ferry", "--json").stdout)["total"] == 1
    assert "--limt" in searchbot("search", news.path, "ferry", "--limt", "3", code=2).stderr


def test_a_misspelt_source_is_answered_with_the_real_ones(news, searchbot):
    assert "The sources are: daily" in searchbot("search", news.path, "hospital source:dayly").stderr


def test_a_bad_query_is_one_line_and_exit_2(news, searchbot):
    assert searchbot("search", news.path, "after:soon", code=2).stderr.startswith("after:soon is not a date.")


def test_reindex_says_how_many_documents_are_searchable(news, searchbot):
    assert "Searchable documents: 2" in searchbot("reindex", news.path).stdout


def test_a_search_loads_neither_scrapy_nor_the_indexer(news):
    command = [sys.executable, "-X", "importtime", "-m", "searchbot", "search", news.path, "hospital"]
    loaded = {line.split()[-1] for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()}
    assert "search.rank.searcher" in loaded
    assert not loaded & {"scrapy", "filelock", "search.index.indexer", "search.ingest", "tantivy", "rich"}


@pytest.mark.skipif(not MANUAL.is_dir(), reason="needs Debian's package postgresql-doc-15")
def test_in_a_real_manual_phrases_are_exact_and_reference_pages_come_first(write_vertical, searchbot):
    """The command reference alone, which is a fifth of the manual."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=MANUAL)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}/"
        include = [f"{root}{start}*" for start in ("sql-", "app-", "reference")]
        write_vertical(per_host=4, sources={"manual": {"start": f"{root}reference.html", "include": include}})
        searchbot("crawl", "test")
        server.shutdown()
    with search.open("test") as manual:

        def pages(query):
            return [record.url.removeprefix(root) for record in manual.matches(query)]

        texts = {name: scanned(MANUAL / name) for name in pages("*")}
        assert len(texts) > 200
        for phrase in ("write-ahead log", "if not exists", "by pg_dump", "is not allowed", "read-only", "of the table"):
            expected = {name for name, text in texts.items() if f" {phrase.replace('-', ' ')} " in text}
            assert expected and set(pages(f'"{phrase}"')) == expected, phrase
        firsts = [
            manual.search(query).hits[0].url.removeprefix(root) for query in ("create index", "vacuum", "pg_dump")
        ]
        assert firsts == ["sql-createindex.html", "sql-vacuum.html", "app-pgdump.html"]


def scanned(path):
    html = re.sub(r"</?(a|code|em|span|strong|acronym)\b[^>]*>", "", path.read_text(encoding="utf-8"))
    return " " + " ".join(re.findall(r"\w+", unescape(re.sub(r"<[^>]*>", " ", html)).lower())) + " "
