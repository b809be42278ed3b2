import time
from datetime import date, datetime

import pytest

from search.document import Document
from search.web import charts, language, listing
from tests.site import prose
from tests.web.reading import MARKUP, visit


def test_the_front_page_shows_the_latest_documents_first(news):
    assert visit(news, "/").hits[0] == "https://daily.example/caf%C3%A9"


def test_a_hit_shows_what_and_where_it_is_with_the_matches_marked(news):
    shown = visit(news, "/search", q="hospitals")
    assert shown.texts(".hit h2") == ["Hospital café opens"]
    assert shown.texts(".hit .facts > *") == ["daily", "1 Jul 2025", "daily.example › café"]
    assert shown.texts(".snippet mark") == ["Hospital"]
    assert shown.texts(".hit .more > a") == ["Stored copy", "History", "Similar pages"]
    assert set(shown.click("Stored copy").texts("mark")) == {"Hospital"}


def test_a_story_is_one_hit_that_names_its_copies(news):
    shown = visit(news, "/search", q="lighthouse")
    assert (len(shown.hits), shown.texts("h1")) == (1, ["2 results including 1 copy"])
    assert {*shown.hits, *shown.links(".also a")} == {"https://daily.example/keeper", "https://post.example/keeper"}
    assert {*shown.texts(".source"), *shown.texts(".also a")} == {"daily", "The Post"}


@pytest.mark.parametrize(
    ("other", "labels"),
    [("b.example/1", {"a.example", "b.example"}), ("a.example/2", {"a.example › 1", "a.example › 2"})],
)
def test_copies_within_one_source_are_told_apart_by_site_or_address(write_vertical, store, serve, other, labels):
    store(write_vertical(), [(Document(f"https://{url}", prose(1, 240)), "wire") for url in ("a.example/1", other)])
    shown = visit(serve(), "/search", q="*")
    assert shown.texts(".also a")[0] in labels
    assert shown.texts(".filters h2") == (["Source", "Site"] if "b.example" in labels else ["Source"])


def test_fresh_news_shows_its_age_and_is_counted_by_day(write_vertical, store, serve):
    published = time.time() // 60 * 60 - 3 * 3600 - 1
    store(write_vertical(), [(Document("https://a.example/1", "Tide", published=published), None)])
    shown = visit(serve(), "/search", q="tide")
    assert shown.texts(".fresh") == ["3 hours ago"]
    assert shown.texts(".chart a") == [shown.texts(".hit time")[0] + ": 1"]
    assert len(shown.click("Past day").hits) == 1


@pytest.mark.parametrize("published", ["2026-03-14T00:00Z", "2026-03-13T08:00Z", "2026-03-14T10:00Z"])
def test_a_bare_day_an_old_time_and_a_future_one_have_no_age(published):
    assert listing.age(datetime.fromisoformat(published), datetime.fromisoformat("2026-03-14T09:00Z")) is None


def test_browsing_everything_leaves_the_box_empty(news):
    shown = visit(news, "/").click("Browse all")
    assert (len(shown.hits), shown.root.get_element_by_id("q").value) == (10, "")


def test_paging_shows_each_hit_once_and_a_page_past_the_end_is_the_last(news):
    first = visit(news, "/search", q="harbour")
    second = first.click("Next")
    third = second.click("Next")
    assert len({*first.hits, *second.hits, *third.hits}) == 23
    assert not third.links("[rel=next]")
    assert visit(news, "/search", q="harbour", page=99).hits == third.hits


def test_a_filter_finds_as_many_as_its_count_says_and_can_be_taken_away(news):
    shown = visit(news, "/search", q="harbour OR hospital")
    assert shown.texts(".filters li") == ["daily 19", "The Post 5"]  # No site repeats a source; no period is empty.
    narrowed = shown.click("The Post", ".filters")
    assert narrowed.texts("h1") == ["5 results"]
    assert narrowed.root.get_element_by_id("q").value == "harbour OR hospital"
    assert narrowed.click("Remove filter").texts("h1") == ["24 results"]


def test_a_bar_of_the_histogram_filters_by_its_month_and_the_order_keeps_the_filter(news):
    april = visit(news, "/search", q="harbour").click("Apr 2025: 5", ".chart")
    assert april.click("Oldest").hits == [f"https://post.example/{n}" for n in range(1, 6)]


def test_a_long_span_gets_a_bar_a_year():
    bars = charts.histogram({"month": {"2019-03": 2, "2019-11": 1, "2025-01": 4, "0001-01": 1, "9999-12": 1}})
    assert [(bar.start, bar.end, bar.count) for bar in bars if bar.count] == [
        (date(2019, 1, 1), date(2020, 1, 1), 3),
        (date(2025, 1, 1), date(2026, 1, 1), 4),
    ]


def test_a_short_span_gets_a_bar_a_day():
    bars = charts.histogram({"month": {"2025-02": 1, "2025-03": 2}, "day": {"2025-02-28": 1, "2025-03-02": 2}})
    assert [(bar.start.day, bar.count) for bar in bars[-3:]] == [(28, 1), (1, 0), (2, 2)]


@pytest.mark.parametrize("filters", [{}, {"source": "daily"}])
def test_a_misspelt_word_is_corrected(news, filters):
    shown = visit(news, "/search", q="hospitl", **filters)
    assert shown.texts(".suggestion a") == ["hospital"]
    assert shown.click("hospital").texts(".hit h2") == ["Hospital café opens"]


def test_partial_matches_are_labelled_and_stay_within_the_filters(news):
    shown = visit(news, "/search", q="harbour zeppelin", source="The Post")
    assert shown.texts("h1") == ["5 partial matches"]
    assert "No document has all of these words" in shown.text


@pytest.mark.parametrize("typed", ["zeppelin) OR (harbour", 'harbour "', "harbour (", "OR harbour"])
def test_no_typed_bracket_or_quote_escapes_a_filter(news, typed):
    assert visit(news, "/search", q=typed, source="The Post").texts(".hit .source") == ["The Post"] * 5


def test_a_bad_query_shows_its_message_beside_the_box(news):
    shown = visit(news, "/search", q="harbour after:2026-13-45")
    assert shown.status == 400
    assert "2026-13-45" in shown.texts("form[role=search] [role=alert]")[0]
    assert shown.root.get_element_by_id("q").value == "harbour after:2026-13-45"
    assert "after:7d" in shown.texts(".syntax code")


def test_the_advanced_form_writes_the_query(news):
    fields = {"q": "harbour", "any": "report, ferries", "none": "1 2", "phrase": "", "source": "The Post", "after": ""}
    shown = visit(news, "/advanced/search", **fields)
    assert shown.root.get_element_by_id("q").value == "harbour (report OR ferries) -1 -2"
    assert sorted(shown.hits) == [f"https://post.example/{n}" for n in (3, 4, 5)]
    assert shown.click("Advanced search").texts("option[selected]") == ["The Post"]


def test_similar_pages_leave_out_the_page_itself(news):
    shown = visit(news, "/similar", url="https://post.example/1")
    assert shown.hits
    assert "https://post.example/1" not in shown.hits


@pytest.mark.parametrize("browser", ["en", "de"])
def test_every_example_in_the_tips_is_a_valid_query(news, browser):
    news.headers["Accept-Language"] = browser
    assert {news.get(link).status_code for link in visit(news, "/help").links("dt a")} == {200}


def test_crawled_text_and_queries_stay_text(news):
    results = visit(news, "/search", q=f"markup OR {MARKUP}")
    others = [results.click(label, ".hit") for label in ("Stored copy", "History", "Similar pages")]
    for shown in (results, *others, visit(news, "/advanced", q=MARKUP), visit(news, "/search", source=MARKUP)):
        assert MARKUP in shown.text
        assert not shown.root.cssselect("body script, img")


def test_the_pages_follow_the_browsers_language(news):
    news.headers["Accept-Language"] = "fr-CH, de;q=0.8, en;q=0.5"
    shown = visit(news, "/search", q="hospital")
    assert (shown.root.get("lang"), shown.texts("h1"), shown.texts("time")) == ("de", ["1 Treffer"], ["01.07.2025"])
    assert "keine gespeicherte Kopie" in visit(news, "/cached", url="https://daily.example/none").text


@pytest.mark.parametrize(
    ("header", "expected"),
    [("", "en"), ("de-AT", "de"), ("en-US,en;q=0.9,de;q=0.8", "en"), ("de;q=0", "en"), ("de;q=x,;;", "en")],
)
def test_english_is_the_fallback(header, expected):
    assert language.preferred(header) == expected


def test_a_vertical_with_no_data_says_how_to_crawl_it_and_shows_documents_without_a_restart(
    write_vertical, serve, store
):
    vertical = write_vertical()
    client = serve()
    for path in ("/", "/search?q=tide"):
        assert "searchbot crawl test" in visit(client, path).text
    assert "searchbot crawl test" in client.get("/api/search?q=tide").json()["error"]
    assert client.get("/health").json() == {"status": "ok", "documents": 0}
    for count in (1, 2):
        store(vertical, [(Document(f"https://a.example/{count}", f"Tide table {count}"), None)])
        assert client.get("/api/search?q=tide").json()["total"] == count
    assert len(visit(client, "/").hits) == 2
