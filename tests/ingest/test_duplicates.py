import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import search
from search.dedup.words import encoded_words, words
from tests.site import article, page, prose, status

STORY = prose("wire", 240)


def dated(day):
    return f'<meta property="article:published_time" content="2026-03-{day:02}T08:00:00Z">'


def hits(query):
    with search.open("test") as vertical:
        return [(hit.url, *hit.copies) for hit in vertical.search(query, limit=100).hits]


def publish(site, pages):
    site.pages |= {"/": page("Home", "Welcome.", pages), **pages}


def test_of_equal_pages_the_shortest_url_is_kept_and_its_duplicate_takes_its_place(site, quick_crawl, why):
    publish(site, dict.fromkeys(["/a?view=long", "/a"], article("Harbour reopens")))
    quick_crawl()
    assert hits("harbour") == [(site.url("/a"),)]
    assert (why(site.url("/a?view=long")).state, why(site.url("/a?view=long")).target) == ("duplicate", site.url("/a"))
    del site["/a"]
    quick_crawl(all=True)
    assert hits("harbour") == [(site.url("/a?view=long"),)]


def test_the_best_linked_is_kept_even_if_its_links_come_late(site, quick_crawl):
    publish(site, {"/a": article("Harbour"), "/longer": article("Harbour"), "/x": article("X", links=["/y"])})
    site["/y"] = article("Y", links=["/longer"])
    quick_crawl()
    assert hits("harbour") == [(site.url("/longer"),)]


def test_the_canonical_url_is_kept(site, quick_crawl):
    text = article("Harbour", head='<link rel="canonical" href="/the/long/one">')
    publish(site, {"/a": text, "/the/long/one": text})
    quick_crawl()
    assert hits("harbour") == [(site.url("/the/long/one"),)]


@pytest.mark.parametrize("kind", ["site", "news"])
def test_a_print_view_is_a_duplicate(site, quick_crawl, why, kind):
    printed = f"<title>Harbour reopens - Print</title><h1>Harbour reopens</h1><p>{STORY}</p><p>Print this page</p>"
    publish(site, {"/harbour-reopens?print=1": printed, "/harbour-reopens": article("Harbour reopens", STORY, ["/"])})
    quick_crawl(kind=kind)
    assert why(site.url("/harbour-reopens?print=1")).target == site.url("/harbour-reopens")


def test_an_edited_page_does_not_bring_its_stale_duplicate_back(site, quick_crawl, clock):
    publish(site, dict.fromkeys(["/a", "/a?copy"], article("Harbour reopens")))
    quick_crawl()
    publish(site, dict.fromkeys(["/a", "/a?copy"], article("Pier opens")))
    with search.open("test") as vertical:
        vertical.submit(site.url("/a"))
    quick_crawl()
    assert (hits("harbour"), hits("pier")) == ([], [(site.url("/a"),)])


@pytest.mark.parametrize("kind", ["site", "news"])
def test_a_template_and_a_false_canonical_make_no_duplicates(site, quick_crawl, kind):
    head = '<link rel="canonical" href="/">'
    names = ["alpha", "bravo", "charlie"]
    publish(
        site, {f"/{name}-report": article(f"Report {name}", f"{prose(name, 24)} {STORY}", head=head) for name in names}
    )
    quick_crawl(kind=kind)
    assert sorted(hits("report")) == [(site.url(f"/{name}-report"),) for name in names]


@pytest.mark.parametrize("shared", [STORY, prose("sales", 60)], ids=["boilerplate", "sales text"])
def test_articles_with_their_own_headline_and_little_else_are_no_duplicates(site, quick_crawl, shared):
    names = ["alpha", "bravo", "charlie"]
    own = {name: f"All about {name}." if shared == STORY else "" for name in names}
    publish(site, {f"/{name}-report": article(f"Report {name}", f"{own[name]} {shared}") for name in names})
    quick_crawl(kind="news")
    assert sorted(hits("report")) == [(site.url(f"/{name}-report"),) for name in names]


def test_an_article_with_a_new_headline_and_slug_is_folded(site, quick_crawl):
    publish(site, {"/port-open": article("Port open", STORY), "/ships-sail-again": article("Ships sail again", STORY)})
    quick_crawl(kind="news")
    assert hits("title:ships") == [(site.url("/ships-sail-again"),)]
    assert [len(hit) for hit in hits("title:ships OR title:port")] == [2]


def with_aside(text):
    return f"<title>Bolt</title><main><h1>Bolt</h1><p>{STORY}</p></main><aside><p>{text}</p></aside>"


@pytest.mark.parametrize(
    "pages",
    [
        [article(f"Matrix::operator{symbol}", STORY) for symbol in ("+", "-", "==", "+=")],
        [article("SDK", f"{STORY} Get the {name} SDK.") for name in ("C", "C++", "C#")],
        [article(f"Blood group {name}", STORY) for name in ("A", "A+", "A-", "A negative")],
        [article("Photo", f'{STORY} <img src="p.jpg" alt="{alt}">') for alt in ("A heron", "Two otters")],
        [article("Form", STORY, head=f'<meta name="description" content="{text}">') for text in ("Cars", "Boats")],
        [article("Result", f"{STORY}<p>{first}<p>beat<p>{second}") for first, second in ("ab", "ba")],
        [article("Shirt", f"{STORY} In {name}.", head='<link rel="canonical" href="/0">') for name in ("red", "tan")],
        [article("Terms", STORY), article("Terms", f"{STORY}<p>Not in Wales.")],
        [with_aside("Weight: 12 g"), with_aside("Weight: 15 g")],
    ],
    ids=["operators", "languages", "groups", "alt", "description", "order", "canonical", "addition", "aside"],
)
def test_pages_that_a_query_could_tell_apart_all_stay(site, quick_crawl, why, pages):
    publish(site, {f"/{number}": each for number, each in enumerate(pages)})
    quick_crawl()
    assert {why(site.url(f"/{number}")).state for number in range(len(pages))} == {"indexed"}


def test_articles_under_a_standing_headline_are_each_found(site, quick_crawl, find):
    names = ["Okafor", "Lindqvist", "Marchetti", "Petrescu"]
    publish(site, {f"/appeal-for-{name}": article("Police appeal", f"{name} is missing. {STORY}") for name in names})
    quick_crawl(kind="news")
    assert [find(name) for name in names] == [[site.url(f"/appeal-for-{name}")] for name in names]


def test_pages_that_differ_only_in_their_navigation_are_duplicates(site, quick_crawl, why):
    menus = {"/a": "Boats", "/from/news": "Weather"}
    publish(site, {path: article("Harbour", links=["/"]).replace("more", menu) for path, menu in menus.items()})
    quick_crawl()
    assert why(site.url("/from/news")).target == site.url("/a")


def test_a_near_copy_with_a_word_of_its_own_is_searchable_and_folded(site, quick_crawl):
    publish(site, {f"/{name}": article("Function", f"{STORY} Call {name} now.") for name in ("getwidth", "getheight")})
    quick_crawl()
    assert hits("getheight") == [(site.url("/getheight"),)]
    assert [len(hit) for hit in hits("function")] == [2]


def test_short_pages_that_differ_in_their_name_are_folded(site, quick_crawl):
    publish(site, {f"/{name}": article(name, f"Returns {prose(1, 24)}") for name in ("getwidth", "getheight")})
    quick_crawl()
    assert [len(hit) for hit in hits("returns")] == [2]


@pytest.fixture
def publishers(make_site, write_vertical):
    sites = [make_site() for _ in range(3)]
    write_vertical(kind="news", sources={f"p{n}": {"start": site.url("/")} for n, site in enumerate(sites)})
    return sites


def test_a_wire_report_is_one_story_until_a_copy_is_rewritten(publishers, quick_crawl):
    for number, site in enumerate(publishers):
        publish(site, {"/wire-report": article(f"Harbour {number}", f"{STORY} {prose(number, 12)}", head=dated(1))})
    quick_crawl()
    assert [len(hit) for hit in hits("harbour")] == [3]
    assert hits("harbour source:p1") == [(publishers[1].url("/wire-report"),)]
    publishers[0]["/wire-report"] = article("Harbour 0", prose("other"), head=dated(1))
    quick_crawl(all=True)
    assert sorted(len(hit) for hit in hits("harbour")) == [1, 2]


def test_short_notices_on_different_subjects_are_no_story(publishers, quick_crawl):
    for name, site in zip(("Alpha", "Bravo", "Charlie"), publishers, strict=True):
        publish(site, {"/payout-notice": article(f"{name} payout", prose("form", 24), head=dated(1))})
    quick_crawl()
    assert [len(hit) for hit in hits("payout")] == [1, 1, 1]


@pytest.mark.parametrize("prices", [("110", "120", "130"), ("two", "2.5", "three")])
def test_daily_tables_with_the_same_wording_are_no_story(publishers, quick_crawl, prices):
    for day, site in enumerate(publishers, 1):
        table = f"{STORY} Wheat closed at {prices[day - 1]} dollars."
        publish(site, {"/grain-prices": article("Grain prices", table, head=dated(day))})
    quick_crawl()
    assert [len(hit) for hit in hits("grain")] == [1, 1, 1]


@pytest.mark.parametrize("kind", ["site", "news"])
def test_a_not_found_page_with_status_200_is_kept_out_in_any_language(site, quick_crawl, why, kind):
    publish(site, {"/real-story": article("Sivua ei löytynyt, sanoi ministeri")})
    site["/"] = page("Koti", "Tervetuloa.", ["/real-story", "/vanha-juttu"])
    site.fallback = lambda seen: article("Sivua ei löytynyt", f"Osoitetta {seen.path} ei ole. {prose('help')}")
    quick_crawl(kind=kind)
    assert hits("sivua") == [(site.url("/real-story"),)]
    assert "not found" in why(site.url("/vanha-juttu")).reason


def test_a_start_url_stays_on_a_site_that_answers_every_path_with_it(site, quick_crawl):
    site.fallback = article("Harbour", links=["/a", "/b/c"])
    quick_crawl()
    assert hits("harbour") == [(site.url("/"),)]


@pytest.fixture
def mirrors(make_site, write_vertical):
    sites = make_site(), make_site()
    for site in sites:
        site["/"] = page("Home", "Welcome.", ["/0"])
        for number in range(120):
            site[f"/{number}"] = article(f"Chapter {number}", links=[f"/{min(119, number * 2 + n)}" for n in (1, 2)])
    sites[1]["/"] = page("Home", "Welcome, north.", ["/0", "/local"])
    sites[1]["/local"] = article("Regional news")
    write_vertical(sources={name: {"start": site.url("/")} for name, site in zip("ab", sites, strict=True)})
    return sites


def test_a_mirror_is_fetched_only_for_its_own_paths_and_a_sample(mirrors, quick_crawl, why):
    original, mirror = mirrors
    quick_crawl()
    assert len(mirror.paths) < 45
    with search.open("test") as vertical:
        assert vertical.search("chapter").total == vertical.search("chapter source:a").total == 120
        assert vertical.status().sources[1].mirrors == {f"127.0.0.1:{mirror.port}": f"127.0.0.1:{original.port}"}
    assert hits("regional") == [(mirror.url("/local"),)]
    for path in ("/20", "/119"):
        assert f"mirror of 127.0.0.1:{original.port}" in why(mirror.url(path)).reason


def test_the_sample_clears_a_mirror_that_goes_its_own_way(mirrors, quick_crawl, find):
    _, mirror = mirrors
    quick_crawl()
    for number in range(120):
        mirror[f"/{number}"] = article(f"Episode {number}", links=[f"/{min(119, number * 2 + n)}" for n in (1, 2)])
    quick_crawl(all=True)
    assert (len(find("episode")), len(find("chapter"))) == (120, 120)


def test_a_mirror_stands_in_for_a_page_that_the_original_loses(mirrors, quick_crawl, find):
    original, mirror = mirrors
    quick_crawl()
    lost = next(f"/{number}" for number in range(120) if f"/{number}" not in mirror.paths)
    original[lost] = status(410)
    quick_crawl(all=True)
    assert find(f'"chapter {lost[1:]}"') == [mirror.url(lost)]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(st.characters() | st.sampled_from("aZ_9 -.\n\x1c\xa0’ßİΣ日\ud800")))
def test_a_fingerprint_is_made_of_the_words_by_which_texts_are_compared(text):
    assert [word.decode() for word in encoded_words(text)] == words(text)


def test_a_text_with_very_many_different_signs_has_the_same_words():
    text = "Wort".join(map(chr, range(0x2190, 0x2200)))
    assert encoded_words(text) == [b"wort"] * 111
