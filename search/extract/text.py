"""Bytes into text, and text into the form that documents hold."""

import re
from urllib.parse import urljoin, urlsplit

from w3lib.encoding import html_to_unicode

from search.analysis.words import UNSPACED
from search.model import Page
from search.urls import FOLDER

# Control characters, soft hyphens, word joiners and what UTF-8 or XML cannot carry.
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u2060\ufeff\ud800-\udfff\ufffe\uffff]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_SENTENCE_END = re.compile(r"[.!?。！？…।؟][\"'”“’»«)]*$")
MAX_FIELD = 2000


def decode(page: Page) -> str:
    return decode_body(page.header("Content-Type"), page.body)[1]


def decode_body(content_type: str | None, body: bytes) -> tuple[str, str]:
    """The encoding and the text. A byte-order mark beats the header, which beats a meta tag."""
    # Without a mark, "utf-16" is big-endian to RFC 2781 and little-endian to browsers. The zero bytes tell which it is.
    if re.search(r"charset\W*utf-?16(?![\w-])", content_type or "", re.IGNORECASE):
        is_big_endian = body[:2000:2].count(0) > body[1:2000:2].count(0)
        content_type = f"text/html; charset=utf-16{'be' if is_big_endian else 'le'}"
    return html_to_unicode(content_type, body)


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
        if base.startswith(FOLDER) and reference and not any(urlsplit(reference)[:2]):  # urljoin knows no such scheme.
            return "folder" + urljoin("http" + base.removeprefix("folder"), reference).removeprefix("http")
        return urljoin(base, reference) if reference else None
    except ValueError:
        return None


def domain_of(url: str) -> str:
    """The last two labels of a URL's host: a cheap guess at whether two URLs have one owner."""
    return ".".join(url.partition("//")[2].partition("/")[0].lower().split(".")[-2:])
