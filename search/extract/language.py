"""The language of a text. Templates often declare the wrong one, so the words decide where there are enough."""

import re

_READ = 100_000
_SAMPLE = 2000
_LINES = 10
_PROSE = 60
_TELLING_SHARE = 0.1
# Words that are frequent in one language and rare in all others. They spare most crawls the model's loading time.
_TELLING = {
    "en": {"the", "and", "of", "that", "with", "this", "from", "which", "was", "you", "it", "not", "has", "be"},
    "de": {"und", "der", "nicht", "mit", "ist", "auf", "für", "eine", "sich", "auch", "wird", "dem", "von", "zu", "im"},
}
_ALIASES = {"nb": "no", "iw": "he", "in": "id", "wuu": "zh", "yue": "zh", "ary": "ar", "arz": "ar", "pcm": "en"}


def identify(text: str, declared: str | None = None) -> str | None:
    """An ISO 639-1 code, or None."""
    lines, code = _sample(text), _code(declared)
    sample = " ".join(lines)
    plain = _plainly(sample)
    # English is what templates declare by default, so only another declaration is worth a second look.
    if plain and code in (None, plain, "en"):
        return plain
    # Bytes, since a character of a script that takes several tells more than a Latin letter does.
    if _size("".join(filter(str.isalpha, sample))) < (2 * _PROSE if code else _PROSE / 2):
        return plain or code
    best = _classify(sample)
    if code in (None, best, "en"):
        return best or code
    # A partly translated page, or one in a language with close relatives, is what its publisher says.
    return code if sum(_classify(line) == code for line in lines) >= len(lines) / 4 else best or code


def load_model() -> None:
    """It takes about a second, and otherwise happens for the first text that needs it."""
    _classify("model")


def _classify(text: str) -> str | None:
    import py3langid

    return _code(py3langid.classify(text)[0])


def _plainly(sample: str) -> str | None:
    words = sample.lower().split()
    for code, telling in _TELLING.items():
        found = [word for word in words if word in telling]
        if len(set(found)) >= 3 and len(found) >= _TELLING_SHARE * len(words):
            return code
    return None


def _sample(text: str) -> list[str]:
    """Lines of prose, rather than labels or code, from all through the text."""
    lines = [line for line in text[:_READ].split("\n") if _size(line) >= _PROSE and _is_prose(line)] or [text]
    lines = lines[:: max(1, len(lines) // _LINES)]
    return [line[: _SAMPLE // len(lines)] for line in lines]


def _is_prose(line: str) -> bool:
    return "=" not in line and "_" not in line and "{" not in line


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def _code(tag: str | None) -> str | None:
    code = re.split("[-_,; ]", (tag or "").strip().lower())[0]
    code = _ALIASES.get(code, code)
    return code if re.fullmatch("[a-z]{2}", code) else None
