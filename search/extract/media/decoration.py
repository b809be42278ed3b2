"""Telling logos, icons, tracking pixels and background films from content."""

import re
from itertools import islice
from urllib.parse import urlsplit

from search.document import Medium
from search.extract.blocks import Element, names
from search.extract.text import word_count

_NARROWEST = 40  # Pixels, for the shorter side
_SMALLEST = 100  # and for the longer one.
_DESCRIPTION = 5  # An alt text of so many words describes a picture, whatever its file is called.
_PIXELS = re.compile(r"\s*(\d{1,6})(\.\d+)?(px)?\s*")
_STYLED_SIDE = re.compile(r"(?<![\w-])(?:width|height)\s*:\s*(\d{1,6})(?:\.\d+)?px", re.IGNORECASE)
_UNSEEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_NAME = re.compile(
    r"logo(?![a-z])|(?<![a-z])(logos|(fav)?icons?|(gr)?avatars?|sprites?|spacer|spinner|emojis?|smile?y|badges?)(?![a-z])"
    r"|/(ads|advertisements?|themes|plugins|social)/|(?<![a-z])(shar(e|ing)|social)[-_](button|link|bar)"
    r"|/(1x1|pixel|beacon|blank|transparent|track(ing|er)?)(\.(gif|png))?(\s|$)",
    re.IGNORECASE,
)
_SCRIPT = re.compile(r"\.(php|aspx?|cgi|jsp)$", re.IGNORECASE)
_ALT = re.compile(r"logo\b|\b(icon|avatar)$", re.IGNORECASE)


def is_small(*sides: float) -> bool:
    return bool(sides) and (min(sides) < _NARROWEST or max(sides) < _SMALLEST)


def is_declared_so(image: Element) -> bool:
    """Whether an <img> or <svg> states that it is small, hidden or only there for show."""
    style = image.get("style", "")
    stated = filter(None, (_PIXELS.fullmatch(image.get(side, "")) for side in ("width", "height")))
    sides = [int(side) for side in _STYLED_SIDE.findall(style)] or [int(side[1]) for side in stated]
    is_for_show = image.get("role") in ("presentation", "none") or image.get("aria-hidden") == "true"
    return is_small(*sides) or is_for_show or bool(_UNSEEN.search(style) and not image.get("alt"))


def is_named_so(image: Element, medium: Medium) -> bool:
    """By its path, its alt text, or the class of it or its box. One that the page describes is content all the same."""
    if medium.caption or word_count(medium.alt) >= _DESCRIPTION:
        return False
    boxes = (box for box in islice(image.iterancestors(), 2) if box.tag not in ("body", "html", "main", "article"))
    path = urlsplit(medium.url).path
    # Counters and adverts come from scripts, or stand in for one. Fetching them would count as a visit.
    is_made = _SCRIPT.search(path) or (image.getparent().tag == "noscript" and "." not in path)
    named = " ".join([path, *map(names, (image, *boxes))])
    return bool((is_made and not medium.alt) or _NAME.search(named) or _ALT.search(medium.alt))


def is_background(player: Element) -> bool:
    """A silent loop with no controls and no name."""
    given = set(player.keys())
    return {"autoplay", "loop", "muted"} <= given and given.isdisjoint({"controls", "title", "aria-label"})
