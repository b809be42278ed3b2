import socket
import time
from email.utils import formatdate

import pytest

import search
from search import vertical as verticals
from tests.site import Reply, article, page, redirect


def rss(*urls):
    date = formatdate(time.time() - 60)
    items = "".join(
        f"<item><title>Story {url[-1]}</title><link>{url}</link><pubDate>{date}</pubDate></item>" for url in urls
    )
    return Reply(f'<rss version="2.0"><channel><title>Feed</title>{items}</channel></rss>', type="text/plain")


def sitemap(*urls, tags=("urlset", "url")):
    entries = "".join(f"<{tags[1]}><loc>{url}</loc></{tags[1]}>" for url in urls)
    return Reply(
        f'<{tags[0]} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{tags[0]}>', type="text/xml"
    )


def front(*feeds):
    return page("Front", head="".join(f'<link rel="alternate" type="application/rss+xml" href="{f}">' for f in feeds))


def source_of(url):
    [source] = [s for s in verticals.load("test").sources.values() if url in (*s.start, *s.feeds, *s.sitemaps)]
    return source


@pytest.fixture
def dead_url():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}/"


def test_one_url_is_enough_for_a_publisher_whose_articles_lie_on_another_host(home, site, make_site, searchbot):
    stories = make_site()
    elsewhere = stories.url("/a").replace("127.0.0.1", "localhost")
    site["/"] = front("/rss", "/rss-again", "/comments/feed")
    site["/rss"] = site["/rss-again"] = rss(elsewhere)
    site["/comments/feed"] = rss(site.url("/a"))
    site["/robots.txt"] = Reply(f"Sitemap: {site.url('/map')}", type="text/plain")
    site["/map"] = sitemap(site.url("/b"))
    stories["/a"], site["/b"] = article("Harbour reopens"), article("Harbour closes")

    added = searchbot("add", "test", site.url("/"), "--delay", "0")
    source = source_of(site.url("/"))
    assert (source.kind, source.delay) == ("news", 0)
    assert (source.feeds, source.sitemaps) == ((site.url("/rss"),), (site.url("/map"),))
    assert "Story a" in added.stdout
    assert added.stdout.endswith("Next: searchbot crawl test\n")
    assert not (home / "data").exists()

    written, requests = (home / "verticals" / "test.toml").read_bytes(), len(site.seen)
    searchbot("add", "test", site.url("").replace("http:", "https:"))
    assert ((home / "verticals" / "test.toml").read_bytes(), len(site.seen)) == (written, requests)

    searchbot("crawl", "test")
    with search.open("test") as vertical:
        assert {hit.url for hit in vertical.search("harbour").hits} == {elsewhere, site.url("/b")}


def test_a_list_of_all_sorts_of_urls_becomes_the_right_sources(home, make_site, searchbot, dead_url):
    manual, old, new, feed, mapped, quiet, plain = (make_site() for _ in range(7))
    manual["/docs"] = redirect("/docs/")
    manual["/docs/"] = page(
        "Tool", "Contents", ["backup.html"], '<link rel="alternate" type="application/rss+xml" href="/rss">'
    )
    manual["/docs/backup.html"], manual["/rss"] = article("Making backups"), rss(manual.url("/blog/z"))
    old["/"], new["/en/"] = redirect(new.url("/en/")), article("We have moved")
    feed["/x"] = rss(feed.url("/f"))
    mapped["/x"] = sitemap(mapped.url("/child"), tags=("sitemapindex", "sitemap"))
    mapped["/child"], mapped["/p"] = sitemap(mapped.url("/p")), article("Opening hours")
    quiet["/"], quiet["/feed"] = front(), rss(quiet.url("/q"))
    plain["/"] = page("The Plain Dealer", links=["/one", "/two"])
    for day, path in enumerate(["/one", "/two"], start=1):
        plain[path] = article(path, head=f'<meta property="article:published_time" content="2024-05-0{day}T08:00:00Z">')
    urls = [
        manual.url("/docs"),
        old.url("/"),
        feed.url("/x"),
        mapped.url("/x"),
        quiet.url("/"),
        plain.url("/"),
        dead_url,
    ]
    (home / "urls.txt").write_text("\n".join(urls), encoding="utf-8")

    added = searchbot("add", "test", "urls.txt", "--delay", "0")

    assert [
        (source.kind, source.start, source.feeds, source.sitemaps, source.include)
        for source in verticals.load("test").sources.values()
    ] == [
        ("site", (manual.url("/docs/"),), (), (), ()),
        ("site", (new.url("/en/"),), (), (), ()),
        ("news", (), (feed.url("/x"),), (), ()),
        ("site", (), (), (mapped.url("/x"),), ()),
        ("news", (quiet.url("/"),), (quiet.url("/feed"),), (), ()),
        ("news", (plain.url("/"),), (), (), ()),
    ]
    assert all(title in added.stdout for title in ("Making backups", "Story f", "Opening hours", "Story q"))
    assert "Story z" not in added.stdout
    assert f"{dead_url} is not added" in added.stderr


def test_sources_get_titles_and_tags_that_readers_know(home, make_site, searchbot):
    named, feed, listed, manual = (make_site() for _ in range(4))
    named["/"] = page("Latest", head='<meta property="og:site_name" content="The Daily">')
    feed["/x"] = Reply(rss(feed.url("/a")).body.replace(">Feed<", ">Harbour Post » Feed<"), type="text/xml")
    listed["/x"] = rss(listed.url("/a"))
    manual["/"], manual["/a"] = page("Welcome | Tool manual", links=["/a"]), article("Backups | Tool manual")
    outline = f'<outline text="Regional"><outline text="Küstenbote" xmlUrl="{listed.url("/x")}"/></outline>'
    for folder in ("Regional", "Coast"):
        (home / "feeds.opml").write_text(f"<opml>{outline.replace('Regional', folder)}</opml>", encoding="utf-8")
        searchbot("add", "test", named.url("/"), feed.url("/x"), manual.url("/"), "feeds.opml", "--delay", "0")
    assert [(source.title, source.tags) for source in verticals.load("test").sources.values()] == [
        ("The Daily", ()),
        ("Harbour Post", ()),
        ("Tool manual", ()),
        ("Küstenbote", ("Regional", "Coast")),
    ]


def test_an_unreachable_url_is_added_only_with_its_kind(home, searchbot, dead_url):
    assert "--kind" in searchbot("add", "test", dead_url, code=1).stderr
    assert not verticals.names()
    assert "could not be read" in searchbot("add", "test", dead_url, "--kind", "news").stderr
    assert source_of(dead_url).kind == "news"


def test_open_web_makes_one_source_of_all_seeds_with_no_fetch(home, site, searchbot):
    opml = f'<opml><body><outline xmlUrl="{site.url("/rss")}" htmlUrl="{site.url("/blog/")}"/></body></opml>'
    (home / "feeds.opml").write_text(opml, encoding="utf-8")
    searchbot("add", "test", "--open-web", site.url("/"))
    searchbot("add", "test", "--open-web", site.url("/"), "feeds.opml")
    [source] = verticals.load("test").sources.values()
    assert (source.open_web, source.start, source.feeds) == (
        True,
        (site.url("/"), site.url("/blog/")),
        (site.url("/rss"),),
    )
    assert not site.seen


def test_with_no_url_it_makes_an_empty_vertical_for_import(home, searchbot):
    assert searchbot("add", "test").stdout.endswith("Next: searchbot import test FILE\n")
    assert verticals.load("test").sources == {}


def test_a_broken_file_is_reported_before_any_fetch_and_left_as_it_is(home, site, searchbot):
    (home / "verticals" / "test.toml").write_text("titel = 'News'", encoding="utf-8")
    assert 'Did you mean "title"' in searchbot("add", "test", site.url("/"), code=2).stderr
    assert (home / "verticals" / "test.toml").read_text(encoding="utf-8") == "titel = 'News'"
    assert not site.seen
