import time

import pytest

from search.errors import QueryError
from tests.site import prose

DAY = 86400
NEWS = '[sources.daily]\nkind = "news"\nstart = "https://daily.example/"'


def test_every_field_is_searched_and_the_title_counts_most(shelf):
    shelf.store("1", f"{prose(1)} harbour", title="Ferries")
    shelf.store("2", prose(2), title="Harbour news")
    shelf.store("3", prose(3), description="The harbour")
    shelf.store("4", prose(4), headings=["Harbour"])
    shelf.store("5", prose(5), alt=["A harbour at dusk"])
    shelf.store("old-harbour_wall.html", prose(6))
    shelf.add("7", prose(7))
    assert shelf.ranked("harbour")[0] == "2"
    assert shelf.found("harbour") == {"1", "2", "3", "4", "5", "old-harbour_wall.html"}
    assert shelf.found("html") == set()


def test_a_page_whose_title_is_the_query_beats_one_that_only_repeats_it(shelf):
    shelf.store("1", prose(1) + " create index" * 6, title="Ways to create an index on a table")
    shelf.add("2", prose(2) + " create index" * 3, title="CREATE INDEX")
    assert shelf.ranked("create index") == ["2", "1"]


def test_the_exact_form_comes_first(shelf):
    shelf.fill(a=f"{prose(1)} university", b=f"{prose(2)} universities")
    assert shelf.ranked("universities") == ["b", "a"]
    assert shelf.ranked("university") == ["a", "b"]


def test_words_close_together_come_first(shelf):
    shelf.fill(
        far=f"climate one two {prose(1)} summit",
        near=f"climate one two summit {prose(2)}",
        next=f"one two climate summit {prose(3)}",
    )
    assert shelf.ranked("climate summit") == ["next", "near", "far"]


def test_a_question_ranks_by_whichever_words_match(shelf):
    shelf.fill(a="The summit opened", b="The summit decided on coal", c="What did the cat do", d="Summit: no decision")
    assert shelf.ranked("what did the summit decide?", match="any")[0] == "b"
    assert shelf.found("what did the summit decide?", match="any") == {"a", "b", "d"}
    assert shelf.found("summit cat -coal -(no decision) site:site.example", match="any") == {"a", "c"}
    assert shelf.found("what did", match="any") == {"c"}


def test_a_page_is_found_by_words_that_only_its_links_use(shelf):
    shelf.fill(a="Opening hours", b="Other matters")
    shelf.link("hub", {"a": "Timetables"})
    shelf.index()
    assert shelf.found("timetable hours") == {"a"}
    shelf.add("a", "New opening hours")
    assert shelf.found("timetable new") == {"a"}
    shelf.link("hub", {"a": "Schedule"})
    shelf.index()
    assert (shelf.found("timetable"), shelf.found("schedule")) == (set(), {"a"})
    shelf.hide("a")
    shelf.index()
    assert shelf.found("schedule") == set()
    shelf.add("a", "Back again")
    assert shelf.found("schedule") == {"a"}


def test_a_page_with_more_links_comes_first_unless_links_are_turned_off(shelf):
    shelf.fill(a=f"harbour {prose(1)}", b=f"harbour {prose(2)}")
    for hub in range(3):
        shelf.link(f"hub{hub}", {"b": "here"})
    shelf.index()
    assert shelf.ranked("harbour") == ["b", "a"]
    assert shelf.ranked("harbour", links=0) == ["a", "b"]


def test_links_in_every_menu_count_less_than_a_few_in_the_text(shelf):
    shelf.fill(imprint=f"harbour {prose(1)}", guide=f"harbour {prose(2)}", orphan=f"harbour {prose(3)}")
    for hub in range(30):
        shelf.link(f"hub{hub}", {"imprint": "here", **({"guide": "here"} if hub < 6 else {})})
    shelf.index()
    assert shelf.ranked("harbour") == ["guide", "imprint", "orphan"]


@pytest.mark.parametrize(
    ("settings", "options", "first"),
    [
        (NEWS, {}, "new"),
        (NEWS, {"recency": 0}, "old"),
        ("ranking.recency = 0\n" + NEWS, {}, "old"),
        ("ranking.recency = 0\n" + NEWS, {"recency": 2}, "new"),
        ("", {}, "old"),
    ],
)
def test_recent_pages_come_first_in_news_sources(make_shelf, settings, options, first):
    shelf = make_shelf("whoosh", settings)
    shelf.store("old", f"harbour {prose(1)}", "daily", published=time.time() - 400 * DAY)
    shelf.add("new", f"harbour {prose(2, 130)}", source="daily", published=time.time() - DAY)
    assert shelf.ranked("harbour", **options)[0] == first


def test_sorting_by_date_puts_undated_pages_last(shelf):
    for name, published in {"none": None, "2020": 1.6e9, "1960": -3e8, "2023": 1.7e9, "later": None}.items():
        shelf.store(name, f"harbour {prose(name)}", published=published)
    shelf.index()
    assert shelf.ranked("harbour", sort="newest") == ["2023", "2020", "1960", "later", "none"]
    assert shelf.ranked("harbour", sort="oldest") == ["1960", "2020", "2023", "none", "later"]
    assert shelf.search("harbour", sort="oldest").hits[0].published.isoformat() == "1960-06-29T18:40:00+00:00"


def test_the_parts_of_a_score_add_up_to_it(shelf):
    shelf.add("a", "The climate summit", title="Climate summit")
    (hit,) = shelf.search("climate summit", explain=True).hits
    assert list(hit.explanation) == ["text", "title", "exact", "proximity", "links", "recency"]
    assert sum(hit.explanation.values()) == pytest.approx(hit.score)
    assert shelf.search("climate").hits[0].explanation is None


@pytest.mark.parametrize(
    "option", [{"limit": 1001}, {"limit": -1}, {"offset": -1}, {"sort": "best"}, {"match": "some"}, {"links": -1}]
)
def test_an_impossible_option_is_named(shelf, option):
    with pytest.raises(QueryError, match=next(iter(option))):
        shelf.search("a", **option)
