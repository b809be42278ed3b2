"""`status` tells a source that needs a look from one that does not."""

import time

import pytest

import search
from search.admin.health import STALLED_AFTER
from search.admin.import_ import Importer
from search.admin.status import vitals
from search.causes import cause_of
from search.document import Document
from search.frontier.frontier import Frontier
from tests.site import Reply, article, page, status

PATHS = [f"/{number}" for number in range(6)]


@pytest.fixture
def town(site):
    site["/"] = page("Home", "Welcome.", PATHS)
    for path in PATHS:
        site[path] = article(f"Story {path}")


def warnings():
    with search.open("test") as vertical:
        return {cause_of(warning).name: warning for warning in vertical.status().sources[0].warnings}


@pytest.mark.parametrize(("code", "was_well"), [(403, False), (500, True)])
def test_a_source_whose_pages_fail_needs_a_look(site, town, quick_crawl, command, code, was_well):
    if was_well:
        quick_crawl()
    site.pages |= dict.fromkeys(PATHS, status(code))
    quick_crawl(all=True)
    assert "6 of its 7 pages" in warnings()["pages_fail"]
    assert str(code) in command("status", "test", "--check", code=1).stdout
    command("status", "test")


def test_a_start_url_that_fails_needs_a_look_until_it_answers(site, town, quick_crawl):
    quick_crawl()
    home, site["/"] = site.pages["/"], status(500)
    quick_crawl(all=True)
    assert "500" in warnings()["root_fails"]
    site["/"] = home
    quick_crawl()
    assert warnings() == {}


@pytest.mark.parametrize("is_everywhere", [False, True])
def test_a_site_that_was_replaced_needs_a_look(site, town, quick_crawl, is_everywhere):
    quick_crawl()
    site.pages = {"/": page("Welcome to nginx!", "If you see this page, the nginx web server is installed.")}
    site.fallback = site.pages["/"] if is_everywhere else status(404)
    quick_crawl(all=True)
    quick_crawl()
    assert warnings().keys() & {"documents_lost", "pages_fail"}


def test_pages_that_redirect_to_a_sign_in_elsewhere_need_a_look(site, make_site, town, quick_crawl):
    quick_crawl()
    sign_in = make_site().url("/sign-in")
    site.pages |= dict.fromkeys(PATHS, Reply(status=302, headers={"Location": sign_in}))
    quick_crawl(all=True)
    assert ("6 of its 7 documents" in (lost := warnings()["documents_lost"]), sign_in in lost) == (True, True)


def test_max_pages_and_one_bad_page_need_no_look(site, town, quick_crawl, command):
    site["/0"] = status(500)
    quick_crawl(max_pages=5)
    assert "Note: It reached max_pages" in command("status", "test", "--check").stdout


def test_a_javascript_shell_was_reached(site, quick_crawl):
    site["/"] = '<title>App</title><body><div id="root"></div><script src="/app.js"></script>'
    assert quick_crawl()["site"].reached
    assert "JavaScript" in " ".join(warnings().values())


def test_pages_that_the_index_lacks_are_counted_apart(town, quick_crawl, command):
    quick_crawl()
    with search.open("test") as vertical:
        settings, db, now = vertical.settings, vertical.db, time.time()
        Importer(settings, db).add_documents([(Document("https://a.example/", "Tram"), "site", None)], now)
        assert "test: 7 searchable, 1 stored and not indexed yet" in command("status", "test", "--check").stdout
        assert not vitals(settings, db, now).indexer_stalled
        assert vitals(settings, db, now + STALLED_AFTER + 60).indexer_stalled


def test_a_killed_crawl_counts_as_stalled_and_one_that_ended_does_not(town, quick_crawl):
    quick_crawl()
    later = time.time() + STALLED_AFTER + 60
    with search.open("test") as vertical:
        assert vitals(vertical.settings, vertical.db, later).stalled_sources == ()
        killed = Frontier(vertical.settings)
        killed.begin(time.time())
        killed.close()
        assert vitals(vertical.settings, vertical.db, later).stalled_sources == ("site",)
        assert vertical.status().sources[0].fetches == 7
