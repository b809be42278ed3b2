"""Page rules: what meta robots, meta searchbot and X-Robots-Tag ask of us."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from search.causes import Cause
from search.document import Document, Medium
from search.extract import dates, timestamps
from search.model import Page

OUR_NAMES = ("robots", "searchbot")

_IN_A_TAG = Cause("page_rule", "Its meta %(name)s tag says %(rule)s.")
_IN_THE_HEADER = Cause("page_rule", "Its X-Robots-Tag header says %(rule)s.")
_MEANINGS = {
    "none": ("noindex", "nofollow"),
    "noindex": ("noindex",),
    "nofollow": ("nofollow",),
    "noarchive": ("noarchive",),
    "nocache": ("noarchive",),
    "nosnippet": ("nosnippet",),
    "max-snippet:0": ("nosnippet",),
    "noimageindex": ("noimageindex",),
    "max-image-preview:none": ("nothumbnails",),
}
_WITH_VALUE = re.compile(r"(max-[\w-]+|unavailable_after)\s*:\s*")
_ROBOT = re.compile(r"\s*(?!max-|unavailable_after)([a-z*][\w.-]*)\s*:(.*)", re.DOTALL | re.IGNORECASE)
_MAX_SNIPPET = re.compile(r"max-snippet\s*:\s*(\d{1,9})\b", re.IGNORECASE)  # -1 means no limit.
_UNAVAILABLE_AFTER = re.compile(r"unavailable_after\s*:([^;]{1,100})", re.IGNORECASE)
_NEXT_RULE = re.compile(r"\b(?:no(?!v)|max-)", re.IGNORECASE)  # Some part their rules by spaces alone.

Tags = Sequence[tuple[str, str]]


def page_rules(page: Page, tags: Tags = ()) -> dict[str, str]:
    """Each rule that holds, such as noindex or nofollow, with a reason that says where it stands."""
    return {
        rule: _IN_A_TAG(name=name, rule=word) if name else _IN_THE_HEADER(rule=word)
        for name, content in _statements(page, tags)
        for word in re.split(r"[\s,;]+", _WITH_VALUE.sub(r"\1:", content.lower()))
        for rule in _MEANINGS.get(word, ())
    }


def restricted(document: Document, page: Page, tags: Tags = ()) -> Document:
    """The document under the rules on showing it. The strictest holds, so none that it has already is lifted."""
    rules, contents = page_rules(page, tags), [content for _, content in _statements(page, tags)]
    lengths = [int(length) for content in contents for length in _MAX_SNIPPET.findall(content)]
    ends = [_leading_date(text) for content in contents for text in _UNAVAILABLE_AFTER.findall(content)]
    return replace(
        document,
        noarchive=document.noarchive or "noarchive" in rules,
        nosnippet=document.nosnippet or "nosnippet" in rules,
        no_thumbnails=document.no_thumbnails or "nothumbnails" in rules,
        media=_without_images(document.media) if "noimageindex" in rules else document.media,
        max_snippet=min((each for each in (document.max_snippet, *lengths) if each is not None), default=None),
        expires=min((each for each in (document.expires, *ends) if each is not None), default=None),
    )


def _without_images(media: list[Medium]) -> list[Medium]:
    return [medium._replace(poster="") for medium in media if medium.type != "image"]


def _statements(page: Page, tags: Tags) -> list[tuple[str, str]]:
    """The rules that address us, each list of them with the name of its meta tag, or with none for a header."""
    headers = (("", ",".join(_addressed_to_us(header))) for header in page.header_values("X-Robots-Tag"))
    return [*((name, content) for name, content in tags if name in OUR_NAMES), *headers]


def _addressed_to_us(header: str) -> Iterator[str]:
    """A robot's name holds for the rest of the header, or until the next name."""
    is_ours = True
    for part in header.split(","):
        if named := _ROBOT.fullmatch(part):
            is_ours, part = named[1].lower() in (*OUR_NAMES, "*"), named[2]
        if is_ours:
            yield part


def _leading_date(text: str) -> float | None:
    """Commas part the rules, and also stand within a date: "Friday, 25 Jun 2027 15:00:00 PST, nofollow"."""
    parts = _NEXT_RULE.split(text)[0].split(",")
    moments = (dates.parse(",".join(parts[:count])) for count in range(min(len(parts), 4), 0, -1))
    return next((timestamps.seconds(moment) for moment in moments if moment), None)
