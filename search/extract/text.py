"""Bytes into text, and text into the form that documents hold."""

import re
from urllib.parse import urljoin

from w3lib.encoding import html_to_unicode

from search.model import Page

# Control characters, soft hyphens, word joiners and what UTF-8 or XML cannot carry.
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u2060\ufeff\ud800-\udfff\ufffe\uffff]")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_SENTENCE_END = re.compile(r"[.!?。！？…।؟][\"'”“’»«)]*$")
MAX_FIELD = 2000


def decode(page: Page) -> str:
    return html_to_unicode(page.header("Content-Type"), page.body)[1]


def tidy(text: str) -> str:
    """One line, with single spaces and nothing unprintable."""
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(_UNSEEN.sub("", line).split())


def field(text: str | None) -> str:
    """A title, a name or another short value."""
    return tidy(text or "")[:MAX_FIELD]


def tidy_lines(text: str) -> str:
    return "\n".join(filter(None, map(tidy, text.splitlines())))


def word_count(line: str) -> int:
    """The words in a tidy line. Scripts that use no spaces count a word for every two characters."""
    spaced = line.count(" ") + bool(line)
    return spaced if line.isascii() else spaced + len(_UNSPACED.findall(line)) // 2


def is_sentence(line: str) -> bool:
    return word_count(line) >= 4 and _SENTENCE_END.search(line[-8:]) is not None


def absolute(base: str, reference: str | None) -> str | None:
    """None for an empty or malformed reference, which then costs no other."""
    reference = _UNSEEN.sub("", reference or "").strip()
    if reference.startswith(("https://", "http://")):
        return reference
    try:
        return urljoin(base, reference) if reference else None
    except ValueError:
        return None


def site_of(url: str) -> str:
    """The last two labels of a URL's host: a cheap guess at whether two URLs have one owner."""
    return ".".join(url.partition("//")[2].partition("/")[0].lower().split(".")[-2:])
