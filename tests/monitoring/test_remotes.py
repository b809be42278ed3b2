"""Meta-search over outside engines, which are stand-ins on loopback."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

import search
from search.document import Document
from search.remotes import asking, merging
from tests.site import Reply, prose, redirect, status

OPENSEARCH = "http://a9.com/-/spec/opensearch/1.1/"
RSS = """<rss version="2.0"><channel>
  <item><title>Ferry &lt;b&gt;times</title><link>https://rss.example/1</link>
    <description>&lt;p&gt;Every &lt;b&gt;hour&lt;/b&gt; &amp;amp; more&lt;script&gt;x()&lt;/script&gt;</description>
    <pubDate>Sat, 14 Mar 2026 09:30:00 GMT</pubDate></item>
  <item><title>No web link</title><link>javascript:x()</link></item>
  <item><title>Ours too</title><link>http://own.example/2?utm_source=rss</link></item>
</channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><entry><title type="html">A &lt;i&gt;book&lt;/i&gt;</title>
  <link rel="edit" href="/edit"/><link href="https://atom.example/1"/><summary>1 &lt; 2</summary></entry></feed>"""
LAST = "9999-12-31T23:59:59.9999999"  # What .NET writes for "no end".
SEARXNG = {
    "results": [
        {"url": "https://rss.example/1"},
        7,
        {"url": "https://x.example/1", "content": None, "publishedDate": LAST},
    ]
}


@pytest.fixture
def vertical(write_vertical, store):
    """vertical(name=url, ...) writes the remotes of a vertical that has three documents about ferries."""

    def write(**remotes):
        written = write_vertical(remotes={name: {"url": url, "title": name.title()} for name, url in remotes.items()})
        texts = ["ferry " * (9, 3, 1)[n] + prose(n, 100) for n in range(3)]
        store(written, [(Document(f"https://own.example/{n}", text), "own") for n, text in enumerate(texts)])

    return write


@pytest.fixture
def engine(make_site):
    def engine(reply):
        site = make_site()
        site.fallback = reply
        site.template = site.url("/s?q={searchTerms}&n={count?}&box={geo:box?}")
        return site

    return engine


def ask(query="ferry", **options):
    with search.open("test") as opened:
        return opened.search(query, **options)


def test_hits_are_merged_by_rank_labelled_and_shown_once(vertical, engine):
    rss, atom, searx = engine(RSS), engine(ATOM), engine(json.dumps(SEARXNG))
    vertical(rss=rss.template, atom=atom.template, searx=searx.template)
    assert (ask().total, rss.seen) == (3, [])

    found = ask('ferry OR "Fähre&x=y"', remote=True)
    assert [(hit.url, hit.remote) for hit in found.hits] == [
        ("https://own.example/0", None),
        ("https://rss.example/1", "rss"),
        ("https://atom.example/1", "atom"),
        ("https://own.example/1", None),
        ("https://own.example/2", None),
        ("https://x.example/1", "searx"),
    ]
    assert [(hit.title, hit.snippet) for hit in found.hits[1:3]] == [
        ("Ferry <b>times", "Every hour & more"),
        ("A book", "1 < 2"),
    ]
    assert (found.total, found.failed_remotes, found.hits[1].published.day) == (6, {}, 14)
    assert parse_qs(urlsplit(rss.seen[0].path).query) == {"q": ['ferry OR "Fähre&x=y"'], "n": ["50"]}


def test_pages_follow_each_other_without_repeats(vertical, engine, monkeypatch):
    monkeypatch.setattr(merging, "MAX_HITS", 1)
    vertical(rss=engine(RSS).template)
    paged = [hit.url for offset in range(0, 6, 2) for hit in ask(remote=True, limit=2, offset=offset).hits]
    assert [url.partition("://")[2] for url in paged] == [
        "own.example/0",
        "rss.example/1",
        "own.example/2",
        "own.example/1",
    ]


def test_a_relative_link_gives_away_no_secret_of_the_template(vertical, engine, monkeypatch):
    monkeypatch.setenv("KEY", "hush")
    remote = engine(json.dumps({"results": [{"url": "#top"}, {"url": "/book"}]}))
    vertical(keyed=remote.template + "&key=${KEY}")
    found = ask(remote=True)
    assert "key=hush" in remote.seen[0].path
    assert [hit.url for hit in found.hits if hit.remote] == [remote.url("/s"), remote.url("/book")]


def test_a_remote_that_fails_is_named_and_costs_no_hit(vertical, engine, monkeypatch):
    monkeypatch.setattr(asking, "SECONDS", 1.5)
    unnamed = engine(RSS)
    broken = {
        "no answer in time": Reply(RSS, wait=5),
        "HTTP 500": status(500),
        "not RSS": "<html><p>Log in",
        "Atom, or the JSON": '{"hits": {"hits": []}}',
        "larger than": " " * (asking.MAX_ANSWER_BYTES + 1),
        "private address": redirect(unnamed.url("/").replace("127.0.0.1", "localhost")),
    }
    vertical(**{f"r{n}": engine(reply).template for n, reply in enumerate(broken.values())})
    found = ask(remote=True)
    assert [cause in reason for cause, reason in zip(broken, found.failed_remotes.values(), strict=True)] == [True] * 6
    assert (len(found.hits), unnamed.seen) == (3, [])


def test_two_searchbots_that_name_each_other_do_not_loop(vertical, write_vertical, store, serve, engine):
    vertical()
    store(write_vertical("other"), [(Document("https://other.example/1", "A ferry", "Theirs"), "other")])
    ours, theirs, third = serve("test"), serve("other"), engine(RSS)
    back = f"{ours.base_url}/api/search?remote=true&q={{searchTerms}}"
    write_vertical("other", remotes={"back": {"url": back}, "third": {"url": third.template}})
    vertical(
        described=f"{theirs.base_url}/opensearch.xml", api=f"{theirs.base_url}/api/search?remote=true&q={{searchTerms}}"
    )
    answer = ours.get("/api/search", params={"q": "ferry", "remote": "true"}).json()
    assert [(hit["title"], hit["remote"]) for hit in answer["hits"] if hit["remote"]] == [("Theirs", "described")]
    assert (answer["failed_remotes"], third.seen) == ({}, [])


def test_the_page_and_the_command_ask_only_when_told_to(vertical, serve, engine, searchbot):
    rss = engine(RSS)
    vertical(library=rss.template, broken=engine(status(500)).template)
    client = serve()
    assert "remote=True" in client.get("/search?q=ferry").text
    client.get("/feed.atom?q=ferry&remote=true")
    assert not rss.seen

    page = client.get("/search?q=ferry&remote=true").text
    assert all(text in page for text in ("Ferry &lt;b&gt;times", "From Library", "Broken", "HTTP 500"))
    assert "javascript:" not in page
    assert "From Library" not in client.get("/search?q=ferry&remote=true&source=own").text
    assert len(rss.seen) == 1
    done = searchbot("search", "test", "ferry", "--remote")
    assert "from library" in done.stdout
    assert "No results from broken. The server answers HTTP 500." in done.stderr


def test_a_description_is_read_as_opensearch_says(vertical, site):
    def description(more=""):
        return f"""<OpenSearchDescription xmlns="{OPENSEARCH}" xmlns:os="{OPENSEARCH}" xmlns:x="urn:x">{more}
          <InputEncoding>ISO-8859-1</InputEncoding>
          <Url type="application/json" template="/own?q={{searchTerms}}"/>
          <Url type="application/atom+xml" template="/needs?q={{searchTerms}}&amp;key={{x:key}}"/>
          <Url type="application/rss+xml" indexOffset="0" template="/rss?from={{os:startIndex}}&amp;n={{x:count?}}">
            <Param name="q" value="{{searchTerms}}"/></Url>
        </OpenSearchDescription>"""

    site["/open"], site["/closed"] = description(), description("<SyndicationRight>Closed</SyndicationRight>")
    site["/rss?from=0&n=&q=F%E4hre"] = RSS
    site.fallback = '{"docs": []}'
    vertical(open=site.url("/open"), closed=site.url("/closed"))
    found = ask("Fähre", remote=True)
    assert found.hits[0].url == "https://rss.example/1"
    assert list(found.failed_remotes) == ["closed"]
    assert sorted(urlsplit(each.path).path for each in site.seen) == ["/closed", "/open", "/own", "/rss"]


def test_an_answer_that_is_not_well_formed_keeps_its_links_and_text(vertical, engine):
    item = "<title>Fähre&nbsp;&amp; Bus</title><link>https://rss.example/?id=1&region=2&amp;x=3</link>"
    body = f"\n<?xml version='1.0' encoding='ISO-8859-1'?><rss><item>{item}</item></rss>".encode("latin-1")
    vertical(rss=engine(Reply(body, type="text/xml")).template)
    hit = ask(remote=True).hits[1]
    assert (hit.title, hit.url) == ("Fähre & Bus", "https://rss.example/?id=1&region=2&x=3")
