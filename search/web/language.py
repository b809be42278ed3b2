"""The language of the pages, which follows the browser's."""

import gettext
import io
import re
from functools import cache
from importlib import resources

from babel.messages import mofile, pofile

LANGUAGES = ("en", "de")

_RANGE = re.compile(r"\s*([a-z]+)[\w-]*\s*(?:;\s*q\s*=\s*([01](?:\.\d*)?))?\s*", re.ASCII)


def preferred(accept_language: str) -> str:
    ranges = filter(None, map(_RANGE.fullmatch, accept_language[:500].lower().split(",")))
    offers = [(float(match[2] or 1), match[1]) for match in ranges if match[1] in LANGUAGES]
    weight, language = max(offers, key=lambda offer: offer[0], default=(0.0, ""))
    return language if weight else LANGUAGES[0]


@cache
def translations(language: str) -> gettext.NullTranslations:
    """Compiled in memory, so that editing a .po file needs no build step."""
    if language == LANGUAGES[0]:
        return gettext.NullTranslations()
    compiled = io.BytesIO()
    with (resources.files(__package__) / f"{language}.po").open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source))
    return gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))
