"""Crawled text and URLs in the form that a page shows."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from markupsafe import Markup

# XML cannot hold control characters, and direction overrides would reorder the text around a title.
_UNSHOWABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_READABLE_LENGTH = 90


def showable(value: object) -> object:
    """Every value that a template prints passes through here."""
    if isinstance(value, str) and not value.isprintable():
        return type(value)(_UNSHOWABLE.sub("", value))
    return value


def marked(text: str, spans: Iterable[tuple[int, int]]) -> Markup:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], Markup("<mark>%s</mark>") % text[start:end]]
            done = end
    return Markup().join([*pieces, text[done:]])


def is_web_url(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def site(url: str) -> str:
    """Left in ASCII, so that a look-alike name cannot pass for another."""
    return url.partition("://")[2].partition("/")[0].removeprefix("www.")


def readable(url: str) -> str:
    """As "example.org › news › café", without the scheme and the percent signs."""
    steps = [unquote(step) for step in url.partition("://")[2].split("/")[1:] if step]
    text = " › ".join([site(url) or url, *steps])
    return text if len(text) <= _READABLE_LENGTH else text[: _READABLE_LENGTH - 1] + "…"
