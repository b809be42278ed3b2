import json
import time

import pytest

from search.document import Document
from search.querylog.report import report
from search.querylog.writer import QueryLog
from search.store.searches import SearchEvents
from tests.web.reading import MARKUP, TOKEN, visit

DAY = 86400
URL = "https://a.example/tides"


@pytest.fixture
def tides(write_vertical, store):
    vertical = write_vertical(query_log="30d")
    store(vertical, [(Document(URL, "Tide tables of the harbour", "Tide tables"), "a")])
    return vertical


def test_the_owner_sees_what_was_searched_missed_and_opened_and_not_by_whom(tides, serve, searchbot):
    client = serve()
    client.headers["X-Forwarded-For"] = "203.0.113.7"
    for path in ("/search?q=Harbour", "/api/search?q=harbour++", "/search?q=zeppelin", f"/search?q={MARKUP}"):
        client.get(path)
    for no_new_search in (
        "/api/complete?q=harb",
        "/api/search?q=harbour&offset=10",
        "/search?q=*",
        "/feed.atom?q=tide",
    ):
        client.get(no_new_search)
    [opening] = visit(client, "/search", q="harbour").root.cssselect("[data-opened]")
    assert client.post(opening.get("data-opened").removeprefix(".")).status_code == 204
    client.post("/api/opened", params={"q": "harbour", "url": "https://spam.example/"})

    shown = visit(client, "/owner/login", token=TOKEN)
    assert shown.texts("td")[:4] == ["harbour", "3", "1", "1"]
    assert (MARKUP in shown.text, shown.root.cssselect("body script, img")) == (True, [])
    assert "5 in all, 2 with no results" in shown.text
    printed = json.loads(searchbot("searches", "test", "--json").stdout)
    assert printed["commonest"][0] == {"query": "harbour", "searches": 3, "hits": 1, "opened": 1}
    assert [row["query"] for row in printed["no_results"]] == [MARKUP, "zeppelin"]
    assert printed["opened"] == [{"url": URL, "opened": 1}]
    assert "zeppelin" in searchbot("searches", "test").stdout
    assert b"203.0.113.7" not in (tides.data / "searches.sqlite").read_bytes()


def test_a_query_with_only_partial_matches_has_no_results_until_a_page_is_pinned(tides, write_vertical, serve):
    write_vertical(query_log="30d", pins={"harbour parking": [URL]})
    client = serve()
    assert visit(client, "/search", q="harbour zeppelin").hits == [URL]
    client.get("/search", params={"q": "harbour submarine", "match": "all"})
    client.get("/api/search", params={"q": "harbour bicycle", "match": "best"})
    for typed in ("harbour museum", "harbour parking", "where is the harbour", "zeppelin harb"):
        client.post("/api/searched", params={"q": typed})
    visit(client, "/owner/login", token=TOKEN)

    found = report(tides, 10, time.time())
    missed = [f"harbour {word}" for word in ("bicycle", "museum", "submarine", "zeppelin")]
    assert [row.query for row in found.no_results] == missed
    assert [row.query for row in found.commonest if row.hits] == ["harbour parking", "where is the harbour"]


def test_entries_are_erased_from_the_file_after_their_time_or_a_shorter_one(tides, write_vertical):
    def kept(vertical, days):
        report(vertical, 10, time.time() + days * DAY)
        return b"lighthouse" in (tides.data / "searches.sqlite").read_bytes()

    for vertical, days in ((tides, 30), (write_vertical(query_log="2d"), 2), (write_vertical(), 30)):
        log = QueryLog(list)
        log.add(tides, "lighthouse", hits=0)
        log.close()
        assert (kept(vertical, days - 1), kept(vertical, days + 1)) == (True, False)


def test_nothing_is_kept_unless_the_file_asks_for_it(news, newsroom, searchbot):
    assert not visit(news, "/search", q="harbour").root.cssselect("[data-opened]")
    assert 'query_log = "30d"' in visit(news, "/owner/login", token=TOKEN).text
    assert not SearchEvents(newsroom.parent / "data" / "news").exists()
    assert 'query_log = "30d"' in searchbot("searches", newsroom).stderr


def test_a_log_that_cannot_be_written_fails_no_search_and_no_page(tides, serve, caplog):
    (tides.data / "searches.sqlite").write_text("This is no database. " * 100, encoding="utf-8")
    client = serve()
    assert [client.get("/api/search?q=tide").json()["total"] for _ in range(2)] == [1, 1]
    assert "searches.sqlite" in visit(client, "/owner/login", token=TOKEN).texts(".notice.bad")[0]
    assert caplog.text.count("The query log cannot be written") == 1
