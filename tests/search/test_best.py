"""The forgiving mode, and the owner's synonyms, pins and boosts."""

import pytest

from search.rank.federated import MetaSearch
from tests.search.conftest import HOST
from tests.site import prose

SETTINGS = f"""
synonyms = [["postgres", "postgresql"], ["holiday", "annual leave"], ["ooo", "out of office"]]
pins = {{ "need help" = ["{HOST}desk", "{HOST}missing", "{HOST}ferry"] }}
sources.staff = {{ start = "{HOST}", boost = 3 }}
"""
PAGES = {
    "usage": "Examining index usage. The planner may choose no index for a query. Check each query and index.",
    "wordy": f"Why is this not so? My word. Using it, the {prose(1)} query {prose(2)} index {prose(3)}",
    "null": f"A column declared NOT NULL must have a value. {prose(4)}",
    "nulls": "Null or not null: a value is null, not null, or unknown, in any column.",
    "commit": f"Run git commit -m to give a message. {prose(5)}",
    "commits": "Git can commit. A git commit m is a commit in git.",
    "crash": f"It ended with error -1073741819 today. {prose(6)}",
    "errors": "An error is an error.",
    "climate": "The climate talks",
    "marathon": "The climate marathon",
    "who": f"The WHO's report on health {prose(7)}",
    "pronoun": "Who wrote the report? Those who know who did, report it.",
    "apple": "Apple sells phones",
    "fruit": "An apple a day",
    "view": "See pg_stat_activity and max_connections",
    "leave": "Book your annual leave",
    "holidays": "Public holidays",
    "annual": "Leave the annual meeting",
    "away": "I am out of office",
    "database": "PostgreSQL is a database",
    "desk": "Call the service desk",
    "ferry": "The ferry needs help",
    "helping": "Need help? Help is needed. Help!",
    "paths": "Call os.path.join, or os.pardir. See os, pathlib.",
    "class1": "A dataclass",
    "class2": "Each dataclass has fields",
    "keys1": "A keyword",
    "keys2": "Each keyword is reserved",
    "keys3": "The keyboard layout",
    "acl": "The column datacl",
}


@pytest.fixture(scope="module")
def pages(make_shelf, engine):
    shelf = make_shelf(engine, SETTINGS)
    with shelf.db.transaction():
        for name, text in PAGES.items():
            shelf.store(name, text)
        for number in range(3):
            shelf.store(f"class{number + 3}", f"dataclass {prose(f'class{number}', 9)}")
        shelf.store("staff", f"{prose(8, 60)} canteen", "staff")
        shelf.store("canteen", "The canteen")
        shelf.store("street", "Die Straße ist groß", language="de")
        shelf.store("sauvegarde", "Une sauvegarde complète", language="fr")
        shelf.store("comment", "Comment est-ce que je fais une tarte", language="fr")
        shelf.store("backup", "バックアップを取る方法", language="ja")
        shelf.store("cup", "カップの方が", language="ja")
    shelf.index()
    return shelf


def best(pages, query, **options):
    return pages.ranked(query, match="best", **options)


def test_a_question_finds_its_answer_although_another_page_has_every_word(pages):
    question = "why is my query not using the index"
    assert pages.ranked(question) == ["wordy"]
    assert best(pages, question) == ["usage", "wordy"]


def test_question_words_and_particles_do_not_count_in_other_languages(pages):
    assert best(pages, "comment est-ce que je trouve une sauvegarde lang:fr") == ["sauvegarde"]
    results = pages.search("バックアップの方法", match="best")
    assert (results.hits[0].url, results.is_partial) == (f"{HOST}backup", False)


@pytest.mark.parametrize(
    ("typed", "meant", "page"),
    [
        ("pg_stat_activty", "pg_stat_activity", "view"),
        ("max_conections lang:en", "max_connections lang:en", "view"),
        ("os.path.jion", "os.path.join", "paths"),
        ("Starße", "Straße", "street"),
        ("datacla fields", "dataclass fields", "class2"),
    ],
)
def test_a_typo_is_corrected_in_place_unless_that_is_turned_off(pages, typed, meant, page):
    results = pages.search(typed, match="best")
    assert (results.query, results.corrected, results.hits[0].url) == (typed, meant, HOST + page)
    assert results.hits[0].highlights
    as_typed = pages.search(typed, match="best", correct=False)
    assert (as_typed.corrected, as_typed.suggestion) == (None, meant)
    assert (pages.search(typed).total, pages.search(typed).suggestion) == (0, meant)


def test_a_word_that_another_vertical_knows_is_no_typo(pages, make_shelf):
    other = make_shelf("whoosh")
    other.fill(sherry="A glass of merry sherry")
    both = MetaSearch([pages.searcher, other.searcher])
    assert [hit.url for hit in both.search("merry", match="best").hits] == [f"{HOST}sherry"]
    results = both.search("shery", match="best")
    assert (results.corrected, results.total) == ("sherry", 1)


@pytest.mark.parametrize(
    ("pasted", "page"),
    [("NOT NULL", "null"), ("column NOT NULL", "null"), ("git commit -m", "commit"), ("error -1073741819", "crash")],
)
def test_pasted_text_puts_the_pages_that_have_it_first(pages, pasted, page):
    results = pages.search(pasted, match="best")
    assert (results.hits[0].url, results.excluded) == (HOST + page, ())
    assert page not in pages.ranked(pasted)


@pytest.mark.parametrize("match", ["all", "any", "best"])
def test_a_real_exclusion_holds_and_is_reported_like_an_unknown_field(pages, match):
    results = pages.search("climate -marathon -lang:de", match=match)
    assert ([hit.url for hit in results.hits], results.excluded) == ([f"{HOST}climate"], ("marathon",))
    assert pages.search("topic:climate std::vector", match=match).unknown_fields == ("topic",)


def test_quotes_bind_unless_no_page_has_the_whole_query(pages):
    assert best(pages, '"climate talks" climate') == ["climate"]
    assert best(pages, '"talks climate"') == []
    results = pages.search('canteen "no such name" report', match="best")
    assert results.total == 4 and results.is_partial


def test_sorted_by_date_pages_need_every_word_if_any_has(pages):
    assert best(pages, "the climate talks", sort="newest") == ["climate"]
    assert len(best(pages, "climate xylophone", sort="newest")) == 2


def test_a_name_that_no_page_has_is_asked_for_by_its_parts(pages):
    assert best(pages, "serviceDeskHours") == best(pages, "kit.service_desk") == ["desk"]
    assert pages.ranked("serviceDeskHours") == []


def test_a_number_in_a_name_is_never_corrected(pages):
    assert pages.search("max_connections2", match="best").corrected is None


def test_a_correction_fits_the_words_beside_it(pages):
    assert pages.search("keybord", match="best").corrected == "keyword"
    assert pages.search("keybord layout", match="best").corrected == "keyboard layout"


def test_a_short_word_is_corrected_only_if_that_fits_the_query(pages):
    typed = ["merry", "merry needs", "merry neds", "merry climate", "merry christmas", "thise"]
    corrected = [pages.search(query, match="best").corrected for query in typed]
    assert corrected == ["ferry", "ferry needs", "ferry needs", None, None, None]


def test_capitals_are_preferred(pages):
    assert best(pages, "WHO report") == ["who", "pronoun"]
    assert best(pages, "who report")[0] == "pronoun"


@pytest.mark.parametrize("match", ["all", "any", "best"])
@pytest.mark.parametrize(
    ("query", "page"), [("=WHO", "who"), ("=who", "pronoun"), ("=Apple", "apple"), ('="An apple"', "fruit")]
)
def test_an_equals_sign_asks_for_the_very_spelling(pages, query, page, match):
    assert pages.found(query, match=match) == {page}
    (hit,) = pages.search(query, match=match).hits
    assert {hit.snippet[start:end] for start, end in hit.highlights} == {query.strip('="')}


def test_an_exact_word_binds_and_can_be_excluded(pages):
    assert best(pages, "=WHO report") == ["who"]
    assert pages.found("report -=WHO") == {"pronoun"}


@pytest.mark.parametrize("match", ["all", "best"])
def test_the_last_word_may_be_unfinished(pages, match):
    results = pages.search("climate mara", match=match, prefix=True)
    assert (results.hits[0].url, results.corrected) == (f"{HOST}marathon", None)
    assert pages.ranked("os.pa", match=match, prefix=True) == ["paths"]
    assert pages.ranked("mara ", match=match, prefix=True) == []


def test_completion_offers_only_what_exists_under_the_filters(pages):
    assert pages.searcher.complete("os.pa") == ["os.pardir", "os.path", "os.path.join"]
    assert pages.searcher.complete("os.path.") == ["os.path.join"]
    assert pages.searcher.complete("source:staff ca") == ["source:staff canteen"]
    assert pages.searcher.complete("stra") == ["straße"]


@pytest.mark.parametrize("match", ["all", "best"])
def test_synonyms_work_in_both_directions(pages, match):
    assert pages.found("postgres", match=match) == {"database"}
    assert pages.found("Holidays", match=match) == {"holidays", "leave"}
    assert pages.found("annual leave", match=match) == {"holidays", "leave", "annual"}
    assert pages.found("ooo", match=match) == pages.found("out of office", match=match) == {"away"}
    assert pages.found('"annual leave"', match=match) == {"leave"}
    assert all(hit.highlights for hit in pages.search("holiday", match=match).hits)


def test_pinned_pages_come_first_in_their_order_and_obey_filters(pages):
    hits = pages.search("I need Help").hits + pages.search("need help", match="best").hits[2:]
    assert [(hit.url.removeprefix(HOST), hit.pinned) for hit in hits] == [
        ("desk", True),
        ("ferry", True),
        ("helping", False),
    ]
    assert pages.ranked("need help", offset=1) == ["ferry", "helping"]
    assert pages.ranked("need help -ferry") == ["desk", "helping"]
    assert pages.ranked("need help lang:de") == []
    assert pages.found("need help") == {"ferry", "helping"}


def test_a_boost_lifts_a_source(pages):
    assert pages.ranked("canteen") == ["staff", "canteen"]
