"""What all engines must do alike."""

import itertools
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

# Each is its own stem, so that the scan needs no stemmer.
WORDS = ["aa", "ab", "abc", "bb", "cc", "dd", "the", "zz"]
HOSTS = ["a.example", "news.a.example", "b.example"]


def random_page(rng):
    def text(most):
        return " ".join(rng.choices(WORDS, [8, 4, 2, 6, 4, 2, 8, 1], k=rng.randint(1, most)))

    published = rng.choice([None, 1767225600.0, 1772323200.0])  # 1 January and 1 March 2026.
    return {"text": text(12), "title": text(3), "source": rng.choice(["x", "y"]), "published": published}


def random_leaf(rng):
    """A query, and the test of a page that it stands for."""
    words, slop, host = rng.choices(WORDS, k=rng.randint(2, 3)), rng.randint(1, 3), rng.choice(HOSTS)
    word, phrase = words[0], " ".join(words)

    def tokens(page):
        return [*page["title"].split(), "|", *page["text"].split()]

    def near(page):
        windows = (tokens(page)[start : start + len(words) + slop] for start in range(20))
        return any(all(window.count(each) >= words.count(each) for each in words) for window in windows)

    leaves = [
        *[(word, lambda page: word in tokens(page))] * 3,
        (f"title:{word}", lambda page: word in page["title"].split()),
        (f'"{word}"', lambda page: word in tokens(page)),
        (f'"{phrase}"', lambda page: f" {phrase} " in f" {' '.join(tokens(page))} "),
        (f'title:"{phrase}"', lambda page: f" {phrase} " in f" {page['title']} "),
        (f'"{phrase}"~{slop}', near),
        (f"{word[:2]}*", lambda page: any(token.startswith(word[:2]) for token in tokens(page))),
        (f"site:{host}", lambda page: page["host"].endswith(host)),
        ("source:x", lambda page: page["source"] == "x"),
        ("after:2026-02", lambda page: page["published"] == 1772323200.0),
    ]
    return rng.choice(leaves)


def random_query(rng, depth=3):
    kind = rng.choice(["leaf", "not", " ", " AND ", " OR "]) if depth else "leaf"
    if kind == "leaf":
        return random_leaf(rng)
    if kind == "not":
        query, test = random_query(rng, depth - 1)
        return f"{rng.choice(['-', 'NOT '])}({query})", lambda page: not test(page)
    queries, tests = zip(*(random_query(rng, depth - 1) for _ in range(rng.randint(2, 3))), strict=True)
    combine = any if kind == " OR " else all
    return kind.join(f"({query})" for query in queries), lambda page: combine(test(page) for test in tests)


def change_at_random(shelf, pages, rng):
    number = rng.randrange(60)
    url = f"https://{HOSTS[number % 3]}/{number}"
    if url in pages and rng.random() < 0.4:
        rng.choice([shelf.hide, shelf.delete])(url)
        del pages[url]
    else:
        shelf.store(url, **(page := random_page(rng)))
        pages[url] = page | {"host": HOSTS[number % 3]}


def test_random_queries_match_what_a_scan_finds_through_updates_and_deletions(shelf, engine):
    rng, pages = random.Random(7), {}
    for _ in range(25):  # Enough commits for segments to be merged.
        for _ in range(rng.randint(1, 9)):
            change_at_random(shelf, pages, rng)
        shelf.index()
        for query, test in (random_query(rng) for _ in range(5 if engine == "opensearch" else 20)):
            expected = {url for url, page in pages.items() if test(page)}
            results = shelf.search(query, limit=1000)
            assert {url for hit in results.hits for url in (hit.url, *hit.copies)} == expected, query
            assert results.total == len(expected)


def test_scores_are_about_the_same_on_every_engine(make_shelf, engine):
    shelves = [make_shelf("whoosh"), make_shelf(engine)]
    for shelf in shelves:
        rng = random.Random(3)
        with shelf.db.transaction():
            for number in range(40):
                shelf.store(f"https://{HOSTS[number % 3]}/{number}", **random_page(rng))
        shelf.index()
    for query, _ in (random_query(rng, 1) for _ in range(40)):
        first, other = ({hit.url: hit.score for hit in shelf.search(query, limit=40).hits} for shelf in shelves)
        assert other == pytest.approx(first, rel=0.03), query


@pytest.mark.parametrize(("query", "expected"), [("aa -bb", {"3"}), ("-bb", {"3"}), ('"aa"', {"2", "3"})])
def test_exclusions_let_through_neither_excluded_nor_deleted_pages(shelf, query, expected):
    shelf.fill(**{"1": "bb", "2": "aa bb", "3": "aa", "4": "aa gone"})
    shelf.delete("4")
    shelf.index()
    assert shelf.found(query) == expected


def test_an_empty_vertical_finds_nothing(shelf):
    for query, match in itertools.product(["a", "*", '"a b"', "a*", "-a site:b.org"], ["all", "any"]):
        assert shelf.search(query, match=match, counts=True).total == 0
    assert shelf.searcher.complete("a") == []


def test_a_phrase_with_many_spellings_is_found(shelf):
    shelf.fill("de", a="über schöne grüne Bäume in C++ hüpfen", b="ueber schoene gruene baeume in c++ huepfen")
    assert shelf.found('"über schöne grüne bäume in c++ hüpfen"') == {"a", "b"}


def test_spellings_and_endings_do_not_multiply(shelf):
    variants = "a à á ả ã ạ ă ằ ắ ẳ ẵ ặ â ầ ấ ẩ ẫ ậ"
    endings = " ".join(f"word{number * 7919}{'ü' * (number % 90)}" for number in range(400))
    shelf.fill("vi", a=f"{variants} word7919ü", b=endings)
    assert shelf.found(f'"{"a " * 18}"') == shelf.found("a-" * 18 + "word*") == {"a"}


def test_threads_search_while_pages_are_indexed(shelf):
    shelf.add("0", "harbour")

    def totals(_):
        return [shelf.search("harbour").total for _ in range(25)]

    with ThreadPoolExecutor(4) as pool:
        seen = pool.map(totals, range(4))
        for number in range(1, 12):
            shelf.add(str(number), f"harbour number{number}")
        assert all(each == sorted(each) and each[0] >= 1 for each in seen)
    assert shelf.search("harbour").total == 12
