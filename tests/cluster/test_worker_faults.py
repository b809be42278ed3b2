"""Whatever happens to a worker, the crawl ends as a local one does, within the minute that `ended` allows."""

import signal
import time

from tests.cluster.servers import PAGES, ended, hears, until
from tests.crawl.world import refusing_socket
from tests.site import article

CLOGGED = """
import asyncio

class Clogged:
    async def process_item(self, item):
        if item["url"][-1].isdigit():
            await asyncio.sleep(600)
        return item
"""


def agents(requests):
    return {seen.headers["User-Agent"] for seen in requests}


def test_the_work_of_a_killed_and_of_a_frozen_worker_passes_on(
    local_crawl, library, workers, coordinator, stored, find
):
    killed, frozen, healthy = workers("killed", "frozen", "healthy")
    library.hold(only=lambda seen: agents([seen]) <= {"killed", "frozen"} - agents(library.held))
    with library.closed():
        crawl = coordinator()
        for _ in range(3):
            hears(crawl, "has joined")
    until(lambda: agents(library.held) >= {"killed", "frozen"})
    killed.kill()
    frozen.send_signal(signal.SIGSTOP)
    library.go()

    said = ended(crawl)
    assert all(f":{lost.pid} has been silent" in said for lost in (killed, frozen))
    frozen.send_signal(signal.SIGCONT)
    assert "The crawl is complete" in ended(frozen)
    assert "The crawl is complete" in ended(healthy)
    assert stored() == local_crawl
    assert len(local_crawl[0]) == PAGES + 2
    assert len(find("page")) == PAGES


def test_a_worker_that_wakes_does_not_blame_a_server_for_its_own_time_outs(
    site, write_vertical, workers, coordinator, find
):
    def freeze_the_asker(seen):
        del site["/robots.txt"]
        worker.send_signal(signal.SIGSTOP)
        until(lambda: awake)
        time.sleep(1)
        return ""

    awake = []
    site["/"], site["/a"], site["/robots.txt"] = article("Page", links=["/a"]), article("Page A"), freeze_the_asker
    write_vertical(sources={"site": {"start": site.url("/")}})
    (worker,) = workers("only", scrapy={"DOWNLOAD_TIMEOUT": 8})
    crawl = coordinator()
    hears(crawl, "has been silent")
    worker.send_signal(signal.SIGCONT)
    awake.append(True)

    ended(crawl)
    ended(worker)
    assert len(find("page")) == 2


def test_a_slow_worker_gets_less_and_its_work_passes_on(local_crawl, home, site, library, workers, coordinator, stored):
    (home / "slow").mkdir()
    (home / "slow" / "clogged.py").write_text(CLOGGED, encoding="utf-8")
    workers("slow", scrapy={"ITEM_PIPELINES": {"clogged.Clogged": 500}})
    workers("quick")

    with library.closed():
        crawl = coordinator()
        for _ in range(2):
            hears(crawl, "has joined")
    ended(crawl)
    slow = [seen for seen in site.page_requests if agents([seen]) == {"slow"}]
    assert 0 < len(slow) < PAGES / 2
    assert stored() == local_crawl


def test_a_server_that_one_worker_cannot_reach_is_left_to_another(
    local_crawl, site, library, workers, coordinator, stored, monkeypatch
):
    with refusing_socket() as closed:
        with library.closed():
            workers("healthy")
            hears(crawl := coordinator(), "has joined")
            monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{closed.getsockname()[1]}")
            workers("cut-off", scrapy={"RETRY_TIMES": 0})
            monkeypatch.delenv("http_proxy")
            hears(crawl, "has joined")
        ended(crawl)
    assert agents(site.seen) == {"healthy"}
    assert stored() == local_crawl
