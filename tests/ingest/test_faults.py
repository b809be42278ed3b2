"""A fault of the server, of this machine or of its disk never costs a good page."""

import gzip
import random
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

import search
from search import causes
from search.admin.status import needs_a_look
from search.ingest import takedowns
from search.model import Reading, Verdict
from search.store import upkeep
from search.vertical.keys import DAY
from tests.site import Reply, article, page, redirect, status


@pytest.fixture
def town(site, quick_crawl):
    site["/"] = page("Home", "Welcome.", ["/a", "/b"])
    site["/a"], site["/b"] = Reply(article("Harbour"), headers={"ETag": '"1"'}), article("Ferry")
    quick_crawl()
    site.seen.clear()


@pytest.fixture
def opened(home):
    def ask(method, *arguments):
        with search.open("test") as vertical:
            return getattr(vertical, method)(*arguments)

    return ask


@pytest.mark.parametrize("code", [202, 204, 206])
def test_an_answer_that_is_not_the_whole_page_keeps_the_copy(site, town, quick_crawl, find, opened, code):
    site["/a"] = Reply("" if code == 204 else article("Pending"), code)
    assert quick_crawl(all=True)["site"].failed == 1
    assert (find("harbour"), find("pending")) == ([site.url("/a")], [])
    assert len(opened("history", site.url("/a"))) == 1


def test_an_empty_response_is_believed_at_the_third_visit(site, town, quick_crawl, find):
    site["/a"] = ""
    for expected in (1, 1, 0):
        quick_crawl(all=True)
        assert len(find("harbour")) == expected


def test_a_local_fault_leaves_the_page_for_the_next_crawl(site, quick_crawl, find, why, opened):
    def kill_the_parser(outcome):
        outcome.reading = Reading(Verdict.OBSTACLE, causes.LOCAL_FAULT(problem="Its parser was killed."))

    site["/"] = article("Harbour")
    summary = quick_crawl(alter=kill_the_parser)["site"]
    assert (summary.failed, summary.problem, site.paths) == (1, "", ["/"])
    assert (why(site.url("/")).state, why(site.url("/")).failures) == ("queued", 0)
    assert causes.LOCAL_FAULT in map(causes.cause_of, opened("status").sources[0].warnings)
    quick_crawl()
    assert find("harbour") == [site.url("/")]
    assert not needs_a_look(opened("status"))


def flip(home, table, column, rng):
    """One bit of what is stored of /a."""
    where = "WHERE {} = (SELECT id FROM documents WHERE url LIKE '%/a')".format(
        "id" if table == "documents" else "document_id"
    )
    with closing(sqlite3.connect(home / "data/test/store.sqlite")) as db, db:
        kind, value = db.execute(f"SELECT typeof({column}), CAST({column} AS BLOB) FROM {table} {where}").fetchone()
        damaged = bytearray(value)
        damaged[rng.randrange(len(damaged))] ^= 1 << rng.randrange(8)
        db.execute(f"UPDATE {table} SET {column} = CAST(? AS {kind}) {where}", (damaged,))


STORED = [
    ("contents", "content"),
    ("documents", "title"),
    ("versions", "text"),
    ("versions", "body"),
    ("versions", "headers"),
]


def test_every_flipped_bit_is_found(town, home):
    with search.open("test") as vertical:
        for seed in range(100):
            for expected in (1, 0):  # The second flip undoes the first.
                flip(home, *STORED[seed % len(STORED)], random.Random(seed))
                assert len(upkeep.damaged_documents(vertical.db)) == expected


@pytest.mark.parametrize(("table", "column"), STORED[::3])
def test_check_names_a_damaged_document_and_the_next_crawl_mends_it(
    site, town, home, command, quick_crawl, find, opened, table, column
):
    flip(home, table, column, random.Random(1))
    assert site.url("/b") in find("harbour OR ferry")
    assert f"{site.url('/a')} (queued" in command("check", "test", code=1).stdout
    quick_crawl()
    command("check", "test")
    assert find("harbour") == [site.url("/a")]
    assert b"Harbour" in opened("stored_copy", site.url("/a")).body
    assert len(opened("history", site.url("/a"))) == 1


@pytest.mark.parametrize("step", ["search.ingest.takedowns._batches_matching", "search.index.indexer.catch_up"])
def test_the_next_command_finishes_a_killed_remove(site, town, command, step):
    def die(*_):
        raise SystemExit(137)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(step, die)
        command("remove", "test", site.url("/a"), code=137)
    assert command("history", "test", site.url("/a")).stdout == ""
    assert "documents: 2" in command("check", "test").stdout


def test_a_remove_that_is_under_way_is_left_to_its_process(site, town, command):
    with search.open("test") as vertical, takedowns.lock(vertical.settings):
        vertical.db.execute("INSERT INTO removals VALUES ('*/a', 0, 0)")
        assert "3 searchable" in command("status", "test").stdout
    assert "2 searchable" in command("status", "test").stdout


def test_a_crawl_with_the_clock_a_year_ahead_does_not_stop_revisits(site, town, quick_crawl, clock, find, opened):
    clock.advance(365 * DAY)
    site["/b"] = article("Tram")
    quick_crawl()
    clock.advance(-365 * DAY)
    site["/b"] = article("Bus")
    quick_crawl()
    assert find("bus") == [site.url("/b")]
    history = opened("history", site.url("/b"))
    assert [version.title for version in history] == ["Ferry", "Tram", "Bus"]
    assert history[-1].fetched.timestamp() <= time.time()


def test_an_old_sqlite_is_refused_in_one_line(write_vertical, command, monkeypatch):
    write_vertical()
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    (line,) = command("status", "test", code=1).stderr.splitlines()
    assert "SQLite 3.35" in line


def test_submitted_pages_wait_for_room(site, write_vertical, quick_crawl, opened):
    site["/"], site.fallback = article("Home"), lambda seen: status(404) if "-" in seen.path else article(seen.path)
    write_vertical(max_documents=3, sources={"site": {"start": site.url("/")}})
    quick_crawl()
    opened("submit", [site.url(f"/{number}") for number in range(8)])
    assert quick_crawl()["site"].documents == 3
    assert "max_documents" in opened("submit", site.url("/9"))[0].reason


def test_a_redirect_to_an_unrelated_new_page_is_no_move(site, town, quick_crawl, why, opened):
    site["/a"], site["/offers"] = redirect("/offers"), article("Offers")
    quick_crawl(all=True)
    assert why(site.url("/a")).state == "gone"
    assert [version.title for version in opened("history", site.url("/offers"))] == ["Offers"]


def capture(home, url, body, *, age=0, record="", http=""):
    block = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n{http}\r\n".encode() + body
    date = f"{datetime.fromtimestamp(time.time() - age, UTC):%Y-%m-%dT%H:%M:%SZ}"
    head = f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\nWARC-Date: {date}\r\n{record}"
    head += f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(block)}\r\n\r\n"
    (home / "in.warc").write_bytes(head.encode() + block + b"\r\n\r\n")
    return "in.warc"


def test_a_truncated_record_does_not_replace_a_whole_page(site, town, home, command, opened):
    body, url = article("Harbour closes").encode(), site.url("/a")
    chunk = b"%x\r\n%s\r\n" % (len(body), body)
    for part, options in [
        (body[:600], {"record": "WARC-Truncated: length\r\n"}),
        (body[:600], {"http": f"Content-Length: {len(body)}\r\n"}),
        (gzip.compress(body)[:-80], {"http": "Content-Encoding: gzip\r\n"}),
        (chunk[:600], {"http": "Transfer-Encoding: chunked\r\n"}),
    ]:
        assert "only a part" in command("import", "test", capture(home, url, part, **options)).stderr
    assert len(opened("history", url)) == 1
    packed = gzip.compress(body)
    both = "Transfer-Encoding: chunked\r\nContent-Encoding: gzip\r\n"
    command("import", "test", capture(home, url, b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed), packed), http=both))
    assert opened("document", url).title == "Harbour closes"


@pytest.mark.parametrize("keep_gone", ["30d", "1s"])
def test_an_older_record_does_not_revive_a_withdrawn_page(
    site, town, home, command, quick_crawl, clock, find, why, keep_gone
):
    site["/a"] = status(410)
    for _ in range(2):
        clock.advance(60)
        quick_crawl(all=True, keep_gone=keep_gone)
    file = capture(home, site.url("/a"), article("Harbour").encode())
    assert "A later crawl" in command("import", "test", file).stderr
    assert (find("harbour"), why(site.url("/a")).state) == ([], "gone")
