"""Whole-URL patterns: only `*` is special, and `re:...` is a regular expression."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from search import urls

_PARTS = re.compile(r"(?P<scheme>[a-z*]+://)?(?P<host>[^/]*)(?P<rest>.*)", re.IGNORECASE | re.DOTALL)


class Pattern:
    """Matches normal URLs. With no scheme it takes both, and a bare host stands for all of that host."""

    def __init__(self, text: str) -> None:
        self.text = text = text.strip()
        self.host: str | None = None  # The server it spells out, which may hold a `*`.
        if not text:
            raise ValueError("a pattern cannot be empty")
        try:
            self._regex = re.compile(text[3:] if text.startswith("re:") else self._translate(text))
        except re.error as error:
            raise ValueError(f'"{text}" is not a valid regular expression: {error}') from error

    @property
    def is_everything(self) -> bool:
        """Whether it stands for the open web."""
        return re.fullmatch(r"([a-z*]+://)?\*(/\*)?", self.text) is not None

    def matches(self, url: str) -> bool:
        return self._regex.search(url) is not None

    def _translate(self, text: str) -> str:
        parts = _PARTS.fullmatch(text)
        assert parts is not None
        scheme, host, rest = (parts["scheme"] or "").lower(), parts["host"], parts["rest"]
        if not scheme and host.startswith("*") and not (host.startswith("*.") and rest):
            return "^" + _wildcards(text)
        start = "^" + (re.escape(scheme) if scheme and "*" not in scheme else "https?://")
        if not host:
            return start + "[^/]*" + _wildcards(rest)
        if "*" in host:
            self.host = host.lower()
        else:
            self.host = urls.server(urls.normalise(f"{scheme if scheme == 'http://' else 'https://'}{host}"))
        return start + re.escape(self.host).replace(r"\*", "[^/]*") + _wildcards(rest or "/*")


def host_or_pattern(text: str) -> Pattern:
    """A block list's entry: a bare host name takes in its subdomains and every port."""
    text = text.strip()
    if not re.fullmatch(r"[\w.-]+", text):
        return Pattern(text)
    host = urls.ascii_host(text)
    pattern = Pattern(rf"re:^https?://([^/]*\.)?{re.escape(host)}(:\d+)?/")
    pattern.text = text
    return pattern


def first_match(patterns: Iterable[Pattern], url: str) -> Pattern | None:
    return next((pattern for pattern in patterns if pattern.matches(url)), None)


def _wildcards(text: str) -> str:
    *pieces, last = (re.escape(quote(piece, safe="%/:@!$&'()+,;=?[]|#")) for piece in text.split("*"))
    if not pieces:
        return last + "$"
    # Atomic groups take each piece at its first place, so matching stays linear in the URL's length.
    return pieces[0] + "".join(f"(?>.*?{piece})" for piece in pieces[1:]) + f".*{last}$"
