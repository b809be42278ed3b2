"""A folder on disk is crawled like a site."""

import io
import os
import shutil
import zipfile
from pathlib import Path

import pytest

import search
from search.errors import VerticalError
from search.folders import Folder, NotReadError
from search.model import Lease, Result, State
from search.scope import Scope
from searchbot.leases.outcomes import request_for
from searchbot.middlewares.errors import NotFetched
from searchbot.middlewares.folders import respond
from tests.conftest import ROOT
from tests.media.files import picture
from tests.site import article, prose, redirect
from tests.web.conftest import serve  # noqa: F401

TOP = "folder://share.test/"
PDF = ROOT / "searchbot/demo/publishers/sea-level.pdf"


def write(path, words):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{words}\n\n{prose(words)}", encoding="utf-8")


@pytest.fixture
def share(home):
    write(home / "share/notes.txt", "Harbour notes")
    write(home / "outside/secret.txt", "Confidential")
    return home / "share"


def test_a_folder_is_added_and_followed_through_changes_and_an_outage(share, home, searchbot, find, why):
    odd = "R&D #1/Prüfung 100%; ok?.md"
    for name, words in {odd: "Lighthouse", "a/b/deep.txt": "Walrus", "a/gone.txt": "Narwhal"}.items():
        write(share / name, words)
    for name in (".git/config", "~$notes.txt"):
        write(share / name, "Confidential")
    (share / "link.txt").symlink_to(home / "outside/secret.txt")
    (share / "linked").symlink_to(home / "outside")
    os.mkfifo(share / "pipe")
    assert "share: new source" in searchbot("add", "test", "share").stdout
    searchbot("crawl", "test")
    assert find("lighthouse") == [TOP + "R&D%20%231/Pr%C3%BCfung%20100%25%3B%20ok%3F.md"]
    assert len(find("*")) == 4
    assert "symbolic link" in why(TOP + "link.txt").reason
    assert "indexed" in searchbot("why", "test", share / odd).stdout
    unchanged = why(find("lighthouse")[0]).last_fetch

    before = (share / "notes.txt").stat()
    write(share / "notes.txt", "Harbour plans")
    os.utime(share / "notes.txt", (before.st_atime, before.st_mtime - 3600))  # As when a backup is restored.
    write(share / "a/new.txt", "Puffin")
    (share / "a/gone.txt").unlink()
    (share / "a/b").rename(share / "moved")
    searchbot("crawl", "test")
    assert (find("plans"), find("puffin"), find("narwhal")) == ([TOP + "notes.txt"], [TOP + "a/new.txt"], [])
    assert find("walrus") == [TOP + "moved/deep.txt"]
    assert why(TOP + "a/b/deep.txt").state is State.GONE
    assert why(find("lighthouse")[0]).last_fetch == unchanged
    with search.open("test") as vertical:
        assert [each.title for each in vertical.history(TOP + "notes.txt")] == ["Harbour notes", "Harbour plans"]

    share.rename(home / "unmounted")
    share.mkdir()
    done = searchbot("crawl", "test", "--all", code=1)
    assert "taken for an outage" in done.stdout + done.stderr
    assert len(find("*")) == 4
    share.rmdir()
    (home / "unmounted").rename(share)
    (share / "a/new.txt").unlink()
    searchbot("crawl", "test")
    assert len(find("*")) == 3
    assert why(TOP + "notes.txt").failures == 0


def test_hits_open_at_the_base_url_or_through_serve(share, home, site, write_vertical, searchbot, find, serve):  # noqa: F811
    shutil.copy(PDF, share / "report.pdf")
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("drawings/plan.dwg", prose("plan", 6000))
    (share / "blueprints.zip").write_bytes(packed.getvalue())
    (share / "grey heron.jpg").write_bytes(picture().body)
    (home / "outside/a.jpg").write_bytes(picture().body)
    (share / "birds.html").write_text(article("Birds", '<img src="./grey heron.jpg"><img src="../outside/a.jpg">'))
    write(share / "private/pay.txt", "Confidential")
    write(home / "public/Ferry times.txt", "Ferry")
    (home / "public/urls.txt").write_text(site.url("/unlinked") + "\n" + TOP + "notes.txt", encoding="utf-8")
    site["/docs/"] = article("Front", links=["/docs/in", TOP + "notes.txt", f"file://{home}/outside/secret.txt"])
    site["/docs/in"] = redirect(TOP + "private/pay.txt")
    sources = {
        "share": {"folder": "share", "exclude": ["private"], "media": True},
        "public": {"folder": "public", "base_url": site.url("/files")},
        "site": {"start": site.url("/docs/")},
    }
    write_vertical(sources=sources)
    searchbot("crawl", "test")
    assert find("ferry") == [site.url("/files/Ferry%20times.txt")]
    assert find("confidential") == []
    assert sorted(site.paths) == ["/docs/", "/docs/in"]

    with search.open("test") as vertical:  # It was written moments ago.
        assert vertical.document(TOP + "notes.txt").published.timestamp() == int((share / "notes.txt").stat().st_mtime)

    client = serve()
    [hit] = client.get("/api/search", params={"q": "type:pdf"}).json()["hits"]
    opened = client.get(hit["link"])
    assert (opened.content, opened.headers["Content-Type"]) == (PDF.read_bytes(), "application/pdf")
    assert 'href="./file?url=folder%3A%2F%2Fshare.test%2Fblueprints.zip"' in client.get("/search?q=blueprints").text
    assert client.get("/file", params={"url": TOP + "blueprints.zip"}).content == packed.getvalue()
    assert find("type:image") == [TOP + "grey%20heron.jpg"]
    assert 'href="./file?url=folder%3A%2F%2Fshare.test%2Fbirds.html"' in client.get("/search?q=type:image").text
    assert client.get("/thumbnail", params={"url": TOP + "grey%20heron.jpg"}).headers["Content-Type"] == "image/jpeg"
    assert "Harbour notes" in client.get("/file", params={"url": TOP + "notes.txt"}).text
    for path in ("private/pay.txt", "../outside/secret.txt", "..%2Foutside%2Fsecret.txt", ""):
        assert client.get("/file", params={"url": TOP + path}).status_code == 404
    (share / "report.pdf").unlink()
    (share / "report.pdf").symlink_to(home / "outside/secret.txt")
    assert "Confidential" not in client.get(hit["link"]).text


@pytest.fixture
def folder(share, write_vertical):
    vertical = write_vertical(sources={"share": {"folder": "share"}})
    return Folder(vertical, vertical.sources["share"])


@pytest.mark.parametrize(
    "path",
    ["../outside/secret.txt", "..%2Foutside%2Fsecret.txt", "linked/secret.txt", "/notes.txt", "notes.txt?", "%00"],
)
def test_no_url_opens_what_is_outside_or_a_file_by_a_second_name(folder, home, path):
    (folder.path / "linked").symlink_to(home / "outside")
    with pytest.raises((NotReadError, FileNotFoundError)):
        folder.open(TOP + path)


def test_a_share_that_is_unmounted_inside_the_folder_is_an_outage(folder, monkeypatch):
    def fetch(etag=None):
        return respond(folder, request_for(Lease(1, 1, TOP + "sales/q1.txt", "share", etag=etag)), 2**20)

    write(folder.path / "sales/q1.txt", "Sales")
    mounts = {Path("/"), folder.path.resolve() / "sales"}
    monkeypatch.setattr(os.path, "ismount", mounts.__contains__)
    etag = fetch().headers["ETag"].decode()
    assert fetch(etag).status == 304
    (folder.path / "sales/q1.txt").unlink()
    for result in (Result.GONE, Result.FAILED):
        with pytest.raises(NotFetched) as ending:
            fetch(etag)
        assert ending.value.result is result
        mounts.discard(folder.path.resolve() / "sales")


def test_no_other_source_leads_into_a_folder(share, write_vertical):
    sources = {
        "share": {"folder": "share"},
        "files": {"folder": "share", "base_url": "https://files.example/"},
        "feed": {"feeds": "https://blog.example/feed"},
        "web": {"start": "https://blog.example/", "include": "*"},
    }
    scope = Scope(write_vertical(sources=sources))
    for finder in ("feed", "web"):
        assert scope.decide(TOP + "notes.txt", finder, listed=True).source is None
        assert scope.decide("https://files.example/notes.txt", finder, listed=True).source == finder


@pytest.mark.parametrize("pattern", ["*/old/*", "/old/*", "old", "old/", "{share}/old/*", "*.txt"])
def test_exclude_takes_patterns_and_paths(share, write_vertical, pattern):
    keys = {"folder": "share", "base_url": "https://files.example/pub", "exclude": pattern.format(share=share)}
    scope = Scope(write_vertical(sources={"share": keys}))
    assert "exclude pattern" in scope.decide("https://files.example/pub/old/a.txt").reason
    assert scope.decide("https://files.example/pub/older/a.pdf").source == "share"


@pytest.mark.parametrize(
    "keys", [{"folder": "a", "start": "https://a.example"}, {"start": "a.example", "base_url": "https://a.example"}]
)
def test_keys_that_do_not_go_together_are_refused(write_vertical, keys):
    with pytest.raises(VerticalError, match="folder"):
        write_vertical(sources={"share": keys})
