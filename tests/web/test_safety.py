import json
import re
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import urlopen

import httpx
import pytest

from search.api import OpenVertical
from search.document import Document
from search.web import access
from search.web.service import Service
from searchbot.service.listening import listen
from tests.web.reading import TOKEN, Shown, visit


@pytest.fixture
def news(serve, newsroom):
    """A server for each test, since these get themselves locked out."""
    return serve(newsroom)


def test_on_loopback_a_foreign_host_header_is_refused(news):
    for host, status in {
        "localhost:1": 200,
        "[::1]": 200,
        "other.example": 400,
        "localhost.other.example": 400,
    }.items():
        assert news.get("/health", headers={"Host": host}).status_code == status
    assert "Harbour" not in news.get("/", headers={"Host": "other.example"}).text


def test_pages_may_load_nothing_from_elsewhere_and_keep_the_query_to_themselves(news):
    headers = news.head("/search?q=harbour").headers
    assert headers["content-type"].startswith("text/html")
    assert "default-src 'none'" in headers["content-security-policy"]
    assert headers["referrer-policy"] == "same-origin"


def test_the_owners_page_needs_the_token(news):
    assert [visit(news, path).status for path in ("/owner", "/owner/login?token=wröng")] == [403, 403]
    assert news.get("/owner", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
    shown = visit(news, "/owner/login", token=TOKEN)
    assert (shown.status, shown.url.path, shown.url.query) == (200, "/owner", b"")
    assert TOKEN not in str(dict(news.cookies))
    assert "indexed" in visit(news, "/owner", url="post.example/1").texts("[role=status]")[0]
    assert "not a web address" in visit(news, "/owner", url="mailto:a").texts("[role=alert]")[0]


def test_the_owners_actions_need_the_forms_own_token(news):
    decision = {"id": 1, "action": "reject"}
    assert news.post("/owner/submissions", data=decision).status_code == 403
    csrf = visit(news, "/owner/login", token=TOKEN).root.cssselect("[name=csrf]")[0].value
    assert news.post("/owner/submissions", data=decision).status_code == 403
    signed = {**decision, "csrf": csrf}
    assert news.post("/owner/submissions", data=signed, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert news.post("/owner/submissions", data=signed).status_code == 200
    news.post("/owner/logout", data={"csrf": csrf})
    assert visit(news, "/owner").status == 403


def test_signing_out_ends_the_session_on_every_worker_and_for_every_copy_of_the_cookie(write_vertical, serve):
    write_vertical()
    client, other = serve(), serve()
    page = client.get("/owner/login", params={"token": TOKEN})
    copied = {"Cookie": page.request.headers["Cookie"]}
    assert page.headers["cache-control"] == "no-store"
    assert other.get("/owner", headers=copied).status_code == 200
    client.post("/owner/logout", data={"csrf": Shown(client, page).root.cssselect("[name=csrf]")[0].value})
    assert client.get("/owner", headers=copied).status_code == other.get("/owner", headers=copied).status_code == 403


def test_a_session_ends_with_its_time_or_its_token(newsroom, tmp_path):
    def sessions(token):
        server = SimpleNamespace(options=SimpleNamespace(token=token, scratch=tmp_path), files=[newsroom])
        return access.OwnerSessions(Service(server, [OpenVertical(newsroom)]))

    session = sessions(TOKEN).begin(now=0)
    assert sessions(TOKEN).is_valid(session, now=60)
    assert not sessions(TOKEN).is_valid(session, now=access.SESSION_SECONDS)
    assert not sessions("another").is_valid(session, now=60)
    assert not sessions(TOKEN).is_valid("9" + session, now=60)


def test_a_password_covers_readers_and_does_not_make_them_the_owner(serve, write_vertical, store, monkeypatch):
    monkeypatch.setenv("READERS", "sésame:1")
    store(write_vertical(password="${READERS}"), [(Document("https://post.example/1", "Tide"), None)])
    client = serve()
    for path in ("/", "/api/search?q=a", "/feed.atom", "/cached?url=post.example/1", "/openapi.json", "/submit"):
        assert client.get(path).status_code == client.get(path, auth=("me", "wrong")).status_code == 401
        assert client.get(path, auth=("me", "sésame:1")).status_code == 200
    assert client.get("/").headers["www-authenticate"].startswith("Basic ")
    assert client.get("/", headers={"Authorization": "Basic a"}).status_code == 401
    assert client.get("/owner", auth=("me", "sésame:1")).status_code == 403
    assert client.get("/health").status_code == 200


def test_guessing_is_cut_short(news):
    assert [news.get(f"/owner/login?token={n}").status_code for n in range(21)] == [403] * 20 + [429]
    assert news.get(f"/owner/login?token={TOKEN}").status_code == 429


def test_one_slow_query_does_not_block_other_requests(news, monkeypatch):
    begun, released, search = threading.Event(), threading.Event(), OpenVertical.search

    def slow_for_one_word(vertical, query, **options):
        if query == "slow":
            begun.set()
            assert released.wait(60)
        return search(vertical, query, **options)

    monkeypatch.setattr(OpenVertical, "search", slow_for_one_word)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(news.get, "/search?q=slow")
        assert begun.wait(60)
        assert len(visit(news, "/search", q="hospital").hits) == 1
        released.set()
        assert slow.result().status_code == 200


def test_a_crash_is_answered_in_the_usual_form_and_gives_nothing_away(news, monkeypatch):
    def crash(*arguments, **options):
        raise RuntimeError("/srv/secret")

    monkeypatch.setattr(OpenVertical, "search", crash)
    news.headers["Connection"] = "close"  # uvicorn hangs up after a crash.
    shown, answer = visit(news, "/search", q="tide"), news.get("/api/search?q=tide")
    assert (shown.status, answer.status_code) == (500, 500)
    assert answer.json()["error"] in shown.text
    assert "secret" not in shown.text


def test_serve_prints_its_address_and_token_warns_of_private_pages_and_stops_cleanly(write_vertical, site, start):
    write_vertical(sources={"wiki": {"start": site.url(), "auth": {"user": "bot", "password": "${WIKI}"}}})
    server = start("serve", "test", "--port", "0", "--workers", "1", "--public-url", "https://example.org/find")
    address = re.search(r"http://127\S+", server.stdout.readline())[0]
    token = re.search(r"https://example.org/find/owner/login\?token=(\S+)", server.stdout.readline())[1]
    with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
        assert client.get("/owner/login", params={"token": token}).status_code == 303
    with pytest.raises(HTTPError) as refusal:  # httpx would not send so long a URL.
        urlopen(f"{address}api/search?q={'a' * 300_000}", timeout=60)
    assert "2000 characters" in json.load(refusal.value)["error"]
    server.send_signal(signal.SIGTERM)
    stderr = server.communicate(timeout=60)[1]
    assert server.returncode == 0
    assert "wiki is crawled with credentials" in stderr


def test_serve_takes_its_secrets_from_the_environment_and_prints_none(write_vertical, start, monkeypatch):
    write_vertical(password="${READERS}")
    monkeypatch.setenv("READERS", "sesame")
    monkeypatch.setenv("SEARCHBOT_TOKEN", TOKEN)
    server = start("serve", "test", "--port", "0", "--workers", "1", fresh=True)
    printed = server.stdout.readline() + server.stdout.readline()
    assert TOKEN not in printed
    with httpx.Client(base_url=re.search(r"http://\S+", printed)[0], trust_env=False, timeout=60) as client:
        assert client.get("/").status_code == 401
        assert client.get(f"/owner/login?token={TOKEN}", auth=("", "sesame")).status_code == 303


@pytest.mark.parametrize("value", [None, ""])
def test_serve_does_not_start_without_its_password(write_vertical, searchbot, monkeypatch, value):
    write_vertical(password="${SEARCHBOT_TEST_READERS}")
    if value is not None:
        monkeypatch.setenv("SEARCHBOT_TEST_READERS", value)
    assert "SEARCHBOT_TEST_READERS" in searchbot("serve", "test", "--port", "0", code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "named"),
    [(("a,c",), "c.toml"), (("a,api",), "/api/"), (("a", "--public-url", "/news/"), "--public-url")],
)
def test_serve_names_a_bad_argument(write_vertical, searchbot, arguments, named):
    write_vertical("a"), write_vertical("api")
    assert named in searchbot("serve", *arguments, "--port", "0", code=2).stderr


def test_connections_send_without_waiting_for_an_acknowledgement():
    with listen("127.0.0.1", 0) as server, socket.create_connection(server.getsockname()), server.accept()[0] as ours:
        assert ours.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_port_in_use_is_one_line(write_vertical, searchbot):
    write_vertical()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in searchbot("serve", "test", "--port", taken.getsockname()[1], code=1).stderr
