"""The forgiving mode on the results page and in the API."""

import pytest

from search.document import Document, Section
from tests.site import prose
from tests.web.reading import visit

GUIDE, DESK = "https://a.example/guide", "https://a.example/desk"


@pytest.fixture
def client(write_vertical, store, serve):
    text, sections = "", []
    for name in ("Permits", "Fees", "Winter", "Guests", "Storms"):
        part = f"{name}\nMooring rules. {prose(name)}\n"
        sections.append(Section(len(text), len(text + part), name.lower(), ("Harbour guide", "Boats", name)))
        text += part
    documents = [
        Document(GUIDE, text, "Harbour guide", language="en", sections=sections),
        Document(DESK, f"Ask the harbour master. {prose(1)}", "Service desk", language="en"),
    ]
    store(write_vertical(pins={"help": [DESK]}, query_log="1d"), [(each, None) for each in documents])
    return serve()


def test_a_hit_opens_at_its_section_and_lists_three_more(client):
    shown = visit(client, "/search", q="winter mooring")
    assert (shown.hits, shown.texts(".hit > .path")) == ([f"{GUIDE}#winter"], ["Boats › Winter"])
    others = visit(client, "/search", q="mooring").links(".sections a")
    assert (len(set(others)), {link.partition("#")[0] for link in others}) == (3, {GUIDE})


def test_a_typo_is_corrected_in_place_and_can_be_searched_as_typed(client):
    shown = visit(client, "/search", q="moorign")
    assert (shown.texts(".suggestion"), len(shown.hits)) == (["Showing results for mooring"], 1)
    assert shown.click("moorign", "main").texts("h1") == ["No results"]
    asked = {"q": "moorign", "match": "best", "lang": "en"}
    assert client.get("/api/search", params=asked).json()["corrected"] == "mooring"
    assert client.get("/api/search", params=asked | {"correct": False}).json()["total"] == 0


def test_a_question_is_no_partial_match_and_a_pin_is_marked(client):
    assert visit(client, "/search", q="what are the mooring fees?").texts("h1") == ["1 result"]
    shown = visit(client, "/search", q="help")
    assert (shown.hits, shown.texts(".hit .tag")) == ([DESK], ["Pinned"])


def test_the_page_says_what_was_excluded_or_read_as_words(client):
    excluded, unknown = visit(client, "/search", q="harbour -mooring rule:master").texts(".remark")
    assert ("“mooring” are left out" in excluded, "“rule:” is not a filter" in unknown) == (True, True)


def test_only_with_prefix_is_the_last_word_unfinished(client):
    totals = [client.get("/api/search", params={"q": "harb", "prefix": each}).json()["total"] for each in (False, True)]
    assert totals == [0, 2]
