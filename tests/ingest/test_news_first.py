import time

from search.frontier.newsfirst import LONGEST_HOLD, STALL_TIMEOUT, NewsFirst
from tests.listings import sitemap
from tests.site import article


def holding(*, searchable=True):
    first = NewsFirst(lambda: searchable)
    first.begin(0)
    first.count(1, 0)
    assert first.holds(0)
    return first


def test_a_silent_host_holds_up_the_others_only_briefly():
    assert not holding().holds(STALL_TIMEOUT + 1)


def test_a_long_transaction_is_not_taken_for_a_silent_host():
    first = holding()
    first.count(-1, 1)
    assert first.holds(3 * STALL_TIMEOUT)


def test_a_slow_index_is_waited_for_but_not_for_ever():
    first = holding(searchable=False)
    first.count(-1, 1)
    for now in (2, 2 * STALL_TIMEOUT, 4 * STALL_TIMEOUT, LONGEST_HOLD + 1):
        assert not first.none_is_waiting()
        assert first.holds(now) == (now < LONGEST_HOLD)


def test_undated_sitemaps_wait_where_another_has_todays_articles(site, quick_crawl, write_vertical):
    now, archives = time.time(), [f"/part-{letter}" for letter in "abcd"]
    site["/index"] = sitemap({site.url("/current"): now, **dict.fromkeys(map(site.url, archives))}, index=True)
    site["/current"], site["/today"] = sitemap({site.url("/today"): now}), article("Today")
    site.pages |= dict.fromkeys(archives, sitemap({}))
    write_vertical(kind="news", sources={"daily": {"sitemaps": site.url("/index")}})
    quick_crawl()
    assert site.paths[:3] == ["/index", "/current", "/today"]
    assert sorted(site.paths[3:]) == archives
