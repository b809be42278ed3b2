"""Stopping, crashing and running on."""

import json
import os
import random
import shutil
import signal
import sys
from collections import Counter

import pytest

import search
from tests.conftest import ROOT
from tests.crawl.world import ended, until
from tests.site import Reply, article, redirect, status

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="they send POSIX signals")


def tree(world, size):
    site = world.site("site", per_host=8)
    for number in range(size):
        children = [f"/{child}" for child in range(4 * number + 1, min(4 * number + 5, size))]
        site[f"/{number or ''}"] = Reply(article(f"Page {number}", links=children), wait=0.01)
    world.write()
    return site, sorted(site.url(path) for path in site.pages)


def documents(world):
    with search.open(world.path) as vertical:
        return {record.url: (record.title, record.text) for record in vertical.matches("page")}


def test_a_crawl_killed_at_any_moment_carries_on_and_ends_as_a_clean_one(world):
    site, everything = tree(world, 200)
    for number in range(60, 200, 14):
        site[f"/{number}"] = article(f"Page {number}", links=[f"/moved/{number}", f"/print/{number}", "/gone"])
        site[f"/moved/{number}"], site[f"/print/{number}"] = redirect("/7"), site.pages[f"/{number}"]
    world.run("crawl", "test")
    clean = documents(world)
    shutil.rmtree(world.home / "data")
    site.seen.clear()
    for moment in sorted(random.Random(7).sample(range(1, 200), 3)):
        before = set(site.paths)
        start = len(site.paths)
        process = world.start("crawl", "test")
        until(lambda moment=moment, start=start: len(set(site.paths)) >= moment and len(site.paths) > start)
        process.kill()
        ended(process, code=-signal.SIGKILL)
        assert len(before & set(site.paths[start:])) <= 50
    before, start = set(site.paths), len(site.paths)
    world.run("crawl", "test")
    assert len(before & set(site.paths[start:])) <= 50
    assert sorted(clean) == everything
    assert documents(world) == clean
    world.run("check", "test")


def test_ctrl_c_stops_cleanly_and_the_next_crawl_carries_on(world):
    site = world.site("site", ["/a", "/hangs", "/b", "/c"])
    site["/hangs"] = Reply("", wait=170)
    world.write()
    process = world.start("crawl", "test")
    until(lambda: "/hangs" in site.paths)
    busy = world.run("crawl", "test.site", code=1).stderr
    assert busy == "test.site is already being crawled by another process.\n"
    process.send_signal(signal.SIGINT)
    assert "The next crawl carries on" in ended(process).stderr
    assert site.url("/") in world.find("site")
    assert world.state("site", "/hangs") == "queued"
    site["/hangs"] = article("site wakes")
    world.run("crawl", world.path)
    assert len(world.find("site")) == 5
    assert {path for path, count in Counter(site.paths).items() if count > 1} == {"/", "/hangs"}


def test_ctrl_c_reaches_the_child_processes_too_and_shows_no_traceback(world):
    site = world.site("site", robots=Reply("", wait=170))
    world.write()
    process = world.start("crawl", "test", fresh=True, start_new_session=True)
    until(lambda: site.seen)
    os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in ended(process).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it sets the limits of another process")
def test_a_full_disk_stops_the_crawl_with_one_line_and_a_sound_store(world):
    """A fresh process has no room to unpack the language model. A fork has the model, and fills the store."""
    import resource

    def limit(process=0):
        resource.prlimit(process, resource.RLIMIT_FSIZE, (600_000, 600_000))

    _, everything = tree(world, 150)
    messages = [ended(world.start("crawl", "test", fresh=True, preexec_fn=limit), code=1).stderr]
    limit((fork := world.start("crawl", "test")).pid)
    messages.append(ended(fork, code=1).stderr)
    for message in messages:
        assert "Traceback" not in message
        assert "disk" in message.splitlines()[-1]
    world.run("crawl", "test")
    assert world.find("page") == everything


def test_a_time_limit_gives_back_what_has_not_started(world):
    site = world.site("site", ["/a", "/b"], "User-agent: *\nCrawl-delay: 55", time_limit="2s")
    world.write()
    assert "time_limit" in world.run("crawl", "test").stderr
    assert site.paths == []


def test_follow_takes_up_submissions_and_edits_survives_broken_ones_and_stops_on_sigterm(world):
    site = world.site("site")
    site["/unlinked"] = article("Submitted")
    world.write()
    log = world.home / "log"
    with log.open("w", encoding="utf-8") as stderr:
        process = world.start("crawl", "test", "--follow", stderr=stderr)
    try:
        until(lambda: site.paths)
        with search.open(world.path) as vertical:
            vertical.submit([site.url("/unlinked")])
        until(lambda: world.find("submitted"))
        assert site.paths == ["/", "/unlinked"]
        for count, keys in enumerate([{"dealy": 1}, {"scrapy": {"ITEM_PIPELINES": {"no.such.Pipeline": 1}}}], 1):
            world.write(**keys)
            until(lambda count=count: log.read_text(encoding="utf-8").count("goes on with the settings") == count)
        added = world.site("added")
        world.site("denied")["/"] = status(403)
        world.write(revisit={"min": "1s"})
        until(lambda: added.paths.count("/") >= 2)
        added["/"], added["/new"] = article("added home", links=["/new"]), article("Breaking")
        until(lambda: "/new" in added.paths and "HTTP 403" in log.read_text(encoding="utf-8"))
        assert log.read_text(encoding="utf-8").count("HTTP 403") == 1
    finally:
        process.terminate()
        ended(process)
    assert world.find("breaking") == [added.url("/new")]
    assert "Traceback" not in log.read_text(encoding="utf-8")


def test_an_export_keeps_its_documents_when_follow_starts_again(world):
    first = world.site("first")
    world.write()
    shutil.copy(ROOT / "scrapy.cfg", world.home)
    process = world.start("crawl", "test", "-a", "follow=1", "-O", "items.jsonl", "-L", "ERROR", program="scrapy")
    try:
        until(lambda: first.paths and world.find("first"))
        second = world.site("second")
        world.write()
        until(lambda: second.paths and world.find("second"))
    finally:
        process.terminate()
        ended(process)
    lines = (world.home / "items.jsonl").read_text(encoding="utf-8").splitlines()
    assert {json.loads(line)["url"] for line in lines} == {first.url(), second.url()}
