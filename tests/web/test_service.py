"""`searchbot run` as a process of its own, and the peers that a server meets."""

import os
import re
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack
from urllib.request import ProxyHandler

import feedparser
import httpx
import pytest

from search.document import Document
from searchbot.service.listening import SharedListener, listen
from tests.conftest import ROOT
from tests.site import article
from tests.web.reading import OWNER, TOKEN, samples

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
NGINX_CONF = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    server { listen 127.0.0.1:%(port)s; %(locations)s }
}
"""


def eventually(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.2)
    raise AssertionError("It did not happen in two minutes.")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
def test_run_crawls_serves_from_several_workers_restarts_a_crawl_and_stops_cleanly(
    site, write_vertical, start, home, monkeypatch
):
    monkeypatch.setenv("SEARCHBOT_TOKEN", TOKEN)
    site["/"], site["/late"] = article("Harbour opens"), article("Ferry sails")
    write_vertical(sources={"site": {"start": site.url()}})
    log = home / "log"
    with log.open("wb") as file:
        run = start("run", "test", "--port", "0", "--workers", "2", "--access-log", stderr=file)
    address = re.search(r"http://\S+", run.stdout.readline())[0]
    # Each request has a connection of its own, so that both workers answer.
    with httpx.Client(base_url=address, trust_env=False, timeout=120, headers={"Connection": "close"}) as client:
        searches = []

        def finds(word):
            searches.append(client.get("/api/search", params={"q": word}))
            return searches[-1].json().get("total")

        eventually(lambda: finds("harbour"))
        os.kill(int(re.search(r"runs as process (\d+)", log.read_text(encoding="utf-8"))[1]), signal.SIGKILL)
        write_vertical(sources={"site": {"start": [site.url(), site.url("/late")]}})
        eventually(lambda: finds("ferry"))

        assert client.get("/metrics").status_code == 401
        figures = samples(client.get("/metrics", headers=OWNER))
        assert figures["searchbot_search_seconds_count", None] == len(searches)
        assert figures["searchbot_pages", "indexed"] == 2
        assert client.get("/health").json() == {"status": "ok", "documents": 2}
        assert client.get(f"/owner/login?token={TOKEN}").status_code == 303
        assert {client.get("/owner").status_code for _ in range(6)} == {200}
        assert [client.get(f"/owner/login?token={n}").status_code for n in range(22)] == [403] * 20 + [429] * 2

    run.terminate()
    assert run.wait(120) == 0
    lines = log.read_text(encoding="utf-8")
    assert all(re.match(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d", line) for line in lines.splitlines())
    assert [text in lines for text in ("starts again", "GET /health", "2 documents in all")] == [True] * 3
    assert [text in lines for text in (TOKEN, "Traceback")] == [False] * 2


def test_a_feed_reader_gets_the_feed_with_the_password(write_vertical, store, serve, monkeypatch):
    monkeypatch.setenv("READERS", "sesame")
    store(write_vertical(password="${READERS}"), [(Document("https://a.example/", "Tide", "Tide tables"), None)])
    address = str(serve().base_url.join("/feed.atom?q=tide"))
    assert feedparser.parse(address, handlers=[ProxyHandler({})]).status == 401
    feed = feedparser.parse(address.replace("//", "//reader:sesame@"), handlers=[ProxyHandler({})])
    assert (feed.bozo, [entry.title for entry in feed.entries]) == (False, ["Tide tables"])


@pytest.mark.skipif(NGINX is None, reason="there is no nginx")
def test_a_proxy_at_another_address_is_believed_only_once_it_is_named(newsroom, serve, tmp_path, monkeypatch):
    """With the manual's own nginx block. The proxy is 127.0.0.2, and its readers are 127.0.0.3 and 127.0.0.4."""
    [block] = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/deploying.md").read_text(encoding="utf-8"), re.S)
    locations = ""
    for folder, believed in (("unnamed", "127.0.0.1"), ("named", "127.0.0.2")):
        monkeypatch.setenv("FORWARDED_ALLOW_IPS", believed)
        behind = serve(newsroom, public_url=f"https://example.org/{folder}/").base_url.port
        locations += block.replace("/news/", f"/{folder}/").replace(":8000/;", f":{behind}/; proxy_bind 127.0.0.2;")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "nginx.conf").write_text(NGINX_CONF % {"port": port, "locations": locations}, encoding="utf-8")

    def sign_in(folder, reader, tokens):
        transport = httpx.HTTPTransport(local_address=reader, retries=8, verify=False)
        with httpx.Client(transport=transport, base_url=f"http://127.0.0.1:{port}/{folder}/", timeout=60) as client:
            claims = ({"X-Forwarded-For": f"203.0.113.{n}"} for n in range(99))  # The proxy overwrites them.
            return [client.get(f"owner/login?token={token}", headers=next(claims)).status_code for token in tokens][-1]

    with subprocess.Popen([NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        try:
            for folder, for_the_second_reader in (("unnamed", 429), ("named", 303)):
                assert sign_in(folder, "127.0.0.3", range(21)) == 429
                assert sign_in(folder, "127.0.0.4", [TOKEN]) == for_the_second_reader
        finally:
            proxy.terminate()


def test_a_worker_leaves_the_rest_of_a_burst_of_connections_to_the_others():
    with listen("127.0.0.1", 0) as listener, ExitStack() as stack:
        first, second = (stack.enter_context(SharedListener(listener)) for _ in range(2))
        for _ in range(3):
            stack.enter_context(socket.create_connection(listener.getsockname()))
        first.accept()[0].close()
        with pytest.raises(BlockingIOError):
            first.accept()
        for worker in (second, first):
            worker.accept()[0].close()
