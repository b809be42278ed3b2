"""Page rules: what meta robots, meta searchbot and X-Robots-Tag ask of us."""

import re
from collections.abc import Iterable, Iterator

from search.model import Page

OUR_NAMES = ("robots", "searchbot")

_MEANINGS = {
    "none": ("noindex", "nofollow"),
    "noindex": ("noindex",),
    "nofollow": ("nofollow",),
    "noarchive": ("noarchive",),
    "nocache": ("noarchive",),
    "nosnippet": ("nosnippet",),
    "max-snippet:0": ("nosnippet",),
}
_WITH_VALUE = re.compile(r"(max-[\w-]+|unavailable_after)\s*:\s*")
_ROBOT = re.compile(r"\s*(?!max-|unavailable_after)([a-z*][\w.-]*)\s*:(.*)", re.DOTALL)


def page_rules(page: Page, tags: Iterable[tuple[str, str]] = ()) -> dict[str, str]:
    """Each rule that holds (noindex, nofollow, noarchive, nosnippet), with a sentence that says where it stands."""
    places = [(f"Its meta {name} tag", content.lower()) for name, content in tags if name in OUR_NAMES]
    for header in page.header_values("X-Robots-Tag"):
        places += [("Its X-Robots-Tag header", part) for part in _addressed_to_us(header.lower())]
    return {
        rule: f"{place} says {word}."
        for place, content in places
        for word in re.split(r"[\s,;]+", _WITH_VALUE.sub(r"\1:", content))
        for rule in _MEANINGS.get(word, ())
    }


def _addressed_to_us(header: str) -> Iterator[str]:
    """A robot's name holds for the rest of the header, or until the next name."""
    is_ours = True
    for part in header.split(","):
        if named := _ROBOT.fullmatch(part):
            is_ours, part = named[1] in (*OUR_NAMES, "*"), named[2]
        if is_ours:
            yield part
