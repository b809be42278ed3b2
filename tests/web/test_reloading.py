"""A server that keeps running while its files change, and one that serves several verticals."""

import os

import feedparser
import pytest

from search.document import Document
from search.web import reloading
from tests.site import prose
from tests.web.reading import TOKEN, visit

PATHS = (
    "/",
    "/search?q=tide",
    "/api/search?q=tide",
    "/feed.atom",
    "/cached?url=https://a.example/",
    "/api/complete?q=t",
)


def statuses(client, **options):
    return {client.get(path, **options).status_code for path in PATHS}


def saved_a_while_ago(vertical):
    os.utime(vertical.path, (0, vertical.path.stat().st_mtime - 60))


def test_an_edited_file_holds_from_the_next_request_and_a_broken_one_fails_closed(
    write_vertical, store, serve, monkeypatch, caplog
):
    monkeypatch.setenv("READERS", "sesame")
    vertical = write_vertical()
    store(vertical, [(Document("https://a.example/", "Tide tables"), None)])
    client = serve()
    assert statuses(client) == {200}

    write_vertical(title="Private tides", password="${READERS}")
    assert (statuses(client), statuses(client, auth=("", "sesame"))) == ({401}, {200})
    assert "Private tides" in client.get("/", auth=("", "sesame")).text

    monkeypatch.setattr(reloading, "_SAVING_SECONDS", 50)
    for half_saved in ("", 'title = "Private tides"'):
        vertical.path.write_text(half_saved, encoding="utf-8")
        assert client.get("/").status_code == 401

    for broken in ('password = "${READERS}', 'password = "${NOT_SET}"', 'pasword = "${READERS}"'):
        vertical.path.write_text(broken, encoding="utf-8")
        assert statuses(client) == statuses(client, auth=("", "sesame")) == {503}
        assert client.get("/health").status_code == 503
    assert "NOT_SET" in caplog.text
    assert caplog.text.count("pasword") == 1
    assert "pasword" not in client.get("/").text
    vertical.path.unlink()
    assert statuses(client) == {503}

    saved_a_while_ago(write_vertical())
    assert statuses(client) == {200}


def test_a_data_folder_that_is_moved_away_is_noticed(write_vertical, store, serve):
    vertical = write_vertical()
    store(vertical, [(Document("https://a.example/old", "Tide tables"), None)])
    client = serve()
    assert visit(client, "/search", q="tide").hits == ["https://a.example/old"]
    vertical.data.rename(vertical.data.with_name("away"))
    assert "searchbot crawl test" in visit(client, "/search", q="tide").text
    store(vertical, [(Document("https://a.example/new", "Tide tables"), None)])
    assert visit(client, "/search", q="tide").hits == ["https://a.example/new"]


@pytest.fixture
def both(write_vertical, store, monkeypatch):
    monkeypatch.setenv("STAFF", "sesame")
    for name, keys in (("news", {"title": "The News"}), ("wiki", {"title": "Secret wiki", "password": "${STAFF}"})):
        page = Document(f"https://{name}.example/", f"Tide {name}word. {prose(name)}", "Tide")
        store(write_vertical(name, **keys), [(page, name)])
    return "news", "wiki"


def test_several_verticals_are_searched_as_one_as_far_as_the_reader_may_see_them(both, serve):
    client = serve(*both)
    for path in ("/", "/search?q=tide", "/api/search?q=tide", "/feed.atom", "/api/complete?q=wiki", "/owner"):
        assert not any(secret in client.get(path).text for secret in ("wiki.example", "wikiword", "Secret"))
    assert client.get("/cached?url=https://wiki.example/").status_code == 404
    assert [client.get(path).status_code for path in ("/news/", "/wiki/", "/wiki/api/search?q=a")] == [200, 401, 401]

    client.auth = ("", "sesame")
    shown = visit(client, "/search", q="tide")
    assert sorted(shown.hits) == ["https://news.example/", "https://wiki.example/"]
    assert {client.get(link).status_code for link in shown.links(".more a")} == {200}
    assert {hit["vertical"] for hit in client.get("/api/search?q=tide").json()["hits"]} == {"news", "wiki"}
    assert len(feedparser.parse(client.get("/feed.atom").content).entries) == 2
    assert client.get("/health").json()["documents"] == 2
    assert visit(client, "/").click("Secret wiki").hits == ["https://wiki.example/"]
    assert visit(client, "/wiki").hits == ["https://wiki.example/"]
    assert "/wiki/widget.js" in visit(client, "/wiki/owner/login", token=TOKEN).text


def test_a_sub_path_that_is_also_one_of_our_paths_is_stripped_only_once(serve, newsroom):
    client = serve(newsroom, public_url="https://example.org/api/")
    for path in ("/api/search?q=hospital", "/api/api/search?q=hospital"):
        assert client.get(path).json()["total"] == 1
    assert len(visit(client, "/search?q=hospital").hits) == 1
    assert client.get("/api/static/style.css").status_code == 200
