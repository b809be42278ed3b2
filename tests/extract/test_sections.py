"""A page's sections and spans. The markup is cut down from what each generator writes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search.dedup.fingerprint import fingerprint
from search.document import blanked
from search.extract.spans import with_text
from tests.extract.bodies import framed, news, reading
from tests.site import prose

GENERATORS = {
    "sphinx": (
        '<section id="tides"><h1>Tides<a class="headerlink" href="#tides">¶</a></h1><p>intro</p>'
        '<section id="usage"><span id="index-0"></span><h2>Usage<a class="headerlink" href="#usage">¶</a></h2>'
        '<dl><dt id="tides.height">height(hour)<a class="headerlink" href="#tides.height">¶</a></dt>'
        "<dd>needle</dd></dl><p>more</p></section></section>",
        "tides.height",
        ("Tides", "Usage", "height(hour)"),
    ),
    "docbook": (
        '<div class="sect1" id="TIDES"><div class="titlepage"><div><h2>1. Tides</h2></div></div><p>intro</p>'
        '<div class="sect2" id="USAGE"><div class="titlepage"><div><h3>1.1. Usage</h3></div></div>'
        '<a id="id-1.2" class="indexterm"></a><div class="note"><h3 class="title">Note</h3>'
        "<p>needle</p></div></div></div>",
        "USAGE",
        ("1. Tides", "1.1. Usage"),
    ),
    "mkdocs": (
        '<h1 id="tides">Tides</h1><h2 id="a">Setup</h2><h3 id="b">Deep</h3>'
        '<h2 id="usage">Usage<a class="headerlink" href="#usage" title="Permanent link">&para;</a></h2><p>needle</p>',
        "usage",
        ("Tides", "Usage"),
    ),
    "docusaurus": (
        '<article><header><h1>Tides</h1></header><h2 class="anchor" id="größe">Größe'
        '<a href="#gr%C3%B6%C3%9Fe" class="hash-link">\u200b</a></h2><p>needle</p></article>',
        "größe",
        ("Tides", "Größe"),
    ),
    "mediawiki": (
        '<h1 id="firstHeading">Tides</h1><div><h2><span id="Ebb_.28sea.29"></span><span class="mw-headline" '
        'id="Ebb_(sea)">Ebb (sea)</span><span class="mw-editsection">[<a href="?action=edit">edit</a>]</span></h2>'
        "<p>needle</p></div>",
        "Ebb_(sea)",
        ("Tides", "Ebb (sea)"),
    ),
    "javadoc": (
        '<main><h1>Class Tide</h1><section id="method-detail"><h2>Method Details</h2><ul><li><section class="detail" '
        'id="height(int)"><h3>height</h3><div class="block">needle</div></section></li></ul></section></main>',
        "height(int)",
        ("Class Tide", "Method Details", "height"),
    ),
    "javadoc 8": (
        '<h2>Class Tide</h2><a name="height-int-"><!-- --></a><ul><li><h4>height</h4><div>needle</div></li></ul>',
        "height-int-",
        ("Class Tide", "height"),
    ),
    "by hand": ('<h1>Tides</h1><h2><a name="usage">Usage</a></h2>needle', "usage", ("Tides", "Usage")),
}


def section_with(document, word):
    [section] = [each for each in document.sections if word in document.text[each.start : each.end]]
    return section


def parts(document, spans):
    return [document.text[start:end] for start, end in spans]


@pytest.mark.parametrize("name", GENERATORS)
def test_a_section_has_its_anchor_and_the_headings_above_it(name):
    markup, anchor, headings = GENERATORS[name]
    document = reading(framed(markup, "Tides")).document
    assert section_with(document, "needle")[2:] == (anchor, headings)
    assert "¶" not in document.text
    assert "edit" not in document.text


def test_a_section_goes_on_after_a_definition_within_it():
    assert section_with(reading(GENERATORS["sphinx"][0]).document, "more").anchor == "usage"


def test_an_article_and_a_selected_body_keep_their_sections():
    body = framed(
        f"<article><h1>Storm</h1><p>{prose(1)}</p><h2 id=ferries>Ferries</h2><p>needle {prose(2)}</p></article>"
    )
    for found in (news(body, lease={"is_entry": True}), reading(body, select={"body": "article"})):
        assert section_with(found.document, "needle").anchor == "ferries"
        assert found.document.own_text == found.document.text


def test_nosnippet_text_is_kept_out_of_quotes_also_after_an_edit():
    body = "<h1>Prices</h1><p>Ask for <span data-nosnippet>the secret rate</span> today.</p><p data-nosnippet>Hidden"
    document = reading(body).document
    assert parts(document, document.unquotable) == ["the secret rate", "Hidden"]
    edited = with_text(document, "A preface\n" + document.text.upper())
    assert edited.quotable_text.split() == ["A", "preface", "PRICES", "ASK", "FOR", "TODAY."]


_PIECES = [
    *("<h1>", "</h1>", "<h2 id=a>", "</h2>", "<h3>", "<section id=s>", "</section>", "<dl><dt id=d>", "<dd>", "</dl>"),
    *("<table><tr id=r><td>", "<td>", "</table>", "<a name=n>", "<a href=x>", "</a>", "<nav>", "</nav>", "<main>"),
    *("<p>", "<br>", "<div>", "</div>", "<div hidden>", "<span data-nosnippet>", "</span>", "one ", "two ", "three "),
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(_PIECES), max_size=40))
def test_sections_cover_any_page_in_order(pieces):
    document = reading("<html><body>" + "".join(pieces)).document
    assert (
        not document.sections or "\n".join(parts(document, [each[:2] for each in document.sections])) == document.text
    )
    spans = [*document.template, *document.margins, *document.unquotable]
    assert all(0 <= start < end <= len(document.text) for start, end in spans)


def test_line_numbers_a_tree_of_contents_and_links_to_the_neighbours_are_not_the_pages_own():
    document = reading(
        '<aside><div class="sidebar-tree"><ul><li><a href="/cranes">Cranes</a></ul></div></aside><h1>Berths</h1>'
        '<pre><span class="linenos">1</span>moor()</pre><p>A note <a class="footnote-backref" href="#ref">↩</a>'
        '<footer><div class="related-pages"><a href="/docks"><div>Docks</div></a></div></footer>'
    ).document
    assert blanked(document.text, document.template).split() == ["Berths", "moor()", "A", "note"]


def test_code_keeps_its_lines_and_the_digest_that_it_has_on_one_line():
    code, flowed = (
        reading(f"<{tag}><code>cd port\n\n  make all\n</code></{tag}><h2 id=b>B</h2>").document for tag in ("pre", "p")
    )
    assert code.text == "cd port\nmake all\nB"
    assert (code.sections, fingerprint(code)) == (flowed.sections, fingerprint(flowed))
