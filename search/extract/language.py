"""The language of a text. Templates often declare the wrong one, so the words decide where there are enough."""

import re
from itertools import takewhile

_READ = 100_000
_LINES = 10  # With fewer, a page that quotes another language is often taken for that one.
_KEPT = 800  # Characters of those lines,
_SAMPLE = 500  # and how many of them are classified together, which takes time for each.
_PROSE = 60
_FEWEST_LETTERS = {None: _PROSE / 2, "en": _PROSE}  # By the declared language. Any other is trusted for longer.
_CLEARLY = 0.08  # How much better than the declared language another must score, as a share of its score.
_ALIASES = {"nb": "no", "iw": "he", "in": "id", "wuu": "zh", "yue": "zh", "ary": "ar", "arz": "ar", "pcm": "en"}


def identify(text: str, declared: str | None = None) -> str | None:
    """An ISO 639-1 code, or None."""
    lines, code = _sample(text), _code(declared)
    sample = " ".join(line[: _SAMPLE // len(lines)] for line in lines)
    # Bytes, since a character of a script that takes several tells more than a Latin letter does.
    if _size("".join(filter(str.isalpha, sample))) < _FEWEST_LETTERS.get(code, 2 * _PROSE):
        return code
    best = _classify(sample, code)
    if code in (None, best, "en"):  # Templates declare English by default.
        return best or code
    # A partly translated page is what its publisher says.
    return code if sum(_classify(line, code) == code for line in lines) >= len(lines) / 4 else best or code


def tag(text: str, declared: str | None) -> str | None:
    """The language in which a page writes dates and numbers. A region, as in en-GB, decides what 03/04/2026 means."""
    code = identify(text, declared) if _code(declared) in (None, "en") else _code(declared)
    return declared if code == _code(declared) else code


def load_model() -> None:
    """It takes about a second, and otherwise happens for the first text that needs it."""
    _classify("model", None)


def _classify(text: str, declared: str | None) -> str | None:
    """The likeliest language. A near tie, as among close relatives, goes to the declared one or else to English."""
    import py3langid

    ranking = py3langid.rank(text)
    (best, top), expected = ranking[0], declared or "en"
    close = takewhile(lambda each: top - each[1] <= _CLEARLY * abs(top), ranking)
    return expected if any(_code(name) == expected for name, _ in close) else _code(best)


def _sample(text: str) -> list[str]:
    """Lines of prose, rather than labels or code, from all through the text."""
    lines = [line for line in text[:_READ].split("\n") if _size(line) >= _PROSE and _is_prose(line)] or [text]
    lines = lines[:: max(1, len(lines) // _LINES)]
    return [line[: _KEPT // len(lines)] for line in lines]


def _is_prose(line: str) -> bool:
    return "=" not in line and "_" not in line and "{" not in line


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def _code(name: str | None) -> str | None:
    code = re.split("[-_,; ]", (name or "").strip().lower())[0]
    code = _ALIASES.get(code, code)
    return code if re.fullmatch("[a-z]{2}", code) else None
