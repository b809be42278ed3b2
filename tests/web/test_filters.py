"""Filters and facets on the pages, in the API and in feeds."""

import time

import feedparser
import pytest

from search.document import Document
from tests.site import prose
from tests.web.reading import visit

DAY = 86400


@pytest.fixture
def client(write_vertical, store, serve):
    def story(url, title, days, **fields):
        published = time.time() - days * DAY
        return Document(f"https://{url}", f"{title}. {prose(url)}", title, "html", "en", published, fields=fields)

    sources = {
        "daily": {"start": "https://daily.example/", "title": "The Daily", "tags": ["regional"]},
        "post": {"start": "https://post.example/", "tags": ["national"]},
    }
    daily = [
        story("daily.example/1", "Sea councils meet", 5, desk="politics", price=12.5),
        story("daily.example/2", "Sea swimmers", 0.2, desk="sport"),
        story("sport.daily.example/3", "Sea regatta", 0.3, desk="sport"),
    ]
    post = story("post.example/1", "Sea registry", 0.4)
    vertical = write_vertical(sources=sources, fields={"desk": "keyword", "price": "number"})
    store(vertical, [*((each, "daily") for each in daily), (post, "post")])
    return serve()


def test_every_facet_finds_as_many_as_it_says(client):
    shown = visit(client, "/search", q="sea")
    assert shown.texts(".filters h2") == ["Date", "Source", "Tag", "Desk", "Site"]
    counted = {text for text in shown.texts(".filters li") if text[-1].isdigit()}
    assert {"The Daily 3", "regional 3", "sport 2", "daily.example 3", "sport.daily.example 1"} <= counted
    for text in counted:
        assert len(shown.click(text, ".filters").hits) == int(text[-1]), text


def test_a_hit_shows_its_sources_title_and_its_fields(client):
    facts = visit(client, "/search", q="councils").texts(".hit .facts > span")
    assert facts[:3] == ["The Daily", "Desk: politics", "Price: 12.5"]
    answer = client.get("/api/search", params={"q": "sea", "field.price": "10..20", "tag": "regional"}).json()
    assert [hit["fields"] for hit in answer["hits"]] == [{"desk": "politics", "price": 12.5}]
    assert answer["counts"]["desk"] == {"politics": 1}


def test_a_filter_that_hides_the_full_match_is_said_to(client):
    shown = visit(client, "/search", q="sea councils", after="1d")
    assert shown.texts("h1") == ["3 partial matches"]
    assert shown.texts(".notice") == ["Your filters hide 1 result that has all of these words. Search without filters"]
    assert shown.click("Search without filters").hits[0] == "https://daily.example/1"


@pytest.mark.parametrize(
    ("query", "entries"), [("sea councils", 1), ("sea zeppelin", 4), ("when is the regatta", 1), ("regata", 1)]
)
def test_the_feed_beside_any_results_has_entries(client, query, entries):
    [feed] = visit(client, "/search", q=query).links("link[rel=alternate]")
    assert len(feedparser.parse(client.get(feed).content).entries) == entries


def test_a_newly_found_page_with_an_old_date_enters_a_full_feed(write_vertical, store, serve):
    vertical, now = write_vertical(), time.time()
    fresh = [Document(f"https://a.example/{n}", prose(n), published=now - n) for n in range(60)]
    store(vertical, [(each, None) for each in fresh], now)
    store(vertical, [(Document("https://a.example/old", prose("old"), published=now - 900 * DAY), None)], now + 60)
    links = [entry.link for entry in feedparser.parse(serve().get("/feed.atom").content).entries]
    assert (len(links), links[0], links[-1]) == (50, "https://a.example/0", "https://a.example/old")


def test_completion_keeps_to_the_filters(client):
    def completions(**filters):
        return sorted(client.get("/api/complete", params={"q": "sea reg", **filters}).json()["completions"])

    assert completions() == ["sea regatta", "sea registry"]
    assert completions(source="post") == ["sea registry"]
    assert completions(**{"field.desk": "sport"}) == ["sea regatta"]


def test_a_mistake_in_the_advanced_form_stays_in_the_form_with_the_valid_filters(client):
    client.headers["Accept-Language"] = "de"
    shown = visit(client, "/advanced/search", phrase="sea regatta", source="daily", after="gestern")
    assert (shown.status, shown.texts("option[selected]")) == (400, ["The Daily"])
    assert [field.value for field in shown.root.cssselect("[name=phrase], [aria-invalid]")] == [
        "sea regatta",
        "gestern",
    ]
    assert "ist kein Datum" in shown.texts("[role=alert]")[0]


def test_errors_and_date_chips_are_german_too(client):
    client.headers["Accept-Language"] = "de"
    assert "ist kein Sprachkürzel" in visit(client, "/search", q="sea lang:klingon").text
    assert "Parameter „page“" in visit(client, "/search", q="sea", page="x").text
    chips = visit(client, "/search", q="sea", after="3d", before="2999-03-14").texts(".chips .on")
    assert [chip.partition(": ")[2] for chip in chips] == ["3 Tage ×", "14.03.2999 ×"]
