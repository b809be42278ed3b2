"""The commands with which an owner sees and steers what was crawled."""

import json
import os
import time

import pytest

import search
from tests.listings import feed
from tests.site import article, page, prose, status


@pytest.fixture
def town(site, quick_crawl):
    site["/"] = page("Home", "Welcome.", ["/a", "/drafts/b", "/broken", "https://elsewhere.example/x"])
    site["/a"], site["/drafts/b"], site["/unlinked"] = article("Harbour"), article("Draft"), article("Secret")
    site["/broken"] = status(500)
    quick_crawl()
    site.seen.clear()


def test_why_answers_for_any_url(site, town, searchbot, why):
    answer = json.loads(searchbot("why", "test", "https://elsewhere.example/x", "--json").stdout)
    assert (answer["state"], answer["referrer"], answer["target"]) == ("out_of_scope", site.url("/"), None)
    assert "HTTP 500" in searchbot("why", "test", site.url("/broken")).stdout
    assert why(site.url("/unlinked")).state == "unknown"
    assert why(site.url("/a?utm_source=x#top").removeprefix("http://")).state == "indexed"


def test_status_counts_states_and_errors(town, searchbot):
    [source] = json.loads(searchbot("status", "test", "--json").stdout)["sources"]
    assert source["states"] == {"indexed": 3, "failing": 1, "out_of_scope": 1}
    assert source["errors"] == {"HTTP 500.": 1}
    assert source["days"][-1]["added"] == 3
    assert "3 indexed" in searchbot("status", "test").stdout


def test_submit_queues_what_is_in_scope_and_says_what_is_not(site, town, searchbot, quick_crawl):
    result = searchbot("submit", "test", site.url("/unlinked"), site.url("/a"), "https://elsewhere.example/", code=2)
    assert "out_of_scope: https://elsewhere.example/" in result.stdout
    quick_crawl()
    assert sorted(site.paths) == ["/", "/a", "/unlinked"]


def test_submit_reads_a_list_of_urls_and_names_its_bad_lines(site, town, searchbot, quick_crawl, home):
    listed = f"\ufeffPages\r\n{site.url('/unlinked')}\r\n\r\nno address\r\n{site.url('/a')}\r\n"
    (home / "urls.txt").write_bytes(listed.encode())
    assert "urls.txt, line 4" in searchbot("submit", "test", "urls.txt", code=2).stderr
    quick_crawl()
    assert sorted(site.paths) == ["/", "/a", "/unlinked"]


def test_remove_asks_at_a_terminal_before_it_erases_many(site, quick_crawl, start, find):
    pty = pytest.importorskip("pty")
    site["/"] = page("Home", "Welcome.", [f"/d/{n}" for n in range(10)])
    site.pages |= {f"/d/{n}": article(f"Draft {n}") for n in range(10)}
    quick_crawl()
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "wb", buffering=0) as keys, os.fdopen(terminal, "rb") as stdin:
        keys.write(b"n\n")
        assert "Erase 10 documents" in start("remove", "test", "*/d/*", stdin=stdin).communicate(timeout=150)[1]
    assert len(find("draft")) == 10


def test_remove_erases_and_keeps_out_until_it_is_lifted(site, town, searchbot, quick_crawl, find, why):
    assert searchbot("remove", "test", "*/drafts/*", "--dry-run").stdout == site.url("/drafts/b") + "\n"
    assert find("draft") == [site.url("/drafts/b")]
    searchbot("remove", "test", "*/drafts/*")
    assert find("draft") == []
    quick_crawl(all=True)
    assert "/drafts/b" not in site.paths
    assert why(site.url("/drafts/b")).state == why(site.url("/drafts/new")).state == "blocked"
    with search.open("test") as vertical:
        assert vertical.history(site.url("/drafts/b")) == []
    searchbot("remove", "test", "*/drafts/*", "--lift")
    quick_crawl()
    assert find("draft") == [site.url("/drafts/b")]


def test_reextract_mends_the_past_with_no_fetch(site, write_vertical, quick_crawl, searchbot, find):
    site["/a"] = article("Harbour", f"{prose(1)}</p><p class='real'>Pier opens. {prose(2)}</p><p>Advert {prose(3)}")
    site["/feed"] = feed({site.url("/a"): None})
    source = {"kind": "news", "feeds": site.url("/feed")}
    write_vertical(sources={"news": source})
    quick_crawl()
    assert find("advert") == [site.url("/a")]
    site.seen.clear()
    write_vertical(sources={"news": source | {"select": {"body": ".real"}}})
    assert "Changed: 1" in searchbot("reextract", "test").stdout
    assert (find("advert"), find("pier"), site.seen) == ([], [site.url("/a")], [])
    with search.open("test") as vertical:
        assert len(vertical.history(site.url("/a"))) == 1


@pytest.mark.parametrize(
    ("redesigned", "warning"),
    [
        (lambda title: article(title, prose(title, 48)), "collapsed"),
        (lambda title: '<title>App</title><div id="root"></div><script src="/app.js"></script>', "none since"),
    ],
)
def test_status_warns_after_a_redesign(site, write_vertical, quick_crawl, redesigned, warning):
    write_vertical(sources={"news": {"kind": "news", "feeds": site.url("/feed")}})
    for batch, make in enumerate((lambda title: article(title, prose(title, 400)), redesigned)):
        pages = {f"/{batch}-{number}": make(f"Story {batch} {number}") for number in range(6)}
        site.pages |= pages | {"/feed": feed({site.url(path): time.time() for path in pages})}
        quick_crawl()
        with search.open("test") as vertical:
            assert [warning in text for text in vertical.status().sources[0].warnings] == [True] * batch
