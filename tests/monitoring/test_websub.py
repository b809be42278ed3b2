"""WebSub against a hub on loopback, with the real crawl and server."""

import hmac
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

import search
from search.websub import subscriber
from tests.add.test_add import rss
from tests.site import Reply, article, status

PUBLIC = "https://search.example/"
HEADERS = {"Link": '</a,b>; rel=next, </Topic?a=1>; rel="self"', "Last-Modified": "Sat, 14 Mar 2026 09:30:00 GMT"}


class _Hub(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        is_old_address = self.path == "/old"
        self.server.requests += [] if is_old_address else [form]
        self.send_response(307 if is_old_address else self.server.status)
        self.send_header("Location", "/hub")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Hub)
    server.requests, server.status, server.url = [], 202, f"http://127.0.0.1:{server.server_port}/old"
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def publish(site, write_vertical):
    def publish(hub_url, *paths, websub=True):
        links = f'<link xmlns="http://www.w3.org/2005/Atom" rel="hub" href="{hub_url}"/>'
        body = rss(*map(site.url, paths)).body.replace("<channel>", f"<channel>{links}")
        site["/feed"] = Reply(body, type="text/xml", headers=HEADERS)
        for path in paths:
            site[path] = article(f"Harbour {path}")
        write_vertical(sources={"daily": {"kind": "news", "feeds": site.url("/feed"), "websub": websub}})

    return publish


def keep_up(later=0):
    with search.open("test") as vertical:
        subscriber.keep_up(vertical.settings, vertical.db, PUBLIC + "websub/", time.time() + later)


def states():
    with search.open("test") as vertical:
        return [(each.state, each.error) for each in vertical.status().subscriptions]


def is_due(url):
    with search.open("test") as vertical:
        return vertical.db.one("SELECT due FROM urls WHERE url = ?", (url,))["due"] <= time.time()


def verify(client, form, **changes):
    parameters = {"mode": form["hub.mode"], "topic": form["hub.topic"], "challenge": "abc", "lease_seconds": 1000}
    parameters = {f"hub.{name}": value for name, value in (parameters | changes).items()}
    return client.get(urlsplit(form["hub.callback"]).path, params=parameters)


def push(client, form, secret, algorithm="sha256"):
    body = rss("https://elsewhere.example/forged").body.encode()
    signature = f"{algorithm}={hmac.new(secret.encode(), body, algorithm).hexdigest()}"
    return client.post(urlsplit(form["hub.callback"]).path, content=body, headers={"X-Hub-Signature": signature})


def eventually(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("It never came about.")


def test_a_signed_push_gets_the_article_into_a_running_crawl(site, hub, publish, start, serve, find, searchbot):
    publish(hub.url, "/a")
    start("crawl", "test", "--follow")
    client = serve(public_url=PUBLIC)
    eventually(lambda: hub.requests)
    [form] = hub.requests
    assert (form["hub.mode"], form["hub.topic"]) == ("subscribe", site.url("/Topic?a=1"))
    assert form["hub.callback"].startswith(PUBLIC + "websub/")
    assert verify(client, form).text == "abc"

    publish(hub.url, "/a", "/b")
    # Last-Modified is as before, so an ordinary poll, which may come at any time, learns nothing.
    changed, before = site.pages["/feed"], len(site.seen)
    site["/feed"] = lambda seen: Reply(status=304) if "If-Modified-Since" in seen.headers else changed
    assert push(client, form, form["hub.secret"]).status_code == 202
    eventually(lambda: len(find("harbour")) == 2)
    assert any(each.path == "/feed" and "If-Modified-Since" not in each.headers for each in site.seen[before:])
    assert f"active: {site.url('/Topic?a=1')}" in searchbot("status", "test").stdout


def test_a_subscription_from_its_request_to_its_end(site, hub, publish, crawl, serve):
    publish(hub.url, "/a", websub=False)
    crawl()
    keep_up()
    assert (hub.requests, states()) == ([], [])

    publish(hub.url, "/a")
    client = serve()
    assert states() == [("waiting", "")]
    keep_up()
    [form] = hub.requests
    for wrong in ({"topic": site.url("/other")}, {"mode": "unsubscribe"}, {"challenge": ""}):
        assert verify(client, form, **wrong).status_code == 404
    assert states() == [("requested", "")]
    assert verify(client, form, topic=site.url("/%54opic?a=1")).text == "abc"
    assert verify(client, form).text == "abc"

    assert not is_due(site.url("/feed"))
    push(client, form, "another secret")
    push(client, form, form["hub.secret"], "md5")
    client.post(urlsplit(form["hub.callback"]).path, content=b"unsigned")
    assert not is_due(site.url("/feed"))
    push(client, form, form["hub.secret"], "sha1")
    assert is_due(site.url("/feed"))

    keep_up(later=700)
    assert len(hub.requests) == 1
    keep_up(later=800)
    assert (hub.requests[1:], states()) == ([form], [("active", "")])
    assert verify(client, form, mode="denied", reason="Private").status_code == 200
    assert verify(client, form).status_code == 404
    assert states() == [("failing", "The hub denied it. Private")]

    site["/feed"] = status(410)
    crawl(code=1)
    keep_up()
    assert hub.requests[-1]["hub.mode"] == "unsubscribe"
    assert verify(client, hub.requests[-1]).text == "abc"
    assert (states(), push(client, form, form["hub.secret"]).status_code) == ([], 410)


def test_a_hub_that_fails_is_tried_again_and_a_private_one_never(hub, publish, crawl):
    publish(hub.url.replace("127.0.0.1", "localhost"), "/a")
    crawl()
    keep_up()
    assert "private address" in states()[0][1]
    assert not hub.requests

    publish(hub.url, "/a")
    crawl()
    hub.status = 503
    for later in (0, 10, 40):
        keep_up(later)
    assert len(hub.requests) == 2
    assert ("failing", "The server answers HTTP 503.") in states()
