"""Gaps are measured by threads of a busy machine, so each bound leaves room for a late clock reading."""

import email.utils
import statistics
import time
from types import SimpleNamespace

import pytest
from scrapy.core.downloader import Slot
from scrapy.extensions.throttle import AutoThrottle
from scrapy.http import Response

from searchbot.middlewares import politeness
from tests.crawl.world import STAND_IN_DNS, ended, gaps, in_turn
from tests.site import Reply, article, status

PAGES = [f"/{number}" for number in range(5)]


def slow(site, seconds):
    for path, text in list(site.pages.items()):
        site[path] = Reply(text, wait=seconds)
    site.fallback = Reply("Not here", 404, wait=seconds)


@pytest.fixture(scope="module")
def web(shared_world):
    web = shared_world
    web.site("paced", PAGES, delay=0.5, per_host=4)
    slow(web.site("single", PAGES), 0.3)
    slow(web.site("wide", PAGES, per_host=5), 1)
    slow(web.site("throttled", PAGES[:3], delay=0.05, per_host=2), 0.8)
    slow(web.site("shared", PAGES[:3], load_share=0.1), 0.1)
    web.site("asks", PAGES)["/1"] = in_turn(status(429, Retry_After=2), article("Asked"))
    dated = lambda _: status(503, Retry_After=email.utils.formatdate(time.time() + 3.5, usegmt=True))  # noqa: E731
    replies = in_turn(dated, lambda _: article("Dated"))
    web.site("dated", ["/a"])["/a"] = lambda seen: replies(seen)(seen)
    away = web.site("away", PAGES)
    away.pages |= dict.fromkeys(PAGES, status(503, Retry_After=7200))
    web.site("hiccup", ["/a"])["/a"] = in_turn(status(500), status(502), article("Hiccup"))
    patchy = web.site("patchy", [f"/{number}" for number in range(30)])
    patchy.pages |= {f"/{number}": status(500) for number in range(20)}
    dying = web.site("dying", [f"/{number}" for number in range(400)])
    dying.pages |= {f"/{number}": status(503) for number in range(400)}
    web.write(contact="https://example.org/bot")
    web.summary = web.run("crawl", "test").stderr
    return web


def test_the_delay_is_a_floor(web):
    assert len(web["paced"].paths) == 6
    assert min(gaps(web["paced"].seen)) > 0.35
    assert statistics.mean(gaps(web["paced"].seen)) > 0.48


def test_per_host_bounds_the_requests_in_flight(web):
    assert min(gaps(web["single"].seen)) >= 0.3
    assert min(gaps(web["wide"].seen)) < 1


def test_autothrottle_slows_down_for_a_slow_server(web):
    assert min(gaps(web["throttled"].page_requests)) > 0.25


def test_load_share_rests_in_proportion_to_the_servers_time(web):
    assert min(gaps(web["shared"].seen)) >= 0.95


@pytest.mark.parametrize(("name", "path"), [("asks", "/1"), ("dated", "/a")])
def test_a_short_retry_after_pauses_the_whole_host_and_is_waited_out(web, name, path):
    seen = web[name].seen
    refused = [request.path for request in seen].index(path)
    assert seen[refused + 1].time - seen[refused].time >= 1.95
    assert web.state(name, path) == "indexed"


def test_a_long_retry_after_is_reported_and_holds_in_the_next_crawl(web):
    assert len(web["away"].paths) == 2
    assert "Retry-After" in web.summary
    assert "Retry-After" in web.run("crawl", "test.away", "--all", code=1).stderr
    assert len(web["away"].paths) == 2


def test_an_error_is_retried_after_growing_waits(web):
    first, second = gaps([seen for seen in web["hiccup"].seen if seen.path == "/a"])
    assert first >= 1
    assert second >= 2
    assert web.state("hiccup", "/a") == "indexed"


def test_broken_pages_do_not_cost_the_good_ones(web):
    assert {web.state("patchy", f"/{number}") for number in range(20, 30)} == {"indexed"}
    assert web.state("patchy", "/0") == "failing"
    assert web["patchy"].paths.count("/0") <= 4


def test_a_host_that_fails_throughout_is_left_alone(web):
    assert len(set(web["dying"].paths)) < 300


def test_the_user_agent_names_the_bot_and_the_contact(web):
    assert {seen.headers["User-Agent"] for seen in web["paced"].seen} == {"searchbot/0.1 (+https://example.org/bot)"}


def test_the_delay_holds_between_two_processes(world):
    site = world.site("site", source=False)
    for name in "ab":
        site[f"/{name}/"] = article(name, links=[f"/{name}{path}" for path in PAGES])
        site.pages |= {f"/{name}{path}": article(name + path) for path in PAGES}
        world.sources[name] = {"start": site.url(f"/{name}/")}
    world.write(delay=0.5)
    for process in [world.start("crawl", f"test.{name}") for name in "ab"]:
        ended(process)
    assert len(site.paths) == 12
    assert min(gaps(site.seen)) > 0.3


def test_the_delay_holds_from_one_run_to_the_next(world):
    site = world.site("site", robots="User-agent: *\nDisallow: /")
    world.write(delay=6)
    world.run("crawl", "test", code=1)
    second = world.start("crawl", "test")
    ended(second, code=1)
    assert min(gaps(site.seen)) > 5.8


def test_hosts_on_one_address_share_a_higher_ceiling(world):
    site = world.site("site", source=False)
    site["/robots.txt"] = Reply("User-agent: *\nDisallow: /", wait=2)
    world.sources["many"] = {"start": [f"http://host{number}.test:{site.port}/" for number in range(24)]}
    world.write(delay=0.1, scrapy=STAND_IN_DNS)
    world.run("crawl", "test", code=1)
    times = sorted(seen.time for seen in site.seen)
    assert times[1] - times[0] < 2
    assert times[politeness.IP_FACTOR] - times[0] >= 2


@pytest.mark.parametrize(
    ("header", "date", "seconds"),
    [
        ("120", "", 120),
        ("9" * 400, "", politeness.MAX_RETRY_AFTER),
        ("Thu, 01 Jan 1970 00:02:00 GMT", "", 20),
        ("Thu, 01 Jan 1970 00:02:00 GMT", "Thu, 01 Jan 1970 00:01:00 GMT", 60),
        ("Thu, 01 Jan 1970 00:00:01 GMT", "", 0),
        ("-5", "", None),
        ("soon", "", None),
    ],
)
def test_retry_after_is_seconds_or_a_date_by_the_servers_clock(header, date, seconds):
    assert politeness.retry_after(header, date, now=100) == seconds


def test_autothrottle_returns_to_the_delay_and_no_further_and_slows_for_quick_503s():
    def after(delay, latency, code):
        slot = Slot(1, politeness.delay_after(code, delay, latency, floor=1), 0)
        AutoThrottle._adjust_delay(limits, slot, latency, Response("http://a.test/", code))
        return slot.delay

    limits = SimpleNamespace(mindelay=1, maxdelay=60, target_concurrency=1)
    for code in (200, 304):
        gap = after(1, 8, code)
        assert gap == 8
        for _ in range(20):
            gap = after(gap, 0.01, code)
        assert gap == 1
    assert after(gap, 0.01, 503) == 2
