import unicodedata

import pytest
import Stemmer

from search.analysis import stopwords

PAGES = {
    "de": {
        "houses": "Die Häuser an der Straße",
        "spelt": "Herr Mueller wohnt in der Hauptstrasse",
        "umlaut": unicodedata.normalize("NFD", "Frau Müller grüßt"),
        "brake": "Die Mietpreisbremse und der Wohnungsmarkt",
        "perhaps": "Vielleicht kommt der Transport",
        "soft": "Das Klima\u00adschutzgesetz der EU-Kommission",
        "child": "Die Kinder",
        "endings": "Europas Ärztinnen fahren Elektroautos",
        "new": "Der Fahrplan zum Musikfestival",
        "latin": "Sie profitieren von der Kombination",
        "bare": "Eine Ärztin in Europa hat ein Auto",
    },
    "en": {
        "running": "The runner was running to the café",
        "kind": "A kind word",
        "curly": "O’Brien doesn’t read the user’s guide",
        "straight": "O'Brien doesn't mind",
        "lang1": "Written in C.",
        "lang2": "Written in C++, fast",
        "lang3": "Written in C# for IT people",
        "covid": "COVID-19 cases",
        "apart": "COVID 19 cases",
        "pgdump": "Use pg_dump daily, or __init__",
        "words": "The pg manual: dump files",
        "nodejs": "A node.js-based tool on Python 3.11.2",
        "numbers": "Of 3, 11 were left; a node of js; 311",
        "zurich": "A bank in Zürich™ with ﬁne Ｗｉｄｅ letters",
        "bank": "Bank of America",
        "long": "x" * 250 + " tail",
    },
    "fr": {"school": "Les élèves de l'école chantaient"},
    "ru": {"books": "Новые книги"},
    "hi": {"hindi": "हिन्दी भाषा"},
    "zh": {"beijing": "北京大学的学生使用Python编程"},
    "ja": {"tokyo": "東京都の天気はコンピューターで予測する", "kyoto": "京都と東の空"},
    None: {"unknown": "Gärten and gardens"},
}


@pytest.fixture(scope="module")
def pages(make_shelf, engine):
    shelf = make_shelf(engine)
    for language, texts in PAGES.items():
        for number, (name, text) in enumerate(texts.items()):
            shelf.store(f"{language}/{number}", text, language=language, meta={"keywords": "spam", "name": name})
    shelf.index()
    return shelf


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Haus", "houses"),
        ("haeuser", "houses"),
        ("europa ärztin auto", "endings bare"),
        ("Europas Ärztinnen Autos", "endings bare"),
        ("plan musik festival", "new"),
        ("tier OR nation", ""),
        ("runs", "running"),
        ("Kindern", "child"),  # German's stem "kind" is not the English word.
        ("garten garden", "unknown"),
        ("chanter eleve", "school"),
        ("école", "school"),
        ("книга", "books"),
        ("भाषा", "hindi"),
        ("भ", ""),
        ("Müller", "spelt umlaut"),
        ('"mueller"', "spelt umlaut"),
        ('"herr müller"', "spelt"),
        ('"frau muller gruesst"', "umlaut"),
        ("müll*", "spelt umlaut"),
        ("STRASSE", "houses spelt"),
        ("cafe", "running"),
        ('"the cafe"', "running"),
        ("zuerich fine wide", "zurich"),
        ("zurich", "zurich"),
        ("o'brien doesn’t", "curly straight"),
        ('"O’Brien doesn\'t"', "curly straight"),
        ("users", "curly"),
        ("C", "lang1"),
        ("c++", "lang2"),
        ("C#", "lang3"),
        ('"in c"', "lang1"),
        ("IT", "lang3"),
        ("COVID-19", "covid apart"),
        ("covid19", "covid apart"),
        ("covid", "covid apart"),
        ('"covid 19 cases"', "covid apart"),
        ("pg_dump", "pgdump"),
        ("dump", "pgdump words"),
        ("pg_du*", "pgdump"),
        ('"use pg_dump daily"', "pgdump"),
        ("init", "pgdump"),
        ("node.js", "nodejs"),
        ("node.j*", "nodejs"),
        ("js", "nodejs numbers"),
        ("3.11", "nodejs"),
        ("11", "nodejs numbers"),
        ("bremse", "brake"),
        ("mieten preise", "brake"),
        ("preisbremse mietpreis wohnung", "brake"),
        ("leicht OR viel OR sport", ""),
        ("klimaschutz kommission", "soft"),
        ('"bank of america"', "bank"),
        ('"bank in america"', ""),
        ('"runs"', ""),
        ("runn*", "running"),
        ("running*", "running"),
        ("x" * 250, "long"),
        ("大学 python", "beijing"),
        ("学", "beijing"),
        ("東京", "tokyo"),
        ("京都", "tokyo kyoto"),
        ("ｺﾝﾋﾟｭｰﾀｰ", "tokyo"),
        ('"東京都の天気"', "tokyo"),
        ("spam", ""),
    ],
)
def test_a_query_finds_the_pages_with_its_words(pages, query, expected):
    assert {stored.document.meta["name"] for stored in pages.searcher.matches(query)} == set(expected.split())
    assert all(hit.highlights for hit in pages.search(query).hits)


@pytest.fixture(scope="module")
def spellings(make_shelf, engine):
    shelf = make_shelf(engine)
    with shelf.db.transaction():
        for number, (language, *texts) in enumerate(SAME + DIFFERENT):
            for side, text in enumerate(texts):
                shelf.store(f"{number}/{side}", f"Zz {text} zz.", f"{number}/{side}", language=language)
    shelf.index()
    return shelf


SAME = [
    ("en", "Vue.js", "vuejs"),
    ("en", "U.S.", "US"),
    ("de", "M.Sc.", "msc"),
    ("en", "isn’t", "isnt"),
    ("en", "you're", "youre"),
    ("en", "O'Neill", "oneill"),
    ("en", "getUserName()", "get user name"),
    ("en", "XMLHttpRequest", "xml http request"),
    ("en", "get_user_name", "getUserName"),
    ("en", "v1.8.3", "1.8.3"),
    ("en", "500ml", "500 ml"),
    ("de", "1,5kg", "1,5 kg"),
    ("en", "1,000", "1000"),
    ("de", "1.000", "1000"),
    ("de", "Softwareupdate", "Software Update"),
    ("de", "Onlineshops", "Online-Shop"),
]
# A text, and a query that must not find it.
DIFFERENT = [
    ("de", "Seiten 7, 40", "7,40"),
    ("de", "Seiten 7, 40", '"7,40"'),
    ("de", "7,40", "740"),
    ("en", "3.141", "3141"),
    ("de", "2,375", "2375"),
    ("en", "tell us", "U.S."),
    ("en", "we'll", "well"),
]


@pytest.mark.parametrize("match", ["all", "any", "best"])
def test_the_same_word_written_another_way_is_found_in_both_directions(spellings, match):
    for number, (_, *texts) in enumerate(SAME):
        for side, query in enumerate(reversed(texts)):
            results = spellings.search(f"{query} source:{number}/{side}", match=match)
            assert results.total == 1 and results.hits[0].highlights, query


def test_what_only_looks_alike_is_not_found(spellings):
    for number, (_, _, query) in enumerate(DIFFERENT, len(SAME)):
        assert spellings.search(f"{query} source:{number}/0").total == 0, query


def test_every_language_that_is_stemmed_has_stop_words():
    assert len(stopwords._lists()) == len(set(Stemmer.algorithms()) - {"porter", "dutch_porter"})
    assert all(Stemmer.Stemmer(code) for code in stopwords._lists())


def test_a_question_finds_pages_by_the_parts_of_its_compounds(pages):
    assert pages.ranked("Was kostet ein Kinderzimmer?", match="any") == ["de/6"]
    assert pages.ranked("Kinderzimmer") == []
