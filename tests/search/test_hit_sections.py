"""Hits that open a page at its best section."""

import pytest

from search.document import Section
from tests.search.conftest import HOST
from tests.site import prose


def page(*parts):
    """Each part is an anchor, its headings and the text under the last of them."""
    text, sections = "", []
    for anchor, headings, body in parts:
        start, text = len(text), f"{text}{headings[-1]}\n{body}\n"
        sections.append(Section(start, len(text) - 1, anchor, tuple(headings)))
    return {"text": text, "sections": sections}


@pytest.fixture(scope="module")
def manual(make_shelf, engine):
    shelf = make_shelf(engine)
    filler = [(f"part-{number}", ["Guide", f"Part {number}"], f"A dump. {prose(number, 60)}") for number in range(30)]
    guide = page(
        ("", ["Guide"], prose("top")),
        *filler,
        ("zurück spielen", ["Guide", "Restoring a dump"], "Feed the dump to the server to restore it."),
    )
    shelf.store("guide", title="Guide", **guide)
    shelf.store("notes", f"We restore {prose('a', 50)} a dump {prose('b', 50)} and restore {prose('c', 50)} the dump.")
    api = page(
        ("module-kit", ["kit — Tools"], prose("kit")),
        ("kit.Case", ["kit — Tools", "class kit.Case"], "It has maxDiff, and maxDiff again."),
        ("kit.Case.maxDiff", ["kit — Tools", "class kit.Case", "maxDiff"], "The longest difference shown."),
        ("kit.case", ["kit — Tools", "kit.case()"], "Makes one."),
    )
    shelf.store("api", title="kit — Tools", **api)
    shelf.store("news", "Changed kit.Case.maxDiff. Set kit.Case.maxDiff to None.", title="What is new in maxDiff")
    for owner, anchor in (("Class Basket<E>", "add(int)"), ("Interface Queue", "add-int-E-")):
        members = page(("", [owner], "It holds things."), (anchor, [owner, "Method Details", "add"], "Puts one in."))
        shelf.store(owner.split()[0], **members)
    sheets = [Section(0, 9, "page=1"), Section(10, 24, "page=2")]
    shelf.store("paper.pdf", "The first\nThe lighthouse", type="pdf", sections=sheets)
    secret = page(("a", ["Open"], "The beacon is lit."), ("b", ["Hidden"], "The beacon code is swordfish."))
    shelf.store("secret", unquotable=[secret["sections"][1][:2]], **secret)
    short = page(("a", ["One"], f"{prose('d', 30)} a buoy floats {prose('e', 30)}"), ("b", ["Two"], "Another buoy"))
    shelf.store("short", max_snippet=30, **short)
    shelf.store("tides", **page(("", ["Tides"], ""), ("ebb", ["Tides", "Ebb"], "The water falls.")))
    shelf.index()
    return shelf


def test_a_hit_shows_its_best_section_and_a_long_page_ranks_by_it(manual):
    hit, other = manual.search("restore dump").hits
    assert (hit.url, hit.link) == (f"{HOST}guide", f"{HOST}guide#zur%C3%BCck%20spielen")
    assert hit.section == ("Guide", "Restoring a dump")
    assert hit.snippet == "Restoring a dump Feed the dump to the server to restore it."
    assert hit.more_sections == ()
    assert (other.link, other.section) == (other.url, ())


def test_a_long_page_is_read_for_its_heading_although_many_short_ones_score_higher(make_shelf):
    shelf = make_shelf("whoosh")
    filler = [(f"part-{number}", [f"Part {number}"], prose(number, 60)) for number in range(12)]
    with shelf.db.transaction():
        shelf.store("guide", **page(*filler, ("keys", ["Rotating keys"], "Rotate the keys each year.")))
        for number in range(14):
            shelf.store(f"note{number}", f"We rotate {prose(f'a{number}', 60)} the keys {prose(f'b{number}', 60)}")
    shelf.index()
    assert shelf.search("rotate keys").hits[0].link == f"{HOST}guide#keys"


def test_up_to_three_more_sections_are_shown(manual):
    hit = manual.search("dump url:guide").hits[0]
    assert len({hit.link, *(more.link for more in hit.more_sections)}) == 4
    assert all(more.snippet[slice(*more.highlights[0])] == "dump" for more in hit.more_sections)


@pytest.mark.parametrize("match", ["all", "best"])
@pytest.mark.parametrize(
    ("name", "anchor"),
    [
        ("kit.Case.maxDiff", "kit.Case.maxDiff"),
        ("Case.maxDiff", "kit.Case.maxDiff"),
        ("kit.Case", "kit.Case"),
        ("kit.case()", "kit.case"),
    ],
)
def test_a_name_ranks_its_definition_above_its_mentions(manual, name, anchor, match):
    assert manual.search(name, match=match).hits[0].link == f"{HOST}api#{anchor}"


def test_a_member_in_javadoc_is_found_with_the_name_of_its_class(manual):
    assert [hit.link for hit in manual.search("Basket.add").hits] == [f"{HOST}Class#add(int)"]
    assert manual.search("Queue.add()", match="best").hits[0].link == f"{HOST}Interface#add-int-E-"


def test_a_heading_with_no_text_of_its_own_is_quoted_with_what_follows(manual):
    assert manual.search("tides").hits[0].snippet == "Tides Ebb The water falls."


def test_a_pdf_opens_at_its_page(manual):
    assert manual.search("lighthouse").hits[0].link == f"{HOST}paper.pdf#page=2"


@pytest.mark.parametrize("query", ["swordfish", "beacon", "beacon code", "hidden"])
def test_what_the_publisher_keeps_out_of_snippets_is_found_and_never_shown(manual, query):
    (hit,) = manual.search(query).hits
    assert "swordfish" not in repr(hit) and "Hidden" not in repr(hit)
    assert "The beacon is lit." in hit.snippet


def test_a_snippet_keeps_to_the_publishers_length(manual):
    (hit,) = manual.search("buoy floats").hits
    assert "buoy floats" in hit.snippet and len(hit.snippet) <= 30
    assert manual.search("buoy").hits[0].more_sections == ()
