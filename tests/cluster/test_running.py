"""Starting, watching and stopping a cluster."""

import json
import os
import signal

from searchbot.cluster.status import cluster_status
from tests import preloaded
from tests.cluster.servers import PAGES, ended, hears, until
from tests.conftest import ROOT
from tests.site import Reply, article


def test_workers_come_and_go_and_scrapy_crawl_is_one(
    home, site, library, make_redis, start, searchbot, worker_file, find, monkeypatch
):
    server = make_redis(password="hunter2")
    url = server.url.replace("//", "//:hunter2@")
    library.hold(after=15)
    crawl = start("crawl", "test", "--redis", url)
    assert hears(crawl, "There are no workers").endswith(f"searchbot worker test --redis {server.url}\n")
    assert site.seen == []

    monkeypatch.setenv("REDIS_URL", url)
    first = start("worker", worker_file("first"))
    other = start("worker", worker_file("other", delay=2))
    assert "they differ in delay (sources.site)" in ended(other, code=2)
    until(lambda: library.held)
    # The status is that of the last heartbeat, and the site can be ahead of it.
    until(lambda: any(each.rate and each.fetched and each.holding for each in cluster_status("test", url).workers))
    status = json.loads(searchbot("status", worker_file("first"), "--redis", server.url, "--json").stdout)
    assert status["coordinator"].endswith(f":{crawl.pid}")
    (listed,) = status["workers"]
    assert listed["name"].endswith(f":{first.pid}")
    assert min(listed["rate"], listed["fetched"], listed["holding"]) > 0
    first.send_signal(signal.SIGTERM)
    said = ended(first)
    hears(crawl, "has left")
    library.go()

    machine = worker_file("scrapy").parent.parent
    environment = {"SCRAPY_SETTINGS_MODULE": "searchbot.settings", "SEARCHBOT_HOME": machine, "PYTHONPATH": ROOT}
    command = ["scrapy", "crawl", "test", "-s", f"REDIS_URL={url}", "-L", "DEBUG"]
    scrapy = preloaded.run(*command, cwd=machine, env=os.environ | environment)
    assert scrapy.returncode == 0
    said += scrapy.stderr + ended(crawl)
    assert "'finish_reason': 'finished'" in said
    assert "hunter2" not in said
    assert len(find("page")) == PAGES
    assert not list(home.glob("*/data"))


def test_a_worker_waits_for_the_next_crawl_and_with_follow_stays(site, write_vertical, workers, coordinator, find):
    site["/"], site["/a"] = article("Front", links=["/a"]), article("Harbour")
    write_vertical(sources={"site": {"start": site.url("/")}})
    (staying,) = workers("staying", options=["--follow"])
    hears(staying, "Waiting for a coordinator")
    ended(coordinator())
    assert find("harbour") == [site.url("/a")]

    site["/robots.txt"] = Reply("User-agent: *\nDisallow: /a", type="text/plain")
    ended(coordinator("--all"))
    assert find("harbour") == []

    (late,) = workers("late")
    hears(late, "Waiting for a coordinator")
    for process in (staying, late):
        process.terminate()
        ended(process)


def test_under_follow_an_edit_reaches_the_whole_cluster(make_site, write_vertical, server, start, coordinator, why):
    old, new = make_site(), make_site()
    old["/"], new["/"] = article("Old"), article("New")
    write_vertical(sources={"old": {"start": old.url("/")}})
    crawl, worker = coordinator("--follow"), start("worker", "test", "--redis", server.url, "--follow")
    until(lambda: old.paths)
    write_vertical(sources={"old": {"start": old.url("/")}, "new": {"start": new.url("/")}})
    until(lambda: why(new.url("/")).state == "indexed")
    for process in (crawl, worker):
        process.send_signal(signal.SIGINT)
        ended(process)
