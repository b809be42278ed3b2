"""The language of the pages, which follows the browser's."""

import gettext
import io
import re
from functools import cache
from importlib import resources

from babel.messages import mofile, pofile
from babel.support import Translations

LANGUAGES = ("en", "de")

_RANGE = re.compile(r"\s*([a-z]+)[\w-]*\s*(?:;\s*q\s*=\s*([01](?:\.\d*)?))?\s*", re.ASCII)


def N_(message: str) -> str:
    """Marks a message for the catalogues. It is translated when a page shows it."""
    return message


def preferred(accept_language: str) -> str:
    ranges = filter(None, map(_RANGE.fullmatch, accept_language[:500].lower().split(",")))
    offers = [(float(match[2] or 1), match[1]) for match in ranges if match[1] in LANGUAGES]
    weight, language = max(offers, key=lambda offer: offer[0], default=(0.0, ""))
    return language if weight else LANGUAGES[0]


@cache
def translations(language: str) -> gettext.NullTranslations:
    """All .po files in locale/LANGUAGE/. They are compiled in memory, so that editing one needs no build step."""
    if language == LANGUAGES[0]:
        return gettext.NullTranslations()
    merged = Translations()
    for file in (resources.files(__package__) / "locale" / language).iterdir():
        compiled = io.BytesIO()
        with file.open("rb") as source:
            mofile.write_mo(compiled, pofile.read_po(source, locale=language))
        merged.merge(Translations(io.BytesIO(compiled.getvalue())))
    return merged
