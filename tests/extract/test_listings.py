import gzip
import json

import pytest

from search import urls
from search.extract import limits
from search.model import Link, Role, Verdict, Via
from tests.extract.bodies import SITE, framed, moment, reading

URLSET = '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{}</urlset>'


def rss(*items, prologue=""):
    return f'{prologue}<rss version="2.0"><channel>{"".join(f"<item>{item}</item>" for item in items)}</channel></rss>'


def paths(found):
    return [link.url.removeprefix(SITE) for link in found.links]


def test_every_link_of_the_public_feeds_comes_out(shared_data):
    total = 0
    for name, truth in json.loads((shared_data / "feeds" / "truth.json").read_text(encoding="utf-8")).items():
        links = reading((shared_data / "feeds" / name).read_bytes(), type="text/html").links
        assert [urls.normalise(link.url) for link in links] == [urls.normalise(url) for url in truth["links"]], name
        total += len(links)
    assert total == 342


def test_an_entry_brings_its_headline_and_dates():
    atom = (
        '<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/news/"><entry xml:base="2026/">'
        '<title type="html">Fish &amp;amp; &lt;b>chips&lt;/b></title>'
        '<link rel="enclosure" href="a.mp3"/><link href="a"/>'
        "<published>2026-03-01T10:00:00+01:00</published><updated>2026-03-02T10:00:00Z</updated></entry></feed>"
    )
    found = reading(atom, type="text/plain")
    dates = {"date": moment("2026-03-01T09:00Z"), "modified": moment("2026-03-02T10:00Z")}
    assert (found.verdict, found.role) == (Verdict.HUB, Role.FEED)
    assert found.links == [Link(SITE + "/news/2026/a", "Fish & chips", Via.FEED, **dates)]


@pytest.mark.parametrize(
    "prologue", ["", "\ufeff\r\n <?xml version='1.0'?>", "<b>Warning</b>: x\n<?xml version='1.0'?>"]
)
def test_a_sloppy_feed_loses_no_entry(prologue):
    feed = rss(
        "<title>Q&A&nbsp;time\x0b</title><link>\n  /a?x=1&copy=2&amp;z=3 </link>",
        f"<description>one<br>two</description><link><![CDATA[{SITE}/b?x=1&y=2]]></link>",
        "<link>http://[broken</link>",
        f"<guid>{SITE}/c</guid><pubDate>Mon, 02 Mar 2026 10:00:00 EST</pubDate>",
        '<guid isPermaLink="false">77</guid>',
        "<link>d</link><pubDate>Mon, 02 Mar 2099 10:00:00 GMT</pubDate>",
        prologue=prologue,
    )
    found = reading(feed)
    links = {link.url.removeprefix(SITE): link for link in found.links if link.url.startswith(SITE)}
    assert list(links) == ["/a?x=1&copy=2&z=3", "/b?x=1&y=2", "/c", "/d"]
    assert found.links[0].text == "Q&A time"
    assert (links["/c"].date, links["/d"].date) == (moment("2026-03-02T15:00Z"), None)


def test_entities_are_never_resolved(tmp_path):
    (tmp_path / "note").write_text("private", encoding="utf-8")
    dtd = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "note").as_uri()}">]>'
    for body in (rss("<link>/a&e;</link><title>&e;</title>"), URLSET.format("<url><loc>/a&e;</loc></url>")):
        links = reading(dtd + body).links
        assert len(links) == 1
        assert "private" not in repr(links)


def test_a_json_feed_is_read_and_other_json_is_not():
    items = [{"id": 1, "url": "/a", "title": "A", "date_published": "2026-03-01T10:00:00Z"}, 5, {"id": SITE + "/b"}]
    found = reading(json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": items}))
    assert paths(found) == ["/a", "/b"]
    assert found.links[0].date == moment("2026-03-01T10:00Z")
    assert reading('{"items": []}', type="application/json").verdict is Verdict.REJECTED


@pytest.mark.parametrize(
    "pack", [str.encode, lambda text: gzip.compress(text.encode()), lambda text: text.encode("utf-16")]
)
def test_a_relative_or_broken_sitemap_entry_costs_no_other(pack):
    entries = (
        "<url><loc> relative </loc><lastmod>soon</lastmod></url><url><loc>//[broken</loc></url><url/>"
        "<url><image:image><image:loc>/i.png</image:loc></image:image>"
        "<loc>/b?x=1&y=2</loc><lastmod>2026-03-01</lastmod></url>"
        "<url><loc><![CDATA[/c]]></loc><news:news><news:publication_date>2026-03-02T08:00+01:00</news:publication_date>"
        "<news:title>Storm</news:title></news:news></url>"
    )
    assert reading(pack(URLSET.format(entries)), type="application/octet-stream").links == [
        Link(SITE + "/relative", via=Via.SITEMAP),
        Link(SITE + "/b?x=1&y=2", via=Via.SITEMAP, modified=moment("2026-03-01T00:00Z")),
        Link(SITE + "/c", "Storm", Via.NEWS_SITEMAP, date=moment("2026-03-02T07:00Z")),
    ]


def test_a_sitemap_index_lists_sitemaps():
    found = reading("<sitemapindex><sitemap><loc>/2019.xml</loc><lastmod>2019-12</lastmod></sitemap></sitemapindex>")
    assert found.links == [
        Link(SITE + "/2019.xml", "", Via.SITEMAP, Role.SITEMAP, modified=moment("2019-12-31T00:00Z"))
    ]


def test_a_list_of_urls_is_a_sitemap_but_a_text_that_begins_with_one_is_not():
    assert paths(reading(f"\ufeff{SITE}/a \r\n\r\n{SITE}/b\r\n", type="text/plain")) == ["/a", "/b"]
    assert paths(reading(f"# Our pages\n{SITE}/a", lease={"role": Role.SITEMAP})) == ["/a"]
    assert reading(f"{SITE}/a\nis our address", type="text/plain").verdict is Verdict.DOCUMENT


def test_a_full_sitemap_is_read_whole():
    sitemap = URLSET.format("".join(f"<url><loc>{SITE}/{number}</loc></url>" for number in range(50_000)))
    assert len(reading(gzip.compress(sitemap.encode(), 1)).links) == 50_000


@pytest.mark.parametrize(("limit", "name"), [("ENTRIES", "limit on entries"), ("UNPACKED", "limit on unpacked size")])
def test_a_sitemap_past_a_limit_is_rejected_with_its_name(monkeypatch, limit, name):
    monkeypatch.setattr(limits, limit, 100)
    found = reading(gzip.compress(URLSET.format("<url><loc>/a</loc></url>" * 101).encode()))
    assert found.verdict is Verdict.REJECTED
    assert name in found.reason


def test_a_feed_that_turns_out_to_be_html_is_a_hub():
    found = reading(framed("<p>Our feeds have moved."), lease={"role": Role.FEED})
    assert (found.verdict, found.role) == (Verdict.HUB, Role.PAGE)


@pytest.mark.parametrize("type_", ["application/pdf", "text/plain", "text/html; charset=utf-8"])
def test_an_atom_link_of_any_type_is_an_entry_and_html_comes_first(type_):
    entries = f'<entry><link type="{type_}" href="/a"/></entry>'
    entries += '<entry><link type="application/pdf" href="/b.pdf"/><link type="Text/HTML; x=y" href="/b"/></entry>'
    assert paths(reading(f'<feed xmlns="http://www.w3.org/2005/Atom">{entries}</feed>')) == ["/a", "/b"]


def test_a_feed_gives_its_title_and_websub_links():
    links = '<a:link rel="hub" href="https://hub.example/"/><a:link rel="self" href="/feed"/>'
    xml = f'<rss xmlns:a="http://www.w3.org/2005/Atom"><channel><title>Daily</title>{links}</channel></rss>'
    hubs = [{"type": "WebSub", "url": "https://hub.example/"}, {"type": "rssCloud", "url": "/cloud"}]
    about = {"version": "https://jsonfeed.org/version/1", "items": [], "title": "Daily", "feed_url": "/feed"}
    for found in (reading(xml), reading(json.dumps({**about, "hubs": hubs}))):
        assert (found.title, found.hubs, found.self_url) == ("Daily", ["https://hub.example/"], SITE + "/feed")


def test_a_weekday_in_another_language_does_not_cost_the_date():
    item = f"<item><link>{SITE}/a</link><pubDate>mer, 16 nov 2022 00:38:15 +0100</pubDate></item>"
    assert reading(f"<rss><channel>{item}</channel></rss>").links[0].date == moment("2022-11-15T23:38:15Z")


def test_an_episode_whose_guid_is_its_recording_has_no_page():
    audio = "https://cdn.example/1.mp3"
    item = f'<guid>{audio}</guid><enclosure url="{audio}" type="audio/mpeg"/><description>On tides</description>'
    [link] = reading(f"<rss><channel><item>{item}</item></channel></rss>").links
    assert (link.is_page, link.content.text) == (False, "On tides")
