import pytest

from search.rank.federated import MetaSearch
from search.store import shown
from tests.site import prose


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.highlights]


def test_the_snippet_is_the_best_passage_cut_between_words(shelf):
    text = f"A ferry. {prose(1)} The ferries\nleft the  harbours at dawn. {prose(2)} A harbour."
    shelf.add("a", text)
    (hit,) = shelf.search("ferry harbour -whale").hits
    assert "The ferries left the harbours at dawn." in hit.snippet
    assert marked(hit) == ["ferries", "harbours"]
    assert len(hit.snippet) < 260
    assert f" {hit.snippet.strip('… ')} " in f" {' '.join(text.split())} "


def test_a_snippet_keeps_the_first_few_words_of_a_text(shelf):
    shelf.add("a", f"Geneva (The Wire) - Delegates from more than ninety countries met again at the harbour {prose(1)}")
    assert shelf.search("harbour").hits[0].snippet.startswith("Geneva")


def test_a_phrase_is_marked_only_where_it_stands_whole(shelf):
    shelf.add("a", f"To the bank. {prose(1)} In America, the Bank of\nAmerica is a bank.")
    assert marked(shelf.search('"bank of america"').hits[0]) == ["Bank of America"]


def test_without_a_match_in_the_text_the_snippet_is_the_description_or_the_first_lines(shelf):
    shelf.store("a", prose(1), title="Harbour", description="All about boats")
    shelf.add("b", f"Home Contact It begins here. {prose(2)}", title="Harbour", main=f"It begins here. {prose(2)}")
    described, bare = shelf.search("harbour", sort="oldest").hits
    assert described.snippet == "All about boats"
    assert bare.snippet.startswith("It begins here.")


def test_a_nosnippet_page_is_found_and_shows_no_text(shelf):
    shelf.add("a", "The harbour", description="A harbour", nosnippet=True)
    assert [(hit.snippet, hit.highlights) for hit in shelf.search("harbour").hits] == [("", ())]


def test_any_text_can_be_highlighted(shelf):
    text = "Große Häuser, ﬁne Mietpreisbremse; vielleicht."
    spans = shelf.searcher.highlights("haus OR bremse OR leicht", text, "de")
    assert [text[start:end] for start, end in spans] == ["Häuser", "Mietpreisbremse"]


def test_the_copies_of_a_story_are_one_hit_and_all_count(shelf):
    for host in "abc":
        shelf.store(f"https://{host}.example/wire", f"{prose(1, 300)} harbour {host * 3}", host)
    shelf.add("other", f"harbour {prose(2, 900)}")
    results = shelf.search("harbour")
    assert (results.total, results.stories, len(results.hits)) == (4, 2, 2)
    assert results.hits[0].copies == ("https://b.example/wire", "https://c.example/wire")
    assert [(hit.url, hit.copies) for hit in shelf.search("harbour source:b").hits] == [("https://b.example/wire", ())]
    assert len(shelf.found("harbour")) == 4


def test_counts_cover_all_matches_and_each_is_a_filter(shelf):
    shelf.store("a", "harbour one", "Daily News", published=1772323200.0)
    shelf.store("http://127.0.0.1:8001/b", "harbour zwei", "Daily News", language="de", published=1767225600.0)
    shelf.store("c", "harbour three", type="pdf", language=None)
    shelf.add("d", "inland")
    counts = shelf.search("harbour", limit=0, counts=True).counts
    assert counts == {
        "source": {"Daily News": 2},
        "site": {"site.example": 2, "127.0.0.1:8001": 1},
        "language": {"de": 1, "en": 1},
        "type": {"html": 2, "pdf": 1},
        "month": {"2026-01": 1, "2026-03": 1},
        "day": {"2026-01-01": 1, "2026-03-01": 1},
    }
    for name in ("source", "site", "language", "type"):
        assert {value: shelf.search(f'harbour {name}:"{value}"').total for value in counts[name]} == counts[name]


def test_a_site_filter_knows_hosts_from_their_endings_and_takes_a_folder(shelf):
    urls = ["https://example.org/docs/a", "https://www.example.org:8443/blog/docs", "https://notexample.org/docs/"]
    shelf.fill(**{url: prose(url) for url in urls})
    assert shelf.found("site:example.org") == shelf.found("site:www.example.org") == set(urls[:2])
    assert shelf.found("site:https://example.org/docs/") == {urls[0]}


def test_a_site_with_a_folder_is_a_filter_in_a_question_too(shelf):
    shelf.fill(**{"docs/a": "harbour", "docs/b": "inland", "blog/c": "harbour ferry"})
    assert shelf.found("harbour ferry site:site.example/docs", match="any") == {"docs/a"}


@pytest.mark.parametrize("start", ["https://site.example/", "site.example/"])
def test_a_pasted_url_finds_its_page_first(shelf, start):
    shelf.fill(**{"docs/guide/guide.html": prose(1), "docs/guide/": prose(2), "docs/other": prose(3)})
    shelf.link("hub", {"docs/guide/guide.html": "The docs guide"})
    shelf.index()
    assert shelf.ranked(f"{start}docs/guide/") == ["docs/guide/", "docs/guide/guide.html"]


def test_days_are_counted_only_over_a_short_span(shelf):
    shelf.store("a", "harbour one", published=1e9)
    shelf.add("b", "harbour two", published=1.1e9)
    assert "day" not in shelf.search("harbour", counts=True).counts


@pytest.mark.parametrize("sort", ["relevance", "newest"])
def test_pages_of_results_neither_repeat_nor_skip_a_hit(shelf, sort):
    with shelf.db.transaction():
        for number in range(230):
            shelf.store(str(number), "climate summit " * (number % 3 + 1) + f"a{number} b{number} c{number}")
    shelf.index()
    pages = [shelf.ranked("climate summit", limit=70, offset=offset, sort=sort) for offset in range(0, 350, 70)]
    assert [url for page in pages for url in page] == shelf.ranked("climate summit", sort=sort)
    assert sum(map(len, pages)) == 230


def test_hits_count_as_shown_and_streamed_matches_do_not(shelf):
    shelf.fill(a="harbour", b="ferry")
    shelf.search("harbour")
    assert next(shelf.searcher.matches("ferry")).document.text == "ferry"
    assert shown.collect(shelf.vertical.data) == {shelf.stored("a").id: 1}


def test_a_page_that_has_left_the_store_is_never_shown(shelf):
    shelf.fill(a="harbour")
    shelf.hide("a")
    assert shelf.search("harbour").hits == ()


@pytest.fixture(scope="module")
def town(make_shelf, engine):
    shelf = make_shelf(engine)
    shelf.fill(a="The hospitals and the hospital close", b="Hospital nurses strike", c="A hostel", gone="hosiery")
    shelf.fill("de", d="Die Prüfung")
    shelf.delete("gone")
    shelf.index()
    return shelf


@pytest.mark.parametrize(
    ("query", "suggestion"),
    [
        ("hospitl", "hospital"),
        ("Hsopital nurces", "Hospital nurses"),
        ("ospital", "hospital"),
        ("hosptl", "hospital"),
        ("prüfnug", "prüfung"),
        ('lang:en "nurses strik" -hostl', 'lang:en "nurses strike" -hostl'),
        ("hospital", None),
        ("hostel nurces", None),
        ("hosieri", None),
        ("xylophone", None),
    ],
)
def test_a_suggestion_is_made_of_the_verticals_words_and_finds_more(town, query, suggestion):
    assert town.search(query).suggestion == suggestion


def test_completions_are_whole_queries_that_find_something(town):
    assert town.searcher.complete("hos") == ["hospital", "hospitals", "hostel"]
    assert town.searcher.complete("Hos", limit=1) == ["hospital"]
    assert town.searcher.complete("nurses hos") == ["nurses hospital", "nurses hospitals"]
    assert town.searcher.complete("pruef") == ["prüfung"]


def test_stop_words_are_the_last_completions(shelf):
    shelf.fill(a="The harbour bridge, but", b="A harbour, but")
    assert shelf.searcher.complete("harbour b") == ["harbour bridge", "harbour but"]


def test_similar_pages_share_telling_words_and_are_not_copies(shelf):
    text = f"The ferry left the harbour in a storm. {prose(1, 50)}"
    shelf.store("https://copy.example/a", text, "copy")
    shelf.fill(a=text, b="A storm kept the ferries in harbour", c="The budget in a storm", d="The cat")
    assert [hit.url[-1] for hit in shelf.searcher.similar(shelf.stored("a").id).hits] == ["b", "c"]
    assert shelf.searcher.similar(999).hits == ()


def test_several_verticals_are_merged_by_rank_with_each_url_once(make_shelf):
    news, books = make_shelf("whoosh"), make_shelf("tantivy")
    for shelf, names in ((news, ["n1", "both", "n3"]), (books, ["b1", "both", "b3", "b4"])):
        for rank, name in enumerate(names):
            shelf.add(name, "harbour " * (9 - rank) + prose(name), published=1e9 + sum(name.encode()))
    books.add("word", "harbor")
    meta = MetaSearch([news.searcher, books.searcher])  # Both files are named shelf.toml.

    def names(**options):
        return [hit.url.rpartition("/")[2] for hit in meta.search("harbour", **options).hits]

    assert names() == ["n1", "b1", "both", "n3", "b3", "b4"]
    assert names(limit=2, offset=3) == ["n3", "b3"]
    assert names(sort="oldest") == ["b1", "b3", "b4", "n1", "n3", "both"]
    results = meta.search("harbour")
    assert (results.total, results.stories, results.hits[1].vertical) == (6, 6, "shelf")
    assert meta.search("harbour", counts=True).counts["site"] == {"site.example": 6}
    assert meta.search("harbuor").suggestion == "harbour"


def test_the_best_passage_is_found_far_into_a_long_page(shelf):
    lines = [f"A ferry. {prose(number)}" for number in range(60)]
    shelf.add("a", "\n".join([*lines, "The ferries left the harbours at dawn.", *lines]))
    assert "The ferries left the harbours at dawn." in shelf.search("ferry harbour").hits[0].snippet
