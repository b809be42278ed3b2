"""The examples in docs/queries.md."""

import re
from datetime import datetime
from pathlib import Path

import pytest

from search.errors import QueryError

REFERENCE = (Path(__file__).parents[2] / "docs" / "queries.md").read_text(encoding="utf-8")
ROWS = [[cell.strip() for cell in line.split("|")[1:-1]] for line in re.findall(r"^\| .*", REFERENCE, re.MULTILINE)]
PAGES = [row for row in ROWS if len(row[0]) == 1]
EXAMPLES = [(row[0].strip("`"), row[1]) for row in ROWS if row[0].startswith("`") and len(row) == 3]
ERRORS = [(row[0].strip("`"), row[1]) for row in ROWS if row[0].startswith("`") and len(row) == 2]


@pytest.fixture(scope="module")
def pages(make_shelf, engine):
    shelf = make_shelf(engine)
    for _, url, source, language, day, author, title, text in PAGES:
        published = datetime.fromisoformat(f"{day}T00:00Z").timestamp() if day else None
        details = {"authors": [author] if author else [], "type": "pdf" if url.endswith(".pdf") else "html"}
        shelf.store(url, text, source, language=language, published=published, title=title, **details)
    shelf.index()
    return shelf


@pytest.mark.parametrize(("query", "expected"), EXAMPLES)
def test_an_example_finds_the_pages_it_names(pages, query, expected):
    found = pages.ranked(query)
    assert (" ".join(letter for letter, url, *_ in PAGES if url in found) or "none") == expected


@pytest.mark.parametrize(("query", "message"), ERRORS)
def test_an_error_names_the_part(pages, query, message):
    with pytest.raises(QueryError, match=message):
        pages.search(query)


def test_the_reference_has_its_tables():
    assert len(PAGES) == 5 and len(EXAMPLES) > 30 and ERRORS
