import html
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search.causes import JAVASCRIPT_SHELL
from search.model import Role, Verdict, Via
from searchbot.links import find_links
from tests.extract.bodies import SITE, framed, moment, news, reading

MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")
GERMAN = "Der Hafen ist nach dem Sturm wieder geöffnet, und auch die Fähren fahren ab Montag nicht mehr mit Verspätung."
FRENCH = (
    "Le port a rouvert ce matin après la tempête, et les ferries reprendront leurs traversées habituelles dès lundi."
)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>un<b>believ</b><i>able</i> news</p><p>next</p>", "unbelievable news\nnext"),
        ("<table><tr><td>one</td><td>two</td></tr><tr><th>three</th></tr></table>", "one two\nthree"),
        ("<dl><dt>term<dd>meaning</dl>one<br>two", "term\nmeaning\none\ntwo"),
        ("<a href=a>Home</a><a href=b>About</a> <a href=c>link</a>ed", "Home About linked"),
        ("claim<sup><a href=#1>1</a></sup> H<sub>2</sub>O", "claim 1 H2O"),
        ("Donau&shy;dampf<wbr>schiff&nbsp;ahoi", "Donaudampfschiff ahoi"),
        ("wo<!-- x -->rd<script>code()</script><style>p{}</style><template>no</template>", "word"),
        ("<button>Send</button><select><option>red<option>blue</select>", "Send\nred\nblue"),
        ('<p>seen</p><p hidden>no</p><p style="display: none">no</p><p class=tab-pane hidden>tab</p>', "seen\ntab"),
        ('<body style="visibility:hidden"><p>shown by a script</p>', "shown by a script"),
        ("<p>before</p></body></html><p>after</p>", "before\nafter"),
        ("<title>T</title><main><p>no body tag</p></main>", "no body tag"),
        ("<font>deep " * 300 + "end", "deep " * 300 + "end"),
    ],
    ids=lambda value: value[:20],
)
def test_the_text_is_what_a_browser_shows(markup, text):
    assert reading(markup).document.text == text


def test_the_words_of_a_real_manual_equal_a_plain_scan():
    for file in sorted(MANUAL.glob("*.html"))[::12] or pytest.skip("postgresql-doc-15 is not installed"):
        source = file.read_text(encoding="utf-8")
        body = re.sub(r"</?(a|span|code|em|strong|acronym|sup|sub|b|i)\b[^>]*>", "", source[source.index("<body") :])
        found = reading(source)
        assert found.verdict is Verdict.DOCUMENT
        assert re.findall(r"\w+", found.document.text) == re.findall(
            r"\w+", html.unescape(re.sub("<[^>]*>", " ", body))
        )


def test_a_page_keeps_its_fields_and_tells_its_main_content_from_its_template():
    head = (
        '<base href="/docs/"><link rel=canonical href="tides"><meta name=Description content="When to sail">'
        '<meta name=author content="Doe, Jane"><meta name=date content="2026-01-05">'
    )
    body = '<h1>Tides</h1><p>High at noon.</p><img src=x alt="A chart"><div class=sidebar>Elsewhere</div>'
    document = reading(framed(body, "Tides | Docs", head)).document
    assert (document.title, document.description, document.authors) == ("Tides | Docs", "When to sail", ["Doe, Jane"])
    assert (document.headings, document.alt, document.main) == (["Tides"], ["A chart"], "Tides\nHigh at noon.")
    assert (document.canonical, document.published) == (SITE + "/docs/tides", moment("2026-01-05T00:00Z"))
    assert document.meta["description"] == "When to sail"
    assert "Elsewhere" in document.text
    assert "Imprint" in document.text


@pytest.mark.parametrize(
    ("body", "type_"),
    [
        ("<p>Grüße".encode("utf-16"), "text/html; charset=latin-1"),
        ("<meta charset=utf-8><p>Grüße".encode("latin-1"), "text/html; charset=latin-1"),
        ("<meta charset=latin1><p>Grüße".encode("latin-1"), "text/html"),
        ("<html><p>Grüße".encode("utf-16-le"), "text/html; charset=UTF-16"),
        ("<html><p>Grüße".encode("utf-16-be"), "text/html; charset=utf-16"),
        ("<html><p>Grüße".encode("utf-16-be"), 'text/html; charset="utf-16be"'),
        ("<html><p>Grüße".encode("utf-8-sig"), "application/octet-stream"),
    ],
)
def test_the_bom_beats_the_header_which_beats_the_meta_tag(body, type_):
    assert reading(body, type=type_).document.text == "Grüße"


@pytest.mark.parametrize(
    ("declared", "text", "language"),
    [("en", GERMAN, "de"), ("", FRENCH, "fr"), ("de", FRENCH * 2, "fr"), ("pt-BR", "Olá", "pt"), ("", "42", None)],
)
def test_the_words_decide_the_language_where_there_are_enough(declared, text, language):
    assert reading(f'<html lang="{declared}"><p>{text}').document.language == language


def test_a_short_page_is_a_document_and_one_with_no_text_is_a_hub():
    assert reading("<p>Closed").verdict is Verdict.DOCUMENT
    for body in ("", "<frameset><frame src=a><noframes>Get frames</noframes></frameset>", "<a href=a><img src=b></a>"):
        found = reading(body)
        assert (found.verdict, found.document.text) == (Verdict.HUB, "")


@pytest.mark.parametrize(
    ("tag", "header", "rules"),
    [
        ('<meta name=robots content="noindex">', "", "noindex"),
        ('<META NAME="SearchBot" VALUE="NONE">', "", "noindex nofollow"),
        ('<meta name=robots content="index"><meta name=robots content="nofollow noarchive">', "", "nofollow noarchive"),
        ('<meta name=robots content="max-snippet: 0, max-image-preview: none">', "", "nosnippet"),
        ('<meta name=googlebot content="none">', "", ""),
        ("", "NoIndex, nosnippet", "noindex nosnippet"),
        ("", "Searchbot: nofollow", "nofollow"),
        ("", "otherbot: noindex, nofollow", ""),
        ("", "otherbot: noindex, searchbot: noarchive", "noarchive"),
        ("", "unavailable_after: Friday, 25 Jun 2100 15:00:00 PST, nofollow", "nofollow"),
    ],
)
def test_page_rules_hold_when_they_address_us(tag, header, rules):
    found = reading(f"{tag}<p>Text", headers=[("x-robots-tag", header)])
    held = {
        "noindex": found.verdict is Verdict.NOINDEX,
        "nofollow": found.nofollow,
        "noarchive": found.document.noarchive,
        "nosnippet": found.document.nosnippet,
    }
    assert [rule for rule, holds in held.items() if holds] == rules.split()


@pytest.mark.parametrize(
    ("tag", "header", "length", "end"),
    [
        ("max-snippet:50, noarchive", "max-snippet: 20", 20, None),
        ("max-snippet:-1, unavailable_after: soon", "otherbot: max-snippet:5", None, None),
        ("unavailable_after: 2027-09-21", "", None, "2027-09-21T00:00Z"),
        ("unavailable_after: 21 November 2027 nofollow max-snippet:7", "", 7, "2027-11-21T00:00Z"),
        ("", "searchbot: unavailable_after: Friday, 25-Jun-27 15:00:00 PST, max-snippet:9", 9, "2027-06-25T23:00Z"),
        ("Unavailable_After: 2030-01-01", "unavailable_after: 25 Jun 2010 15:00:00 CEST", None, "2010-06-25T13:00Z"),
    ],
)
def test_the_strictest_limit_on_snippets_and_on_time_holds(tag, header, length, end):
    document = reading(f'<meta name=robots content="{tag}"><p>Text', headers=[("X-Robots-Tag", header)]).document
    assert (document.max_snippet, document.expires) == (length, end and moment(end))


@pytest.mark.parametrize(("body", "type_"), [("<p>Text", "text/html"), ("Some plain text", "text/plain")])
def test_a_link_header_names_the_canonical_url(body, type_):
    others = '</a,b.css>; rel=preload; title="x, <y>; rel=canonical", </c>; rel=canonical; anchor="/other"'
    headers = [("link", others), ("Link", '</feed>; rel=alternate, </tides>; REL="Canonical shortlink"')]
    assert reading(body, type=type_, headers=headers).document.canonical == SITE + "/tides"


@pytest.mark.parametrize("read", [reading, news])
def test_a_page_with_only_a_picture_is_a_document_with_its_alt_text(read):
    body = '<header><a href="/"><img alt="Logo"></a></header><a href="big.jpg"><img alt="A heron at dawn"></a>'
    found = read(body, lease={"is_entry": True})
    assert (found.verdict, found.document.alt) == (Verdict.DOCUMENT, ["A heron at dawn"])


@pytest.mark.parametrize(
    ("markup", "paths"),
    [
        ('<embed src="a.PDF#toolbar=0"><embed src="film.swf">', ["/docs/a.PDF"]),
        ('<object data="/get?id=7" type="application/pdf"></object><object data="logo.svg"></object>', ["/get?id=7"]),
        ('<object><param name="SRC" value="old.pdf"></object>', ["/docs/old.pdf"]),
        ('<iframe src="/js/web/viewer.html?file=..%2Fb%2520c.pdf#page=2">', ["/js/web/viewer.html", "/js/b%20c.pdf"]),
        ('<a href="/pdfjs/?file=%2Fget%3Fid%3D8">Read</a>', ["/pdfjs/", "/get?id=8"]),
        ('<a href="/download?file=c.pdf">Get</a><iframe src="/viewer?file=javascript:x">', ["/download", "/viewer"]),
    ],
)
def test_pdfs_are_found_where_a_page_shows_them(markup, paths):
    links = find_links(SITE + "/docs/", markup.encode(), "text/html").links
    assert [link.url.partition("?file=")[0] for link in links] == [SITE + path for path in paths]


def test_a_streamed_react_page_is_read_as_a_browser_assembles_it():
    body = (
        '<main><h1>Birds</h1><!--$?--><template id="B:0"></template>Loading<!--$--><p>a spinner</p><!--/$-->now'
        '<!--/$-->and<!--$?--><template id="B:1"></template><p>Loading...</p><!--/$--></main><footer>Imprint</footer>'
        '<div hidden id="S:1"><p>lapwing</p></div><script>$RC("B:1","S:1")</script>'
        '<div hidden id="S:0">plover<table><template id="P:2"></template></table></div>'
        '<table hidden><tbody id="S:2"><tr><td>heron</td></tr></tbody></table><script>$RS("S:2","P:2")</script>'
        '<script>$RC("B:0","S:0")</script><div hidden id="S:a"><p>gull</p></div><div hidden>dialog</div>'
    )
    document = reading(body).document
    assert document.main == "Birds\nplover\nheron\nand\nlapwing"
    assert document.text == document.main + "\nImprint\ngull"


@pytest.mark.parametrize("inside", ["", "Loading...", "加载中"])
def test_an_empty_shell_has_a_cause_of_its_own(inside):
    found = reading(f'<title>Docs</title><div id="app">{inside}</div><script src="docsify.js"></script>')
    assert (found.verdict, found.cause) == (Verdict.OBSTACLE, JAVASCRIPT_SHELL)


def test_feeds_are_advertised_but_not_those_of_comments():
    head = (
        '<link rel="Alternate" type="application/rss+xml" href="/feed/">'
        '<link rel=alternate type="application/feed+json" href="feed.json">'
        '<link rel=alternate type="application/rss+xml" title="Daily » Tides Comments Feed" href="/tides/feed/">'
        '<link rel=alternate type="application/rss+xml" href="/comments/feed/">'
        '<link rel=alternate type="application/json" href="/wp-json/wp/v2/posts/1">'
        '<link rel=alternate type="application/rss+xml" href="//[broken">'
    )
    links = reading(framed("<p>Text", head=head)).links
    assert [link.url for link in links] == [SITE + "/feed/", SITE + "/feed.json"]
    assert {(link.via, link.role) for link in links} == {(Via.ADVERT, Role.FEED)}


def test_nesting_past_the_limit_is_refused_rather_than_cut_short():
    found = reading("<div>a" * 3000)
    assert found.verdict is Verdict.REJECTED
    assert "limit on nesting" in found.reason


PIECES = [
    "<p>",
    "<h1>",
    "<title>",
    "</title>",
    "<a href=/b>",
    "<table>",
    "<article>",
    "<form>",
    "<input type=password>",
]
PIECES += ["\0", "&#0;", "&#xd800;", "\x0b", "Some words in a row that make a sentence. ", "<time datetime=0000-00-00>"]
PIECES += [
    '<script type="application/ld+json">{"@type":"Article","headline":"\\ud800\\u0000","author":[1,{}]}</script>'
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=12), st.sampled_from([reading, news]))
def test_any_markup_gives_a_document_that_can_be_stored(pieces, read):
    document = read("<html>" + "".join(pieces), lease={"is_entry": True}).document
    fields = [document.title, document.text, *document.authors, *document.headings] if document else []
    assert b"\0" not in "".join(fields).encode()
