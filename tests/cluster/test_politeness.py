"""A server sees a cluster as one crawler."""

import asyncio
import itertools
import time

import pytest

from searchbot.cluster.host_locks import RedisHostLocks
from tests.cluster.servers import ended
from tests.site import Reply, article, status


def fill(site, pages, wait=0.0):
    site["/"] = article(f"Front {site.port}", links=[f"/{number}" for number in range(pages)])
    for number in range(pages):
        site[f"/{number}"] = Reply(article(f"Page {site.port} {number}"), wait=wait)


def gaps(requests):
    return [later.time - earlier.time for earlier, later in itertools.pairwise(requests)]


def test_three_workers_share_each_servers_limits(make_site, write_vertical, workers, coordinator, find):
    delayed, narrow, asking, busy, quick = sites = [make_site() for _ in range(5)]
    fill(delayed, 14)
    fill(narrow, 14, wait=0.4)
    fill(asking, 5)
    fill(busy, 10, wait=0.1)
    fill(quick, 30)
    asking["/robots.txt"] = Reply("User-agent: *\nCrawl-delay: 1.5", type="text/plain")
    refusals = [status(429, Retry_After=3)]
    busy["/3"] = lambda seen: refusals.pop() if refusals else article("Page at last")
    keys = [{"delay": 0.5}, {"per_host": 2}, {}, {}, {}]
    write_vertical(
        sources={f"s{site.port}": {"start": site.url("/"), **own} for site, own in zip(sites, keys, strict=True)}
    )
    running = workers("a", "b", "c")
    ended(coordinator())
    for worker in running:
        ended(worker)

    assert len(find("page")) == 14 + 14 + 5 + 10 + 30
    assert len({seen.headers["User-Agent"] for seen in delayed.page_requests}) > 1
    assert min(gaps(delayed.seen)) >= 0.4
    assert min(gaps(asking.page_requests)) >= 1.3
    slow_pages = [seen for seen in narrow.page_requests if seen.path != "/"]
    assert min(min(gaps(slow_pages[::2])), min(gaps(slow_pages[1::2]))) >= 0.4
    assert gaps(busy.seen)[[seen.path for seen in busy.seen].index("/3")] >= 2.9
    assert quick.page_requests[-1].time < asking.page_requests[-1].time


@pytest.fixture
def two(registry):
    host_locks = RedisHostLocks(registry), RedisHostLocks(registry)
    yield host_locks
    for each in host_locks:
        each.close()


def test_a_host_lock_keeps_its_gap_and_width_whatever_a_workers_clock_says(two, monkeypatch):
    first, second = two
    assert asyncio.run(first.enter("spaced", 50, 2)) is None
    assert asyncio.run(first.enter("narrow", 0, 1)) is None
    monkeypatch.setattr(time, "time", lambda: 4e9)
    assert 30 < asyncio.run(second.enter("spaced", 50, 2)).seconds <= 50
    assert asyncio.run(second.enter("narrow", 0, 1))
    asyncio.run(first.leave("narrow", 0))
    assert asyncio.run(second.enter("narrow", 0, 1)) is None


def test_host_locks_are_closed_without_redis_and_remember_after_it_lost_them(server, two):
    first, second = two
    assert asyncio.run(second.enter("spaced", 50, 1)) is None
    asyncio.run(first.pause("paused", 600, "It asked."))
    server.stop()
    assert asyncio.run(first.enter("other", 0, 1))

    server.start()
    assert asyncio.run(second.enter("spaced", 50, 1)).seconds > 30
    time.sleep(1)
    asyncio.run(first.renew())
    wait = asyncio.run(second.enter("paused", 0, 1))
    assert (wait.seconds > 500, wait.pause) == (True, "It asked.")
