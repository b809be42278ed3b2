"""Every message that a page can show has its German, in some file of search/web/locale/de/."""

import re

import pytest
from babel.messages import extract, pofile

from tests.conftest import ROOT

KEYWORDS = {"_": None, "N_": None, "ngettext": (1, 2), "Cause": (2,)}
METHODS = [("**/web/templates/*", "jinja2.ext:babel_extract"), ("**.py", "python")]
PLACES = re.compile(r"%\(\w+\)s")


def first(message):
    return message if isinstance(message, str) else message[0]


def used():
    """Each message with the file that it stands in."""
    options = {METHODS[0][0]: {"silent": "no"}}
    return {
        first(message): f"{package}/{file}"
        for package in ("search", "searchbot")
        for file, _, message, *_ in extract.extract_from_dir(ROOT / package, METHODS, options, KEYWORDS)
        if re.search(r"[a-zA-Z]", PLACES.sub("", first(message)))
    }


@pytest.fixture(scope="module")
def german():
    messages = {}
    for path in (ROOT / "search/web/locale/de").glob("*.po"):
        with path.open("rb") as file:
            messages |= {first(each.id): first(each.string) for each in pofile.read_po(file) if each.id}
    return messages


def test_every_message_has_its_german(german):
    messages = used()
    assert len(messages) > 100
    assert {message: file for message, file in messages.items() if not german.get(message)} == {}


def test_a_translation_has_the_places_of_its_original(german):
    assert [text for text, ours in german.items() if set(PLACES.findall(text)) != set(PLACES.findall(ours))] == []
