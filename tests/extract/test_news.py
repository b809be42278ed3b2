import json

import pytest

from benchmarks import extraction
from search.model import Verdict
from tests.extract.bodies import NOW, framed, moment, news
from tests.site import article, page, prose

HEADLINE = "Harbour reopens after the storm"
BODY = [prose(number, 48) for number in range(4)]
PARAGRAPHS = "".join(f"<p>{text}</p>" for text in BODY)
BRIEF = "The harbour reopened at noon on Monday, the port authority said."
TEASERS = {
    "cards": '<article><h2><a href="/s/{n}">Story number {n} of the day</a></h2><p>{text}</p></article>',
    "flat": '<h2><a href="/s/{n}">Story {n}</a></h2><p>{text}</p>',
    "list": '<li><a href="/s/{n}">Story number {n} of the day</a><p>{text}</p></li>',
    "wrapped": '<a href="/s/{n}"><h3>Story {n}</h3><p>{text}</p></a>',
    "read more": '<div><h2>Story {n}</h2><p>{text} <a href="/s/{n}">Read more</a></p></div>',
    "run-in": '<p><a href="/s/{n}">Story number {n} of the day</a> {text}</p>',
    "headlines": '<li><a href="/s/{n}">Story number {n} of the day</a></li>',
}


def teasers(style, words=60, count=6):
    return "".join(TEASERS[style].format(n=n, text=prose(f"teaser {n}", words)) for n in range(count))


def story(body=PARAGRAPHS, head="", after=""):
    return framed(f"<article><h1>{HEADLINE}</h1>{body}</article>{after}", f"{HEADLINE} | Daily Example", head)


def linked_data(**keys):
    return f'<script type="application/ld+json">{json.dumps({"@graph": [{"@type": "NewsArticle", **keys}]})}</script>'


def test_an_article_keeps_its_text_and_nothing_around_it():
    body = (
        '<p class="byline">By Jane Doe and Max Muster</p>'
        '<p class="standfirst">Ferries are running again after three days '
        f"of gales, and the quay is whole.</p><p>{BODY[0]}</p><figure>"
        f"<figcaption>The quay on Monday</figcaption></figure>"
        f'<h2>What next</h2><ul><li>Repairs</li></ul><p>Read more: <a href="/b">Storm</a></p>'
        f"<p>{BODY[1]}</p><p>It is over.</p>"
        '<div class="share-bar">Tell your friends about this story today.</div>'
    )
    after = (
        f'<div class="most-read"><h2>Most read</h2>{teasers("list", 24)}</div>'
        f'<div id="comments"><p>{prose("c", 240)}</p></div>'
        '<div class="cookie-banner"><p>We use cookies to improve this site for you.</p><button>Accept</button></div>'
    )
    document = news(story(body, after=after)).document
    assert document.text.split("\n")[1:] == [BODY[0], "What next", "Repairs", BODY[1], "It is over."]
    assert document.text.startswith("Ferries are running")
    assert (document.title, document.authors, document.headings) == (
        HEADLINE,
        ["Jane Doe", "Max Muster"],
        ["What next"],
    )


@pytest.mark.parametrize("title", ["{} - Daily Example", "Daily Example | {}", "{} | World | Daily Example", "{}"])
def test_the_title_loses_the_sites_name(title):
    assert (
        news(
            framed(
                f"<h1>Daily Example</h1>{PARAGRAPHS}",
                title.format(HEADLINE),
                '<meta property="og:site_name" content="Daily Example">',
            )
        ).document.title
        == HEADLINE
    )


@pytest.mark.parametrize(
    ("head", "line", "listed", "published"),
    [
        (linked_data(datePublished="2026-03-01T10:00:00+01:00"), "", NOW - 60, "2026-03-01T09:00Z"),
        ('<meta property="article:published_time" content="2026-03-01T10:00:00Z">', "", None, "2026-03-01T10:00Z"),
        ("", '<time datetime="2026-03-01T10:30:00Z">Sunday</time>', None, "2026-03-01T10:30Z"),
        ("", "<p>Veröffentlicht am 1. März 2026</p>", None, "2026-03-01T00:00Z"),
        ("", "", moment("2026-03-02T08:00Z"), "2026-03-02T08:00Z"),
        (linked_data(datePublished="2026-03-11T10:00:00Z"), "", None, None),
        (linked_data(datePublished="0001-01-01T00:00:00Z"), "", None, None),
        ("", "", NOW + 86400, None),
        ("", "<p>It was signed on 12 March 2004.</p>", None, None),
        ("", "<p>The quay was opened on 4 May 2019 by the mayor of the town, and rebuilt in 2024.</p>", None, None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_time_comes_from_the_page_else_the_feed_and_is_never_guessed(head, line, listed, published):
    after = '<aside><time datetime="2026-02-02">2 February 2026</time></aside><p>© 2026</p>'
    document = news(story(line + PARAGRAPHS, head, after), lease={"listed": listed}).document
    assert document.published == (published and moment(published))


@pytest.mark.parametrize(
    ("head", "before", "after"),
    [
        ("", '<header><span class="date">Tuesday, March 10, 2026</span></header>', ""),
        ("", '<div class="top"><time datetime="2026-03-10">10 March 2026</time></div>', ""),
        ("", "", '<div id="comments"><time class="date" datetime="2026-02-02T10:00Z">2 February 2026</time></div>'),
        ("", "", '<script>rendered = "2026-03-10T11:59:58"</script>'),
        ('<meta property="og:image" content="/uploads/2019/04/05/quay.jpg">', "", ""),
        ('<meta itemprop="copyrightYear" content="2024">', "", ""),
    ],
    ids=["masthead", "top line", "comment", "script", "image", "copyright"],
)
def test_the_other_dates_on_a_page_are_not_the_articles(head, before, after):
    body = framed(f"{before}<article><h1>{HEADLINE}</h1>{PARAGRAPHS}</article>{after}", HEADLINE, head)
    assert news(body).document.published is None


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("en", "10 March 2026"),
        ("en", '<time datetime="2026-03-10">2 hours ago</time>'),
        ("en-US", "03/10/2026"),
        ("fr", "10/03/2026"),
        ("es", "10 de marzo de 2026"),
        ("pl", "10 marca 2026"),
        ("ja", "2026年3月10日"),
        ("ko", "2026. 3. 10."),
        ("en", "By May Smith | Mar. 10th, 2026 | 3 comments"),
        ("en-GB", "10/03/26"),
        ("de", "Folge 7 10. März 2026 5 Kommentare"),
    ],
)
def test_a_date_line_is_read_in_the_pages_language(language, line):
    body = story(f"<p>{line}</p>{PARAGRAPHS}").replace('lang="en"', f'lang="{language}"')
    assert news(body).document.published == moment("2026-03-10T00:00Z")


@pytest.mark.parametrize(
    ("stated", "line", "path", "local"),
    [
        ("2026-03-01T23:30:00-05:00", "", "/a", "2026-03-01T23:30:00-05:00"),
        ("Mon, 02 Mar 2026 00:30:00 CEST", "", "/a", "2026-03-02T00:30:00+02:00"),
        ("2026-03-02T03:30:00Z", "March 1, 2026 at 7:30 pm", "/a", "2026-03-01T19:30:00-08:00"),
        ("2026-03-01T23:00:00Z", "2 March 2026", "/a", "2026-03-02T00:00:00+01:00"),
        ("2026-03-02T03:30:00Z", "", "/2026/03/01/harbour", "2026-03-01T23:30:00-04:00"),
        ("2026-03-01T12:00:00Z", "2 March 2026", "/a", "2026-03-01T12:00:00+00:00"),
    ],
)
def test_the_time_keeps_the_publishers_day(stated, line, path, local):
    found = news(story(f"<p>{line}</p>{PARAGRAPHS}", linked_data(datePublished=stated)), path)
    assert found.document.published_at.isoformat() == local


def test_a_date_far_from_the_headline_counts_unless_a_feed_gives_one():
    body = story(f"{PARAGRAPHS * 2}<p>Ann Lee, 1 March 2026</p>")
    assert news(body).document.published == moment("2026-03-01T00:00Z")
    assert news(body, lease={"listed": NOW - 60}).document.published == NOW - 60


@pytest.mark.parametrize(
    "headings",
    [
        f"<h1><span>Weather</span> {HEADLINE}</h1>",
        f"<h1>{HEADLINE} | daily.example</h1>",
        f'<h1><a href="/">The voice of the harbour town</a></h1><h2>{HEADLINE}</h2>',
    ],
    ids=["kicker", "site", "logo"],
)
def test_the_title_is_the_headline_alone(headings):
    assert news(framed(headings + PARAGRAPHS, HEADLINE)).document.title == HEADLINE


@pytest.mark.parametrize("logo", ["", "<h1>The Daily Morning Bugle</h1>"])
def test_a_headline_may_be_shorter_than_the_sites_name(logo):
    body = framed(f"{logo}<article><h1>Storm</h1>{PARAGRAPHS}</article>", "Storm | The Daily Morning Bugle")
    assert news(body).document.title == "Storm"


def test_a_cookie_notice_with_no_name_is_no_part_of_the_text():
    body = framed(f"<h1>{HEADLINE}</h1>{PARAGRAPHS}<p>We use cookies to give you the best experience.</p>")
    assert news(body).document.text.split("\n") == BODY


def test_a_section_with_few_links_is_a_hub():
    body = '<h1>Sport</h1><p>All the latest sport, updated all day.</p><a href="/s/1">one</a> <a href="/s/2">two</a>'
    assert news(framed(body), "/sport/").verdict is Verdict.HUB


@pytest.mark.parametrize("style", TEASERS)
@pytest.mark.parametrize("words", [12, 180])
@pytest.mark.parametrize("head", ["", '<meta property="og:type" content="article">'], ids=["plain", "og"])
def test_a_section_is_a_hub_however_long_its_teasers(style, words, head):
    body = (
        f"<main><h1>World</h1><p>News from all over the world, every day.</p><div>{teasers(style, words)}</div></main>"
    )
    found = news(framed(body, head=head), "/world")
    assert found.verdict is Verdict.HUB
    assert "Story" in found.document.text


@pytest.mark.parametrize(
    "body",
    [
        story(f"<p>{BRIEF}</p>"),
        story(f"<p>{BRIEF}</p>", after=f"<div><h2>More</h2>{teasers('headlines')}</div>"),
        story(f"<p>{BRIEF}</p>", after=f"<div><h2>More</h2>{teasers('cards', 24)}</div>"),
        framed(f"<h1>Harbour</h1><p>{BRIEF}</p>"),
        article("Harbour", BRIEF, links=["/b", "/c", "/d"]),
        page("Harbour", "harbour reopens"),
    ],
    ids=range(6),
)
def test_a_short_article_stays_an_article(body):
    found = news(body)
    assert found.verdict is Verdict.DOCUMENT
    assert found.document.text in (BRIEF, "harbour reopens")


def test_a_list_article_with_linked_headings_stays_an_article():
    found = news(story(f"<p>{BRIEF}</p>{teasers('flat')}", linked_data()), "/2026/03/six-harbours-to-see")
    assert prose("teaser 5", 60) in found.document.text
    assert found.verdict is Verdict.DOCUMENT


def test_a_start_url_is_a_hub_unless_it_is_plainly_an_article():
    assert news(article("Welcome"), "/", lease={"root": True}).verdict is Verdict.HUB
    assert news(article("World", links=["/b"]), "/world", lease={"root": True}).verdict is Verdict.HUB
    assert news(story(head=linked_data()), "/2026/03/harbour", lease={"root": True}).verdict is Verdict.DOCUMENT


def test_a_feed_vouches_for_its_entries_and_articles_patterns_have_the_last_word():
    roundup = framed(f"<h1>Roundup</h1><p>{BRIEF}</p>{teasers('flat')}")
    assert news(roundup).verdict is Verdict.HUB
    assert news(roundup, lease={"is_entry": True}).verdict is Verdict.DOCUMENT
    assert news(roundup, "/2026/a", articles=["*/2026/*"]).verdict is Verdict.DOCUMENT
    assert news(story(), articles=["*/2026/*"], lease={"is_entry": True}).verdict is Verdict.HUB


@pytest.mark.parametrize(
    ("published", "expected"),
    [(".when", "2026-03-02T14:30Z"), (".when::attr(data-at)", "2026-03-03T00:00Z"), (".num", "2026-03-04T00:00Z")],
)
def test_select_overrides_each_field(published, expected):
    body = (
        "<b class=t>Real title</b><i class=who>By Ann Lee</i><i class=who>Bo Kim</i>"
        "<div class=x>One<p class=x>two</p></div>"
        '<u class=when data-at="2026-03-03">Posted on March 2, 2026 14:30</u>'
        "<u class=num>04.03.2026</u><p class=x>three</p>"
    )
    select = {"title": ".t::text", "body": ".x", "author": ".who", "published": published}
    document = news(story(PARAGRAPHS + body), select=select).document
    assert (document.title, document.text, document.authors) == ("Real title", "One\ntwo\nthree", ["Ann Lee", "Bo Kim"])
    assert document.published == moment(expected)


def test_a_selector_that_finds_nothing_changes_nothing():
    assert news(story(), select={"body": ".gone", "title": ".gone"}) == news(story())


@pytest.mark.parametrize(
    ("head", "sales"),
    [
        ("", f"<p>Subscribe to continue reading.</p><p>{prose('offer', 60)}</p>"),
        ("", f"<div class=paywall><h2>Join us</h2><p>A subscription costs $5. {prose('offer', 96)}</p></div>"),
        ("", "<p>Dieser Artikel ist nur für Abonnenten verfügbar.</p><form><input type=password></form>"),
        (linked_data(isAccessibleForFree="False"), "<p>Enjoy unlimited access to all our journalism for a year.</p>"),
        ("", "<div><h2>Back us</h2><p>Our reporters need you. Subscribe now to read the full story.</p></div>"),
        (linked_data(isAccessibleForFree=False), f"<div class=offer><p>{prose('oferta', 96)}</p></div>"),
        ("", "<div class=paywall><p>Enjoy every story from our newsroom.</p><button>Join</button></div>"),
    ],
    ids=range(7),
)
def test_a_paywalled_article_keeps_its_headline_and_teaser(head, sales):
    found = news(story(f"<p>{BRIEF}</p>{sales}", head))
    assert found.verdict is Verdict.DOCUMENT
    assert (found.document.title, found.document.text, found.document.paywalled) == (HEADLINE, BRIEF, True)


def test_a_teaser_keeps_what_shares_a_box_with_the_demand_to_subscribe():
    document = news(story(f"<p>{BRIEF}</p><div><p>{BODY[0]}</p><p>Subscribe to continue reading.</p></div>")).document
    assert (document.text, document.paywalled) == (f"{BRIEF}\n{BODY[0]}", True)


def test_an_article_about_subscriptions_is_not_paywalled():
    last = "Readers must now subscribe to continue reading the paper, and subscribers pay $5 per month."
    document = news(story(f"{PARAGRAPHS}<p>{last}</p>")).document
    assert (document.paywalled, document.text.split("\n")) == (False, [*BODY, last])


def test_real_articles_come_out_clean(shared_data):
    results = [(extraction.extract(page), truth) for page, truth in extraction.pages("zyte")]
    assert extraction.body_scores(results)["F1"] >= 0.97
