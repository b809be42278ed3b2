"""What the crawler's guesses share: their causes, and how the owner overrules them.

A guess may postpone a page, and only evidence about that very page may drop it. See docs/guesses.md.
"""

from functools import lru_cache

from search.causes import Cause
from search.patterns import Pattern, first_match
from search.vertical import Source

# The store finds the URLs that a guess holds back by the "guess_" in these names.
TRAP = Cause(
    "guess_trap",
    "It is postponed as part of a likely crawler trap: many URLs like it brought nothing new.",
)
MIRROR = Cause(
    "guess_mirror",
    "%(host)s looks like a mirror of %(original)s, which has this path too, so its fetch is postponed.",
)
SESSION_ID = Cause(
    "guess_session_id",
    'The parameter "%(name)s" looks like a session id, so pages are fetched without it.',
)
SOFT_404 = Cause(
    "guess_soft_404",
    'It looks like a "not found" page served with status 200: the host gives the same page for a made-up URL.',
)


def is_trusted(source: Source, url: str) -> bool:
    """Whether the source's `trust` exempts the URL from every guess."""
    return bool(source.trust) and first_match(_patterns(source.trust), url) is not None


def keeps_parameter(source: Source, name: str) -> bool:
    return any(name.lower() == kept.lower() for kept in source.keep_params)


@lru_cache(maxsize=256)
def _patterns(texts: tuple[str, ...]) -> list[Pattern]:
    return [Pattern(text) for text in texts]
