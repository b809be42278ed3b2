from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search.errors import QueryError
from search.query.parser import parse
from search.query.tree import NOTHING, Published, Word
from search.rank import matching

NOW = 1_800_000_000.0
MODES = [{"match": "all"}, {"match": "any"}, {"match": "best"}, {"match": "best", "prefix": True}]
PIECES = [
    *"() -\"“„*~:?=,.'_#+/\\ \t\n\x00\u0301\u00ad\ud800ßİ東²٣",
    *["AND", "OR", "NOT", "title:", "url:", "site:", "after:", "lang:", "source:", "http://", "www.", "~2", "7d"],
    *["harbour", "the", "häuser", "c++", "a-b", "2026-01", " ", " "],
]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("harbour?", "harbour"),
        ("(harbour", "harbour"),
        ("harbour) ferry", "harbour ferry"),
        ("harbour OR", "harbour"),
        ("AND harbour AND ferry NOT", "harbour ferry"),
        ("harbour - ferry", "harbour ferry"),
        ("note:ferry", "note ferry"),
        ("title: ferry", "title ferry"),
        ("--verbose", "verbose"),
        ("a b OR c", "a (b OR c)"),
        ("a AND b OR c", "(a b) OR c"),
        ("NOT NOT a", "a"),
        ("NOT a", "-a"),
        ("*bour", "bour"),
        ("“a b”", '"a b"'),
        ("»a b«", '"a b"'),
        ('"a b"~0', '"a b"'),
        ("TITLE:(a OR b)", "title:a OR title:b"),
        ("site:(a.org OR b.org)", "site:a.org OR site:b.org"),
        ("site:HTTPS://Bücher.example/", "site:xn--bcher-kva.example"),
        ('lang:"de-AT"', "lang:de"),
        ("filetype:.PDF", "type:pdf"),
        ("after:1.3.2026", "after:2026-03"),
        ("after:2026/3/1,", "after:2026-03-01T01:00+01:00"),
    ],
)
def test_what_people_type_is_read_as_they_mean_it(typed, meant):
    assert parse(typed, NOW) == parse(meant, NOW)


def test_operators_are_capitals_only():
    assert parse("a or b", NOW) == parse("a AND or AND b", NOW)
    assert parse("OR", NOW) == Word("or", cased="OR")


@pytest.mark.parametrize("query", ["", "  ", "?!", '""', "()"])
def test_a_query_without_words_matches_nothing(query):
    assert parse(query, NOW) == NOTHING


def test_an_age_counts_back_from_now():
    assert parse("after:7d", NOW) == Published(NOW - 7 * 86400, float("inf"))


@pytest.mark.parametrize(
    ("query", "part"),
    [
        ("a after:yesterday", "after:yesterday"),
        ("before:2026-13", "before:2026-13"),
        ("before:0000", "before:0000"),
        ("site:a..b", "site:a..b"),
        ("a" * 2001, "2,000"),
        ("(" * 33 + "a", "32 deep"),
        ('"a b"~1001', "~1001"),
    ],
)
def test_an_impossible_filter_or_a_limit_is_an_error_that_names_it(query, part):
    with pytest.raises(QueryError, match=part):
        parse(query, NOW)


@pytest.fixture(scope="module")
def shop(make_shelf, engine):
    shelf = make_shelf(
        engine,
        'fields = { desk = "keyword", price = "number", due = "date", note = "text" }\n'
        'sources.daily = { start = "https://daily.example/", tags = ["Regional"] }',
    )
    shelf.store("a", "One", "daily", fields={"desk": ["Sport", "Acme Inc."], "price": 10.0, "due": "2026-03-31"})
    shelf.store("b", "Two", fields={"desk": "News", "price": 1200.5, "due": "2026-04-01", "note": "Fragile boxes"})
    shelf.store("c", "A box", fields={"price": -5.0})
    shelf.add("d", "A box", type="image")
    return shelf


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("tag:regional", "a"),
        ("-tag:regional", "bc"),
        ("tag:none", ""),
        ("DESK:sport,", "a"),
        ('desk:"acme inc."', "a"),
        ("desk:(sport OR news)", "ab"),
        ("price:10..20", "a"),
        ("price:10..", "ab"),
        ("price:..10", "ac"),
        ("price:-5", "c"),
        ("price:>10", "b"),
        ("price:<=10", "ac"),
        ("price:1,200.50", "b"),
        ("price:1200,5", "b"),
        ("due:2026-03", "a"),
        ("due:2026-01..2026-04", "ab"),
        ("due:>2026-03", "b"),
        ("note:box", "b"),
        ('note:"fragile boxes"', "b"),
        ("type:image box", "d"),
    ],
)
def test_tags_and_declared_fields_filter(shop, query, expected):
    assert shop.found(query) == shop.found(query, match="best") == set(expected)


def test_tags_and_declared_keywords_are_counted(shop):
    counts = shop.search("*", counts=True).counts
    assert (counts["tag"], counts["desk"]) == ({"Regional": 1}, {"Acme Inc.": 1, "News": 1, "Sport": 1})


@pytest.mark.parametrize(
    ("query", "cause"), [("price:cheap", "bad_number"), ("price:20..10", "empty_range"), ("due:soon", "bad_date")]
)
def test_an_error_has_a_cause_by_which_it_is_translated(shop, query, cause):
    with pytest.raises(QueryError, match=query) as raised:
        shop.search(query)
    assert raised.value.args[0].cause.name == cause


def test_a_prefix_of_too_many_words_is_an_error_that_names_it(shelf, monkeypatch):
    monkeypatch.setattr(matching, "MAX_EXPANSION", 3)
    shelf.fill(a="ferry fern fence feather")
    assert shelf.found("fer*") == {"a"}
    with pytest.raises(QueryError, match=r"fe\* .* limit"):
        shelf.search("fe*")


def test_nearness_that_would_read_too_many_pages_is_an_error_that_names_it(shelf, monkeypatch):
    monkeypatch.setattr(matching, "MAX_READ", 1)
    shelf.fill(a="one two three four", b="three two one")
    assert shelf.found('"two three four"~2') == {"a"}
    with pytest.raises(QueryError, match=r'"one two three"~2 .* limit'):
        shelf.search('"one two three"~2')


@pytest.fixture(scope="module")
def pages(make_shelf, engine):
    shelf = make_shelf(engine)
    shelf.store("a", "The harbour has a-b, C++ and 東京 in the harbour.", title="Harbour", published=NOW)
    shelf.add("b", "Die Häuser am Hafen ß İ ² ٣", language="de")
    return shelf


@settings(max_examples=300)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.sampled_from(MODES))
def test_anything_typed_gives_results_or_a_query_error(pages, query, mode):
    with suppress(QueryError):
        results = pages.search(query, counts=True, **mode)
        assert len(results.hits) == results.total
        assert all(0 <= start < end <= len(hit.snippet) for hit in results.hits for start, end in hit.highlights)
    assert all(pages.search(whole).total for whole in pages.searcher.complete(query))


@pytest.mark.parametrize("piece", ["NOT ", "-(a) ", "a OR ", "the ", "title:", '"a b"~9 ', "h* ", "a-", "東"])
def test_a_query_of_the_greatest_length_is_answered(pages, piece):
    assert pages.search((piece * 2000)[:1992] + " harbour").total <= 1
