"""Odd pages, redirects and the limits."""

import gzip
import socketserver
import threading
import time
import zlib

import pytest

from searchbot.links import MAX_LINKS, find_links
from tests.site import Reply, article, page, prose, redirect, status

LINKED = "/cookie /session /loop /ping /moved /reloads /refresh /noscript /bomb /large /farm /frames /odd /tagged /gz"
OTHER = article("Something else", prose("else", 1200))
PARTIAL = {
    "/202": Reply(OTHER, 202),
    "/204": Reply("", 204),
    "/206": Reply(OTHER, 206, {"Content-Range": "bytes 0-99/9999"}),
    "/cut-gzip": Reply(gzip.compress(OTHER.encode())[:-500], headers={"Content-Encoding": "gzip"}),
    "/cut-deflate": Reply(zlib.compress(OTHER.encode())[:-500], headers={"Content-Encoding": "deflate"}),
}
ROWS = b"day,level\n" * 2**19
TOO_LARGE = {
    "/atlas.pdf": Reply(b"%PDF-1.7\n".ljust(5 * 2**20), type="application/pdf"),
    "/ledger.xlsx": Reply(b"PK\x03\x04".ljust(30, b"\0") + b"xl/workbook.xml".ljust(5 * 2**20), type="binary/data"),
    "/tides.csv": Reply(gzip.compress(ROWS), headers={"Content-Encoding": "gzip"}, type="text/csv"),
}


class Endless(socketserver.StreamRequestHandler):
    def handle(self):
        path = self.rfile.readline().split()[1].decode()
        kind, chunk, pause = {
            "/film": ("video/mp4", b"\0\0\0\x18ftypmp42" + bytes(65524), 0.002),
            "/stream.csv": ("text/csv", ROWS[:65536], 0.002),
            "/drip": ("text/html", b"<p>more</p>", 0.1),
        }.get(path, (None, b"", 0))
        self.wfile.write(f"HTTP/1.0 {200 if kind else 404} -\r\nContent-Type: {kind}\r\n\r\n".encode())
        for _ in range(3000 if kind else 0):
            self.wfile.write(chunk)
            self.server.sent[path] = self.server.sent.get(path, 0) + len(chunk)
            time.sleep(pause)


@pytest.fixture(scope="module")
def web(shared_world):
    web = shared_world
    site = web.site("site", [*LINKED.split(), "/header", "/withdrawn", "/small.zip", "/huge.zip", *PARTIAL, *TOO_LARGE])
    site.pages |= TOO_LARGE
    for path, size in (("/small.zip", 2**16), ("/huge.zip", 5 * 2**20)):
        site[path] = Reply(b"PK\x03\x04".ljust(30, b"\0") + b"photos/one.raw".ljust(size), type="application/zip")
    site["/cookie"] = lambda seen: (
        article("Cookie") if seen.headers["Cookie"] == "ok=1" else status(302, Location="/cookie", Set_Cookie="ok=1")
    )
    site["/session"] = redirect("/session?PHPSESSID=abc123", 302)
    site["/session?PHPSESSID=abc123"] = article("Session")
    site["/loop"], site["/ping"], site["/pong"] = redirect("/loop"), redirect("/pong"), redirect("/ping")
    site["/moved"] = redirect("/größer".encode().decode("latin-1"))
    site["/reloads"] = article("Reloads", head='<meta http-equiv="refresh" content="0; url=/reloads">')
    site["/refresh"] = page("Moved", head="<meta http-equiv=Refresh content=\"0;URL='/refreshed'\">")
    site["/header"] = Reply(page("Moved"), headers={"Refresh": "0; url=/refreshed"})
    site["/withdrawn"] = Reply(article("Withdrawn"), headers={"ETag": '"1"'})
    site["/noscript"] = article("Kept", head='<noscript><meta http-equiv="refresh" content="0;url=/sorry"></noscript>')
    site["/gz"] = Reply(gzip.compress(article("Packed").encode()), headers={"Content-Encoding": "gzip"})
    site["/bomb"] = Reply(gzip.compress(b" " * 2**25), headers={"Content-Encoding": "gzip"})
    site["/large"] = article("Large", "word " * 2**20)
    site["/farm"] = "<html><body>" + "".join(f"<a href=/f{number}>x</a>" for number in range(MAX_LINKS + 1))
    site["/frames"] = (
        f"<html><head><title>Frames</title><!--{' ' * 6000}--><base href='/deep/'></head><body><p>{prose(1)}</p>"
        "<iframe src=inline></iframe><map><area href=area></map><frameset><frame src=frame></frameset>"
    )
    site["/odd"] = article(
        "Odd", links=["http://[broken", "http://a:b:c/", "mailto:a@b.test", "/tag/node.js", "/é#top"]
    )
    site["/odd"] = site.pages["/odd"].replace("</ul>", '<a rel="ugc NoFollow" href="/unwanted">x</a></ul>')
    site["/tagged"] = Reply(
        article("Tagged"), headers={"ETag": '"1"', "Last-Modified": "Fri, 02 Jan 2026 00:00:00 GMT"}
    )
    for path in (
        "/gr%C3%B6%C3%9Fer",
        "/refreshed",
        "/deep/inline",
        "/deep/area",
        "/deep/frame",
        "/tag/node.js",
        "/%C3%A9",
    ):
        site[path] = article(path)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Endless) as web.endless:
        web.endless.sent, web.endless.daemon_threads, web.endless.handle_error = {}, True, lambda *_: None
        threading.Thread(target=web.endless.serve_forever, args=(0.02,), daemon=True).start()
        web.film, web.drip = (f"http://127.0.0.1:{web.endless.server_address[1]}/{name}" for name in ("film", "drip"))
        web.sources["endless"] = {"start": [web.film, web.drip, web.film.replace("film", "stream.csv")]}
        web.write(scrapy={"DOWNLOAD_MAXSIZE": 4 * 2**20, "DOWNLOAD_TIMEOUT": 5})
        web.run("crawl", "test")
        web.endless.shutdown()
    return web


@pytest.mark.parametrize("path", ["/cookie", "/session", "/reloads", "/noscript", "/gz"])
def test_a_page_that_leads_back_to_itself_or_is_compressed_is_a_page(web, path):
    assert web.state("site", path) == "indexed"


def test_a_redirect_loop_ends(web):
    assert web.state("site", "/loop") == "failing"
    assert {web.state("site", "/ping"), web.state("site", "/pong")} & {"failing", "rejected"}
    assert len([path for path in web["site"].paths if path in ("/loop", "/ping", "/pong")]) < 12


@pytest.mark.parametrize(
    ("old", "new"), [("/moved", "/gr%C3%B6%C3%9Fer"), ("/refresh", "/refreshed"), ("/header", "/refreshed")]
)
def test_a_redirect_or_a_meta_refresh_moves_a_page(web, old, new):
    why = web.why(web["site"].url(old))
    assert (why.state, why.target) == ("moved", web["site"].url(new))
    assert web.state("site", new) == "indexed"


@pytest.mark.parametrize("path", ["/deep/inline", "/deep/area", "/deep/frame", "/tag/node.js", "/%C3%A9"])
def test_links_come_from_frames_and_maps_respect_a_late_base_and_survive_malformed_ones(web, path):
    assert web["site"].paths.count(path) == 1


def test_a_nofollow_link_is_not_followed_and_why_says_so(web):
    assert "/unwanted" not in web["site"].paths
    assert "nofollow" in web.why(web["site"].url("/unwanted")).reason


@pytest.mark.parametrize(("path", "limit"), [("/bomb", "size limit"), ("/large", "size limit"), ("/farm", "links")])
def test_a_page_past_a_limit_is_rejected_with_its_name(web, path, limit):
    why = web.why(web["site"].url(path))
    assert why.state == "rejected"
    assert limit in why.reason


def test_an_endless_download_ends_at_the_time_limit(web):
    assert web.why(web.drip).state == "rejected"
    assert "time limit" in web.why(web.drip).reason


def test_a_film_is_not_downloaded_whole(web):
    assert web.why(web.film).state == "rejected"
    assert "video" in web.why(web.film).reason.lower()
    assert web.endless.sent["/film"] < 1000 * 65536


@pytest.mark.parametrize("path", ["/small.zip", "/huge.zip"])
def test_an_archive_of_any_size_is_found_by_its_name_from_its_first_bytes(web, path):
    assert web.find(path.strip("/").removesuffix(".zip") + " zip") == [web["site"].url(path)]


@pytest.mark.parametrize("name", ["atlas.pdf", "ledger.xlsx", "tides.csv", "stream.csv"])
def test_a_file_past_the_size_limit_is_found_by_its_name_and_why_names_the_limit(web, name):
    [url] = web.find(name.replace(".", " type:"))
    assert url.endswith(name)
    assert "size limit of 4 MiB" in web.why(url).reason


@pytest.fixture(scope="module")
def revisited(web):
    web["site"].pages["/withdrawn"].headers["X-Robots-Tag"] = "noindex"
    web["site"].pages |= PARTIAL
    web.run("crawl", "test.site", "--all")


@pytest.mark.usefixtures("revisited")
@pytest.mark.parametrize("path", PARTIAL)
def test_an_answer_that_is_not_the_whole_page_keeps_the_stored_copy(web, path):
    assert web["site"].paths.count(path) >= 2
    assert web.state("site", path) == "indexed"
    assert web.document(web["site"].url(path)).title == f"site {path}"


@pytest.mark.usefixtures("revisited")
def test_a_revisit_is_conditional_and_heeds_the_rules_of_a_304(web):
    headers = [seen.headers for seen in web["site"].seen if seen.path == "/tagged"][-1]
    assert (headers["If-None-Match"], headers["If-Modified-Since"]) == ('"1"', "Fri, 02 Jan 2026 00:00:00 GMT")
    assert web.state("site", "/tagged") == "indexed"
    assert web.state("site", "/withdrawn") == "noindex"


@pytest.mark.parametrize(
    ("href", "url"),
    [
        ("?page=2", "http://a.test/x/y?page=2"),
        (" ../z\n", "http://a.test/z"),
        ("//b.test/", "http://b.test/"),
        ("z\\w", "http://a.test/x/z/w"),
        ("z?a=1&amp;b=2#part", "http://a.test/x/z?a=1&b=2"),
        ("ü?q=ü", "http://a.test/x/ü?q=%FC"),
    ],
)
def test_an_href_is_resolved_as_a_browser_does(href, url):
    body = f'<meta charset="iso-8859-1"><a href="{href}">text</a>'.encode("latin-1")
    assert [link.url for link in find_links("http://a.test/x/y?q=1", body, "text/html").links] == [url]


@pytest.mark.parametrize(
    ("href", "path"), [("rel", "/x//y/rel"), ("../up", "/x//up"), ("./", "/x//y/"), ("a//b", "/x//y/a//b")]
)
def test_the_empty_steps_of_a_path_stay(href, path):
    [link] = find_links("http://a.test/x//y/z", f'<a href="{href}">text</a>'.encode(), "text/html").links
    assert link.url == f"http://a.test{path}"


def test_a_link_after_the_end_of_the_page_counts():
    found = find_links("http://a.test/", b"<html><body><a href=a>a</a></body></html>\n<a href=b>b</a>", None)
    assert [link.url for link in found.links] == ["http://a.test/a", "http://a.test/b"]


def test_a_url_linked_twice_keeps_its_best_link():
    body = b'<a href="/a" rel=nofollow>no</a><a href="/a#x"><img src=i></a><a href="a"><b>The</b> text</a>'
    [link] = find_links("http://a.test/", body, None).links
    assert (link.text, link.refused) == ("The text", "")
