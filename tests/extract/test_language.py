"""Pages in more than one language."""

import random

import pytest

from search.extract.language import identify

GERMAN = "Die Schraube ist aus Stahl und hält auch bei starkem Wind, wenn man sie richtig in die Wand dreht."
ENGLISH = "The screw is made of steel and holds even in a strong wind, if it is driven into the wall properly."


@pytest.mark.parametrize("declared", [None, "en", "de"])
def test_a_page_that_quotes_some_english_keeps_its_own_language_wherever_the_quotes_stand(declared):
    lines = [ENGLISH] * 3 + [GERMAN] * 12
    pages = ["\n".join(random.Random(seed).sample(lines, len(lines))) for seed in range(100)]
    assert {identify(page, declared) for page in pages} == {"de"}
