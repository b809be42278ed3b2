import json
import re

import feedparser
import pytest
from lxml import etree

from search.document import Document
from tests.site import prose
from tests.web.reading import MARKUP, visit


def test_the_api_answers_as_the_command_line_does(news, newsroom, searchbot):
    printed = json.loads(searchbot("search", newsroom, "harbour", "--json", "--sort", "newest").stdout)
    answer = news.get("/api/search", params={"q": "harbour", "sort": "newest"}).json()
    for result in (printed, answer):
        for hit in result["hits"]:
            hit["score"] = round(hit["score"], 2)
    assert [answer[name] for name in ("query", "total", "suggestion")] == ["harbour", 23, None]
    assert all(ours.items() >= theirs.items() for ours, theirs in zip(answer["hits"], printed["hits"], strict=True))
    assert answer["counts"]["source"] == {"daily": 18, "The Post": 5}


def test_passages_keep_to_their_bounds_and_filters(news):
    found = news.get("/api/passages", params={"q": "harbour", "limit": 3, "max_chars": 5000}).json()["passages"]
    assert [sorted(each) for each in found] == [["link", "score", "section", "text", "title", "url"]] * 3
    assert all("harbour" in each["text"].lower() for each in found)
    assert news.get("/api/passages", params={"q": "harbour", "source": "none"}).json() == {"passages": []}
    assert news.get("/api/passages", params={"q": "harbour", "limit": 101}).is_client_error


def test_next_offset_pages_through_every_hit(news):
    pages = [news.get("/api/search", params={"q": "harbour", "offset": offset}).json() for offset in (0, 10, 20)]
    assert [page["next_offset"] for page in pages] == [10, 20, None]
    assert len({hit["url"] for page in pages for hit in page["hits"]}) == 23


def test_the_api_takes_the_filters_of_the_results_page(news):
    answer = news.get("/api/search", params={"q": "harbour", "source": "The Post", "after": "2025-04-03"}).json()
    assert (answer["query"], answer["total"]) == ("harbour", 3)
    assert news.get("/api/search?q=hospitl&lang=en").json()["suggestion"] == "hospital"


def test_json_never_falls_back_to_partial_matches(news):
    assert news.get("/api/search?q=harbour+zeppelin").json()["total"] == 0
    assert news.get("/api/search?q=harbour+zeppelin&match=any").json()["total"] == 23


def test_a_bad_parameter_gets_a_4xx_that_names_it(news):
    for path, status, named in [
        ("/api/search", 400, "q"),
        ("/api/search?q=a&limit=1001", 400, "limit"),
        ("/api/search?q=a&limit=many", 400, "limit"),
        ("/api/search?q=a&offset=-1", 400, "offset"),
        ("/api/search?q=a&offset=" + "9" * 30, 400, "offset"),
        ("/api/search?q=a&sort=best", 400, "sort"),
        ("/api/search?q=a&recency=nan", 400, "recency"),
        ("/api/search?q=after:never", 400, "never"),
        ("/api/search?q=" + "a" * 2001, 400, "2000"),
        ("/api/complete?q=a&limit=0", 400, "limit"),
        ("/api/document?url=javascript:alert(1)", 400, "web address"),
        ("/api/document?url=https://daily.example/none", 404, "no stored copy"),
        ("/api/nothing", 404, "Not Found"),
        ("/feed.atom?q=after:never", 400, "never"),
    ]:
        response = news.get(path)
        assert (response.status_code, named in response.json()["error"]) == (status, True), path


@pytest.mark.parametrize("odd", ["", "%00", "%ff%fe", "%ED%A0%80", "-1", "9" * 25, "%22(%5C", "http://[", "%0d%0aX:y"])
def test_no_odd_value_is_a_server_error(news, odd):
    known = "url=https://post.example/1"
    for path in [
        *(f"/{route}?q=" for route in ("search", "api/search", "api/complete", "feed.atom", "advanced/search")),
        *(f"/{route}?url=" for route in ("cached", "history", "similar", "api/document", "api/similar")),
        *(f"/search?q=harbour&{name}=" for name in ("source", "site", "lang", "type", "after", "page")),
        *(f"/cached?{known}&{name}=" for name in ("q", "version")),
        f"/history?{known}&from=",
        "/static/",
    ]:
        assert news.get(path + odd).status_code < 500, path


def test_documents_and_completions(news):
    document = news.get("/api/document", params={"url": "https://daily.example/café"}).json()
    assert (document["authors"], document["published"]) == (["Ada Lund"], "2025-07-01T12:00:00+00:00")
    assert news.get("/api/history", params={"url": document["url"]}).json()["versions"][0]["text"] == document["text"]
    assert news.get("/api/complete?q=hospi").json()["completions"] == ["hospital"]
    assert news.get("/api/similar?url=https://post.example/1&limit=2").json()["hits"]


def test_openapi_describes_the_answers_and_its_page_loads_nothing_from_elsewhere(news):
    described = news.get("/openapi.json").json()
    answer = news.get("/api/search?q=harbour").json()
    assert set(described["components"]["schemas"]["ResultsPage"]["properties"]) == set(answer)
    assert len(visit(news, "/api").texts("h2")) == sum(map(len, described["paths"].values()))
    assert news.get("/docs").status_code == 404


def test_a_feed_is_a_search_newest_first_whose_text_stays_text(news):
    feed = feedparser.parse(news.get("/feed.atom", params={"q": "harbour", "source": "The Post"}).content)
    assert (feed.version, feed.bozo) == ("atom10", False)
    assert [entry.link for entry in feed.entries] == [f"https://post.example/{n}" for n in range(5, 0, -1)]
    root = etree.fromstring(news.get("/feed.atom?q=markup").content)
    assert root.findtext("{*}entry/{*}title") == f"Markup {MARKUP}"


def test_a_new_page_with_no_date_heads_a_feed_that_is_full_of_older_ones(write_vertical, store, serve):
    vertical = write_vertical()
    old = [Document(f"https://a.example/{n}", prose(n), published=1_770_000_000 if n % 2 else None) for n in range(104)]
    store(vertical, [(document, None) for document in old])
    store(vertical, [(Document("https://a.example/new", "Canteen menu"), None)], now=1_780_000_600)
    entries = feedparser.parse(serve().get("/feed.atom").content).entries
    assert (entries[0].link, len({entry.id for entry in entries})) == ("https://a.example/new", 50)


def test_an_entry_keeps_its_id_through_edits_further_copies_and_restarts(write_vertical, store, serve):
    vertical, text = write_vertical(), prose("wire", 240)
    store(vertical, [(Document("https://a.example/1", text, "Bridge shut", published=1_770_000_000), "a")])
    [before] = feedparser.parse(serve().get("/feed.atom?q=bridge").content).entries
    edited = Document("https://a.example/1", text, "Bridge closed", published=1_770_000_000)
    copy = Document("https://b.example/1", text, "Bridge closed", published=1_770_000_600)
    store(vertical, [(edited, "a"), (copy, "b")], now=1_780_000_600)
    [after] = feedparser.parse(serve().get("/feed.atom?q=bridge").content).entries
    assert (after.id, after.title) == (before.id, "Bridge closed")


def test_a_browser_can_search_and_complete_by_the_opensearch_description(news):
    [address] = visit(news, "/").links("link[rel=search]")
    root = etree.fromstring(news.get(address).content)
    templates = {url.get("type"): url.get("template") for url in root.iterfind("{*}Url")}
    assert len(visit(news, templates["text/html"].format(searchTerms="hospital")).hits) == 1
    suggestions = news.get(templates["application/x-suggestions+json"].format(searchTerms="hospi"))
    assert suggestions.json() == ["hospi", ["hospital"]]


def test_cors_is_off_unless_origins_are_named_and_never_covers_the_pages(news, write_vertical, serve, store):
    def allowed(client, path, origin):
        return client.get(path, headers={"Origin": origin}).headers.get("access-control-allow-origin")

    assert allowed(news, "/api/search?q=a", "https://intranet.example") is None
    store(write_vertical(cors_origins=["https://Intranet.example/"]), [(Document("https://a.example/", "Tide"), None)])
    client = serve()
    assert allowed(client, "/api/search?q=a", "https://intranet.example") == "https://intranet.example"
    assert allowed(client, "/api/search?q=a", "https://other.example") is None
    assert allowed(client, "/owner", "https://intranet.example") is None


def test_under_a_sub_path_every_link_stays_below_it(serve, newsroom):
    client = serve(newsroom, public_url="https://example.org/search/")
    client.headers["Host"] = "example.org"
    below = str(client.base_url.join("/search/"))
    for path in ("/search/", "/search/search?q=harbour", "/search/no/such/page", "/search/owner/login"):
        shown = visit(client, path)
        ours = [link for _, _, link, _ in shown.root.iterlinks() if ".example/" not in link.partition("?")[0]]
        assert [link for link in ours if not link.startswith(below)] == []
    assert len(visit(client, "/search?q=hospital").hits) == 1  # As from a proxy that strips the sub-path.
    assert client.get("/openapi.json").json()["servers"] == [{"url": "https://example.org/search"}]
    for path in ("/opensearch.xml", "/feed.atom?q=zeppelin"):
        links = re.findall('(?:href|template)="([^"]+)', client.get(path).text)
        assert {link.startswith("https://example.org/search/") for link in links} == {True}
