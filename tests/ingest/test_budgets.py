import time
from datetime import datetime, timedelta

import pytest

import search
from search.errors import BusyError
from search.frontier.frontier import Frontier
from tests.ingest.conftest import fetch
from tests.listings import feed, sitemap
from tests.site import article, page

DAY = 86400


def fill(site, count, name="Report"):
    paths = [f"/{name.lower()}-{number}" for number in range(count)]
    site.pages |= {"/": page("Home", f"Welcome to {site.port}.", paths)}
    site.pages |= {path: article(f"{name} {site.port} {path}") for path in paths}
    return paths


def test_the_next_run_carries_on_after_max_pages(site, quick_crawl, find):
    fill(site, 12)
    summary = quick_crawl(max_pages=8)["site"]
    assert len(site.seen) == 8
    assert any("max_pages = 8" in note for note in summary.notes)
    quick_crawl()
    assert len(find("report")) == 12


def test_well_linked_pages_come_first(site, quick_crawl):
    paths = fill(site, 20)
    site[paths[0]] = article("First", links=[paths[-1]])
    quick_crawl(max_pages=4, at_once=1)
    assert site.paths == ["/", paths[0], paths[-1]]


def test_neither_revisits_nor_discovery_starve(site, quick_crawl):
    old = fill(site, 20)
    quick_crawl()
    new = fill(site, 20, "Notice")
    site.seen.clear()
    quick_crawl(all=True, max_pages=12)
    assert min(len(set(site.paths) & set(old)), len(set(site.paths) & set(new))) >= 4


def test_many_seeds_leave_budget_for_discovery(site, quick_crawl):
    seeds = fill(site, 10)
    site.pages |= {path: article(path, links=[f"{path}-more"]) for path in seeds}
    quick_crawl(start=[site.url(path) for path in seeds], max_pages=8)
    assert sum(path.endswith("-more") for path in site.paths) == 4


@pytest.fixture
def three_sites(make_site, write_vertical, quick_crawl):
    def crawl(**keys):
        sites = [make_site() for _ in range(3)]
        for each in sites:
            paths = fill(each, 40)
            each.pages |= {path: article(f"{each.port}{path}", links=[sites[2].url("/")]) for path in paths}
        write_vertical(sources={"web": {"start": [each.url("/") for each in sites], "include": "*", **keys}})
        quick_crawl(at_once=2)
        return [len(each.paths) for each in sites]

    return crawl


def test_a_well_linked_site_gets_more_of_the_budget(three_sites):
    first, second, linked = three_sites(max_pages=45)
    assert linked > 2 * max(first, second)


def test_breadth_covers_every_site_alike(three_sites):
    counts = three_sites(max_pages=45, strategy="breadth")
    assert max(counts) - min(counts) <= 1


def test_depth_covers_one_site_fully(three_sites):
    assert max(three_sites(max_pages=45, strategy="depth")) == 41


def test_max_per_host_bounds_each_site(three_sites):
    assert three_sites(max_per_host=10) == [10, 10, 10]


def test_depth_is_the_shortest_way_known(site, quick_crawl, why, find):
    site.pages |= {f"/{n}": article(f"Step {n}", links=[f"/{n + 1}"]) for n in range(1, 5)}
    site["/"] = page("Home", "Welcome.", ["/1"])
    quick_crawl(max_depth=2)
    answer = why(site.url("/3"))
    assert (answer.state, answer.depth, answer.referrer) == ("out_of_scope", 3, site.url("/2"))
    assert "max_depth = 2" in answer.reason
    site["/"] = page("Home", "Welcome.", ["/1", "/2"])
    quick_crawl()
    assert len(find("step")) == 3


def test_the_queue_is_bounded_and_loses_nothing(site, quick_crawl, find):
    fill(site, 12)
    assert any("max_queue" in note for note in quick_crawl(max_queue=8)["site"].notes)
    assert len(find("report")) <= 8
    quick_crawl()
    assert len(find("report")) == 12


def test_a_full_vertical_says_so_and_keeps_refreshing(site, write_vertical, quick_crawl, find):
    fill(site, 12)
    write_vertical(max_documents=5, sources={"site": {"start": site.url("/")}})
    assert any("is full" in note for note in quick_crawl()["site"].notes)
    site["/report-0"] = article("Harbour reopens")
    quick_crawl(all=True)
    assert (len(find("*")), find("harbour")) == (5, [site.url("/report-0")])


def test_a_full_news_vertical_drops_its_oldest_articles(site, write_vertical, quick_crawl, find):
    paths = fill(site, 6)
    write_vertical(max_documents=3, sources={"news": {"kind": "news", "feeds": site.url("/feed")}})
    for newest in (3, 6):
        site["/feed"] = feed({site.url(path): time.time() - 9000 + 600 * n for n, path in enumerate(paths[:newest])})
        quick_crawl()
    assert find("report", sort="oldest") == [site.url(path) for path in paths[3:]]


def test_news_is_fetched_newest_first_and_backfill_bounds_the_archive(site, quick_crawl):
    now = time.time()
    ages = {"/undated": None, "/last-week": 5 * DAY, "/morning": 6 * 3600, "/ancient": 30 * DAY, "/noon": 3600}
    site.pages |= {"/": page("Home"), **{path: article(path) for path in ages}}
    site["/recent"] = sitemap({site.url(path): age and now - age for path, age in ages.items()})
    children = {site.url("/old"): now - 90 * DAY, site.url("/map-2019-01.xml"): None, site.url("/recent"): now}
    site["/map"] = sitemap(children, index=True)
    quick_crawl(kind="news", sitemaps=site.url("/map"), at_once=1)
    assert site.paths[2:] == ["/recent", "/noon", "/morning", "/last-week", "/undated"]


def test_a_source_of_feeds_alone_takes_what_they_list_and_follows_no_links(
    site, make_site, write_vertical, quick_crawl
):
    other = make_site()
    other["/a"] = article("Harbour reopens", links=["/b"])
    site["/feed"] = feed({other.url("/a"): None})
    write_vertical(sources={"news": {"feeds": site.url("/feed")}})
    quick_crawl()
    assert other.paths == ["/a"]


def test_a_feed_whose_entries_are_all_outside_is_reported_with_the_line_to_add(site, quick_crawl):
    site["/"], site["/feed"] = page("Home"), feed({"https://elsewhere.example/a": None})
    notes = quick_crawl(feeds=site.url("/feed"))["site"].notes
    assert any('"https://elsewhere.example/*"' in note for note in notes)


def test_nothing_is_fetched_outside_the_hours(site, quick_crawl):
    later = datetime.now() + timedelta(hours=2)
    summary = quick_crawl(hours=f"{later:%H:%M}-{later + timedelta(hours=1):%H:%M}")["site"]
    assert site.seen == []
    assert summary.reached
    assert any("hours" in note for note in summary.notes)


def test_time_limit_ends_a_run(site, quick_crawl, clock):
    fill(site, 12)
    site["/report-0"] = lambda seen: clock.advance(3600) or article("Slow")
    assert any("time_limit" in note for note in quick_crawl(time_limit="30m", at_once=1)["site"].notes)
    assert site.paths == ["/", "/report-0"]


def test_an_outcome_that_comes_twice_or_late_changes_nothing(site, write_vertical):
    site["/"] = article("Harbour reopens")
    vertical, now = write_vertical(sources={"site": {"start": site.url("/")}}), time.time()
    frontier = Frontier(vertical)
    frontier.begin(now)
    with pytest.raises(BusyError, match="already being crawled"):
        Frontier(vertical).begin(now)
    [expired] = frontier.lease(9, lambda *_: 9, now)
    late = fetch(expired, vertical.sources["site"], now)
    frontier.release([expired])
    site["/"] = article("Pier opens")
    [lease] = frontier.lease(9, lambda *_: 9, now)
    outcome = fetch(lease, vertical.sources["site"], now)
    frontier.apply([outcome, late, outcome], now)
    assert frontier.finish(now)[0].fetched == 1
    frontier.close()
    with search.open("test") as opened:
        assert [version.title for version in opened.history(site.url("/"))] == ["Pier opens"]
