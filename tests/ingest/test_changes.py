import time

import pytest

import search
from search.store.database import Database
from tests.listings import sitemap
from tests.site import Reply, article, page, prose, redirect, status

DAY = 86400


@pytest.fixture
def harbour(site, quick_crawl):
    site["/"] = page("Home", "Welcome to the town.", ["/a", "/b"])
    site["/a"] = article("Harbour reopens")
    site["/b"] = article("Library closes", links=["/a"])
    quick_crawl()
    site.seen.clear()


def history(url):
    with search.open("test") as vertical:
        return [version.title for version in vertical.history(url)]


def test_a_second_crawl_fetches_only_the_roots(site, harbour, quick_crawl):
    quick_crawl()
    assert site.paths == ["/"]


def test_pages_come_due_by_themselves(site, harbour, quick_crawl, clock):
    clock.advance(31 * DAY)
    quick_crawl()
    assert sorted(site.paths) == ["/", "/a", "/b"]


def test_an_edit_makes_a_version_and_other_markup_makes_none(site, harbour, quick_crawl, home):
    site["/a"] = article("Harbour reopens").replace("<p>", '<p class="new">\n  ')
    with Database(home / "data" / "test") as db:
        before = db.setting("change")
        quick_crawl(all=True)
        assert db.setting("change") == before
    site["/a"] = article("Harbour stays shut", prose("Harbour reopens"))
    assert quick_crawl(all=True)["site"].changed == 1
    assert history(site.url("/a")) == ["Harbour reopens", "Harbour stays shut"]


def test_only_keep_versions_are_kept(site, quick_crawl):
    for number in ("one", "two", "three"):
        site["/"] = article(f"Take {number}")
        quick_crawl(keep_versions=2)
    assert history(site.url("/")) == ["Take two", "Take three"]


def test_revisits_are_conditional(site, quick_crawl, find):
    site["/"] = Reply(article("Harbour reopens"), headers={"ETag": '"1"'})
    quick_crawl()
    assert quick_crawl()["site"].unchanged == 1
    assert site.seen[-1].headers["If-None-Match"] == '"1"'
    assert find("harbour") == [site.url("/")]


@pytest.mark.parametrize("code", [404, 410])
def test_a_deleted_page_leaves_and_comes_back(site, harbour, quick_crawl, find, why, code):
    site["/a"] = status(code)
    quick_crawl(all=True)
    assert (find("harbour"), why(site.url("/a")).state) == ([], "gone")
    site["/a"] = article("Harbour reopens")
    quick_crawl(all=True)
    assert find("harbour") == [site.url("/a")]
    assert history(site.url("/a")) == ["Harbour reopens"]


@pytest.mark.parametrize(("keep_gone", "left"), [("30d", []), ("forever", ["Harbour reopens"])])
def test_a_copy_is_purged_after_keep_gone(site, harbour, quick_crawl, clock, keep_gone, left):
    del site["/a"]
    quick_crawl(all=True, keep_gone=keep_gone)
    clock.advance(29 * DAY)
    quick_crawl()
    assert history(site.url("/a")) == ["Harbour reopens"]
    clock.advance(2 * DAY)
    quick_crawl()
    assert history(site.url("/a")) == left


def test_errors_remove_nothing_and_wait_longer_each_time(site, harbour, quick_crawl, find, why):
    site["/a"] = status(503)
    waits = []
    for _ in range(2):
        quick_crawl(all=True)
        answer = why(site.url("/a"))
        waits.append((answer.next_fetch - answer.last_fetch).total_seconds())
    assert find("harbour") == [site.url("/a")]
    assert "503" in answer.reason
    assert waits == pytest.approx([900, 1800], abs=30)


def test_404_for_everything_is_an_outage(site, harbour, quick_crawl, find):
    site.pages.clear()
    summary = quick_crawl(all=True)["site"]
    assert len(find("harbour OR library OR welcome")) == 3
    assert not summary.reached
    assert any("seems to be down" in note for note in summary.notes)


def test_an_outage_that_begins_during_a_crawl_removes_nothing(site, harbour, quick_crawl, find):
    front = site.pages["/"]
    site["/"] = lambda seen: site.pages.clear() or front
    assert quick_crawl(all=True)["site"].removed == 0
    assert len(find("harbour OR library OR welcome")) == 3


def test_when_a_page_goes_its_duplicate_takes_its_place(site, quick_crawl, find):
    site["/"] = page("Home", "Welcome.", ["/a", "/copy"])
    site["/a"] = site["/copy"] = article("Harbour reopens")
    quick_crawl()
    del site["/a"]
    quick_crawl(all=True)
    assert find("harbour") == [site.url("/copy")]


@pytest.mark.parametrize("paths", [["/a", "/bb", "/copy"], ["/copy", "/a", "/bb"]])
def test_a_page_that_turns_into_a_duplicate_leaves_its_old_text_to_its_own(site, quick_crawl, find, paths):
    site["/"] = page("Home", "Welcome.", paths)
    site["/a"], site["/bb"], site["/copy"] = article("Library"), article("Harbour"), article("Harbour")
    quick_crawl(at_once=1)
    site["/bb"] = article("Library")
    quick_crawl(all=True, at_once=1)
    assert (find("library"), find("harbour")) == ([site.url("/a")], [site.url("/copy")])


def test_a_page_that_turns_noindex_leaves(site, harbour, quick_crawl, find, why):
    site["/a"] = article("Harbour reopens", head='<meta name="robots" content="noindex">')
    quick_crawl(all=True)
    assert (find("harbour"), why(site.url("/a")).state) == ([], "noindex")


def test_a_304_that_says_noindex_takes_the_page_out_until_it_stops(site, quick_crawl, why):
    states = []
    for rule in ("all", "noindex", "noindex", "all"):
        site["/"] = Reply(article("Harbour reopens"), headers={"ETag": '"1"', "X-Robots-Tag": rule})
        quick_crawl()
        states.append(why(site.url("/")).state)
    assert states == ["indexed", "noindex", "noindex", "indexed"]


def test_an_edited_scope_takes_pages_out_and_lets_them_in(site, harbour, quick_crawl, find, why):
    quick_crawl(exclude=["*/a"])
    assert find("harbour") == []
    assert '"*/a"' in why(site.url("/a")).reason
    quick_crawl(exclude=[])
    assert find("harbour") == [site.url("/a")]


def test_a_renamed_source_keeps_its_pages(site, harbour, quick_crawl, write_vertical, find):
    write_vertical(sources={"town": {"start": site.url("/")}})
    quick_crawl()
    assert len(find("source:town")) == 3
    assert site.paths == ["/"]


@pytest.mark.parametrize("linked", [False, True])
def test_a_permanent_redirect_carries_document_history_and_links(site, harbour, quick_crawl, find, why, linked):
    with search.open("test") as vertical:
        before = vertical.document(site.url("/a")).id
    site["/"] = page("Home", "Welcome to the town.", ["/a", "/b", *["/new"] * linked])
    site["/a"], site["/new"] = redirect("/new"), article("Harbour open again", prose("Harbour reopens"))
    site["/b"] = article("Library closes", prose(1) + ' <a href="/a">quayside</a>')
    quick_crawl(all=True)
    assert find("harbour") == [site.url("/new")]
    assert site.url("/new") in find("quayside")
    assert history(site.url("/new")) == history(site.url("/a")) == ["Harbour reopens", "Harbour open again"]
    assert (why(site.url("/a")).state, why(site.url("/a")).target) == ("moved", site.url("/new"))
    with search.open("test") as vertical:
        assert vertical.document(site.url("/new")).id == before


@pytest.mark.parametrize("code", [301, 302])
@pytest.mark.parametrize("target", ["/", "/b"])
def test_a_redirect_to_an_unrelated_known_page_is_gone(site, harbour, quick_crawl, find, why, code, target):
    site["/a"] = redirect(target, code)
    quick_crawl(all=True)
    assert (find("harbour"), why(site.url("/a")).state) == ([], "gone")
    assert len(history(site.url(target))) == 1


def test_after_a_temporary_redirect_the_old_url_stays_on_the_schedule(site, harbour, quick_crawl, find, clock):
    site["/tmp"], site["/a"] = site.pages["/a"], redirect("/tmp", 302)
    quick_crawl(all=True)
    assert find("harbour") == [site.url("/tmp")]
    site["/a"] = site.pages.pop("/tmp")
    clock.advance(2 * DAY)
    quick_crawl()
    assert find("harbour") == [site.url("/a")]


def test_a_redirect_to_a_page_that_fails_keeps_the_stored_one(site, harbour, quick_crawl, find):
    site["/a"], site["/new"] = redirect("/new"), status(503)
    quick_crawl(all=True)
    assert find("harbour") == [site.url("/a")]


def test_a_page_can_move_back(site, harbour, quick_crawl, find):
    text = site.pages["/a"]
    for old, new in (("/a", "/new"), ("/new", "/a")):
        site[old], site[new] = redirect(new), text
        quick_crawl(all=True)
        assert find("harbour") == [site.url(new)]


def test_redirect_loops_and_endless_chains_end(site, quick_crawl, why):
    site["/"] = page("Home", "Welcome.", ["/x", "/chain/0"])
    site["/x"], site["/y"] = redirect("/y"), redirect("/x")
    site.fallback = lambda seen: redirect(f"/chain/{int(seen.path.rpartition('/')[2]) + 1}")
    quick_crawl()
    assert {why(site.url(path)).state for path in ("/x", "/y", "/chain/10")} == {"failing"}
    assert len(site.paths) < 20


def test_a_round_trip_that_sets_a_cookie_is_no_loop(site, quick_crawl, find):
    site["/"] = lambda seen: article("Harbour reopens") if "/consent" in site.paths else redirect("/consent", 302)
    site["/consent"] = redirect("/", 302)
    quick_crawl()
    assert find("harbour") == [site.url("/")]


def test_a_start_url_that_redirects_out_of_scope_is_reported_with_the_line_to_add(site, make_site, quick_crawl):
    other = make_site()
    site["/"] = redirect(other.url("/docs/"))
    summary = quick_crawl()["site"]
    assert not summary.reached
    assert f'start = ["{other.url("/docs/")}"]' in summary.problem
    assert other.seen == []


def test_a_newer_lastmod_makes_a_page_due_at_once(site, quick_crawl, find):
    then = time.time() - DAY
    site["/"], site["/a"], site["/b"] = page("Home"), article("Harbour reopens"), article("Library closes")
    site["/map"] = sitemap({site.url("/a"): then, site.url("/b"): then})
    quick_crawl(sitemaps=site.url("/map"))
    site["/a"], site["/map"] = article("Pier opens"), sitemap({site.url("/a"): then + 60, site.url("/b"): then})
    site.seen.clear()
    quick_crawl()
    assert sorted(site.paths) == ["/", "/a", "/map"]
    assert find("pier") == [site.url("/a")]


def test_a_sitemap_that_stamps_everything_with_now_stops_being_believed(site, quick_crawl, clock):
    paths = [f"/{name}" for name in "abcde"]
    site.pages |= {path: article(path) for path in ["/", *paths]}
    site["/map"] = lambda seen: sitemap({site.url(path): time.time() + clock.offset for path in paths})
    for _ in range(3):
        site.seen.clear()
        clock.advance(60)
        quick_crawl(sitemaps=site.url("/map"))
    assert sorted(site.paths) == ["/", "/map"]


def test_a_page_that_searchers_see_is_revisited_sooner(site, harbour, quick_crawl, find, why):
    for _ in range(20):
        find("harbour")
    quick_crawl()
    assert why(site.url("/a")).next_fetch.timestamp() < why(site.url("/b")).next_fetch.timestamp() - 3600
