"""Sites that need JavaScript, in the system's Chromium."""

import contextlib
import itertools
import os
import re
import signal
import socket
import subprocess
from importlib.util import find_spec

import pytest
from scrapy.settings import Settings

import search
from search.assistants.reading import read
from search.model import State
from searchbot.rendering.installed import browser_path
from tests.cluster.conftest import make_redis  # noqa: F401
from tests.render import sites
from tests.site import Reply, article, page, prose, redirect, status

pytestmark = pytest.mark.skipif(
    not (find_spec("scrapy_playwright") and browser_path(Settings())), reason="it needs the extra render and Chromium"
)
built = pytest.mark.skipif(not sites.BUILD.is_dir(), reason="scripts/build-js-sites has not been run")


def shell(script):
    return f'<!doctype html><title>App</title><div id="app"></div><script type="module">{script}</script>'


def writes(words, links=()):
    return f"document.querySelector('#app').innerHTML = `{article(words, links=links).partition('<body>')[2]}`;"


@built
def test_docsify_and_a_vite_app_are_read_and_followed_through_changes(make_site, write_vertical, searchbot, find, why):
    manual, shop = make_site(), make_site()
    setup = f"# Setup\n\n{prose(1)}\n\n## Proxies\n\nA walrus. {prose(2)} [Back](/?id=top) [Up](/guide/setup?id=setup)"
    sites.docsify(
        manual, {"README": f"# Welcome\n\n{prose(0)}", "guide/setup": setup, "old": f"# Narwhal\n\n{prose(3)}"}
    )
    sites.vite(shop, {"home": ("Shop", prose(4), ["/kettle", "/old/kettle"]), "kettle": ("Kettle", prose(5))})
    write_vertical(
        render="auto", per_host=2, sources={"manual": {"start": manual.url()}, "shop": {"start": shop.url()}}
    )
    searchbot("crawl", "test")
    pages = [manual.url("/"), manual.url("/#/guide/setup"), manual.url("/#/old"), shop.url("/"), shop.url("/kettle")]
    assert sorted(find("*")) == sorted(pages)
    with search.open("test") as vertical:
        link = vertical.search("walrus").hits[0].link
        assert link == manual.url("/#/guide/setup?id=proxies")
        assert read([vertical], link, 0, 100).text.startswith("Proxies")
    assert (why(shop.url("/old/kettle")).state, why(shop.url("/old/kettle")).target) == (State.MOVED, pages[-1])
    assert "/photo.png" not in shop.paths

    manual["/guide/setup.md"] = sites.markdown(setup.replace("walrus", "puffin"))
    del manual["/old.md"]
    shop["/api/kettle.json"] = status(501)
    searchbot("crawl", "test", "--all")
    assert (find("puffin"), find("narwhal"), find("kettle")) == ([pages[1]], [], [pages[-1]])
    assert why(pages[2]).state is State.GONE
    assert "501" in why(pages[-1]).reason


def test_add_and_status_ask_for_it_and_auto_remembers_the_host(site, crawl, searchbot, find):
    site["/"] = shell(f"setTimeout(() => {{ {writes('Lighthouse')} }}, 2500)")
    late = "<script>document.body.append('Comments by a puffin.')</script>"
    site["/half"] = article("Half") + late
    site["/whole"] = article("Whole", prose("whole", 1200)) + late
    assert 'render = "auto"' in searchbot("add", "test", site.url(), "--delay", 0).stderr
    crawl()
    assert 'render = "auto"' in searchbot("status", "test").stdout
    crawl(render="auto")
    assert find("lighthouse") == [site.url("/")]
    site["/"] = article("No shell any more", links=["/half", "/whole"])
    crawl()
    assert (find("puffin"), find("whole")) == ([site.url("/half")], [site.url("/whole")])


def test_auto_renders_a_shell_that_has_a_few_words_of_its_own(site, crawl, find):
    site["/"] = shell(writes("Lighthouse")) + "<h1>Harbour Ltd</h1><p>Your browser is out of date."
    crawl(render="auto")
    assert find("lighthouse") == [site.url("/")]


def test_the_browsers_requests_obey_the_rules_of_the_crawl(site, make_site, write_vertical, searchbot, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    private, other, blocked, cdn = make_site("127.0.0.2"), make_site("127.0.0.3"), make_site(), make_site()
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.2", 0))
        udp.setblocking(False)
        asked = [private.url(), other.url(), blocked.url(), cdn.url("/lib"), "/to-private", "/closed", "/data"]
        script = f"""
            new WebSocket("ws://{private.address}:{private.port}/");
            const peer = new RTCPeerConnection({{iceServers: [{{urls: "stun:127.0.0.2:{udp.getsockname()[1]}"}}]}});
            peer.createDataChannel("x"); peer.setLocalDescription();
            window.open("{private.url()}"); navigator.sendBeacon("/beacon");
            new Worker(URL.createObjectURL(new Blob(['fetch("{private.url()}")'])));
            document.body.insertAdjacentHTML("beforeend", `<img src="/a.png"><video src="/a.mp4" autoplay></video>
                <link rel="preconnect" href="{private.url()}"><iframe src="{private.url()}"></iframe>
                <style>@font-face {{font-family: f; src: url(/a.woff2)}} body {{font-family: f}}</style>`);
            await Promise.allSettled({asked}.map((url) => fetch(url)));
            {writes("Lighthouse", ["#!/second"])}
            const widget = document.querySelector("article").appendChild(document.createElement("div"));
            widget.attachShadow({{mode: "open"}}).innerHTML = "<p>A shadowy walrus.</p>";
        """
        site["/"], site["/to-private"] = shell(script), redirect(private.url())
        site["/robots.txt"] = Reply("User-agent: *\nDisallow: /closed", type="text/plain")
        keys = {"start": site.url(), "render": "always", "delay": 0.2, "headers": {"X-Key": "${SECRET}"}}
        write_vertical(block=[blocked.url("/*")], sources={"site": keys, "other": {"start": other.url()}})
        shown = searchbot("preview", "test", site.url(), "--full").stdout
        with pytest.raises(BlockingIOError):
            udp.recv(1)
    assert all(words in shown for words in ("Lighthouse", "A shadowy walrus.", site.url("/#!/second")))
    assert (private.connections, other.connections, blocked.connections) == ([], [], [])
    assert sorted(site.paths) == ["/", "/data", "/to-private"]
    assert {seen.headers["X-Key"] for seen in site.seen} == {"hunter2"}
    assert (cdn.paths, {seen.headers["X-Key"] for seen in cdn.seen}) == (["/lib"], {None})
    assert site.seen[-1].time - site.seen[0].time >= 0.15 * (len(site.seen) - 1)


def browsers_of(process):
    """The Chromium processes among its descendants, without the script that may have started them."""
    lines = subprocess.run(["ps", "-wwAo", "pid=,ppid=,args="], capture_output=True, text=True).stdout.splitlines()
    rows = [line.split(None, 2) for line in lines]
    family = {str(process.pid)}
    for _ in range(3):
        family |= {pid for pid, parent, _ in rows if parent in family}
    return [
        int(row[0]) for row in rows if row[0] in family and re.match(r"(?!\S*/sh ).* --remote-debugging-pipe", row[2])
    ]


def test_a_hung_or_crashed_browser_costs_a_worker_one_page(site, write_vertical, start, make_redis, find, why):  # noqa: F811
    def sends(number, times):
        count = itertools.count()

        def reply(_):
            for pid in browsers_of(worker) if next(count) < times else ():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, number)
            return Reply("{}", headers={"Cache-Control": "no-store"})

        return reply

    site["/"] = page("Front", prose("front"), ["/loop", "/crash", "/freeze", "/fine"])
    site["/loop"], site["/fine"] = shell("while (true);"), shell(writes("Fine"))
    site["/crash"], site["/crash.json"] = shell("await fetch('/crash.json')"), sends(signal.SIGKILL, 9)
    site["/freeze"] = shell("await fetch('/freeze.json');" + writes("Thawed"))
    site["/freeze.json"] = sends(signal.SIGSTOP, 1)
    write_vertical(
        scrapy={"DOWNLOAD_TIMEOUT": 12}, sources={"site": {"start": site.url(), "render": "auto", "per_host": 4}}
    )
    redis = make_redis().url
    worker, coordinator = start("worker", "test", "--redis", redis), start("crawl", "test", "--redis", redis)
    assert (coordinator.wait(120), worker.wait(30)) == (0, 0), worker.stderr.read()
    assert {site.url("/"), site.url("/fine")} <= set(find("*"))
    # It has no second try left if it has gone down with /crash before.
    assert find("thawed") or "time limit" in why(site.url("/freeze")).reason
    assert "time limit" in why(site.url("/loop")).reason
    assert "crashed" in why(site.url("/crash")).reason
    assert "Traceback" not in worker.stderr.read()


def test_a_missing_browser_is_named_in_one_line(site, write_vertical, searchbot):
    options = {"PLAYWRIGHT_LAUNCH_OPTIONS": {"executable_path": "/no/such/chrome"}}
    write_vertical(scrapy=options, sources={"site": {"start": site.url(), "render": "auto"}})
    [line] = searchbot("crawl", "test", code=1).stderr.splitlines()
    assert "apt install chromium" in line
