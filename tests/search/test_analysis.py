import unicodedata

import pytest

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
        ("covid19", "covid"),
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


def test_a_question_finds_pages_by_the_parts_of_its_compounds(pages):
    assert pages.ranked("Was kostet ein Kinderzimmer?", match="any") == ["de/6"]
    assert pages.ranked("Kinderzimmer") == []
