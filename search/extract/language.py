"""The language of a text. Templates often declare the wrong one, so the words decide where there are enough."""

import re

_SAMPLE = 1500
_ENOUGH_LETTERS = 60
_TELLING_SHARE = 0.1
# Words that are frequent in one language and rare in all others. They spare most crawls the model's loading time.
_TELLING = {
    "en": {"the", "and", "of", "that", "with", "this", "from", "which", "was", "you", "it", "not", "has", "be"},
    "de": {"und", "der", "nicht", "mit", "ist", "auf", "für", "eine", "sich", "auch", "wird", "dem", "von", "zu", "im"},
}
_ALIASES = {"nb": "no", "iw": "he", "in": "id", "wuu": "zh", "yue": "zh", "ary": "ar", "arz": "ar", "pcm": "en"}


def identify(text: str, declared: str | None = None) -> str | None:
    """An ISO 639-1 code, or None."""
    sample, code = _sample(text), _code(declared)
    if plain := _plainly(sample):
        return plain
    # Bytes, since a character of a script that takes several tells more than a Latin letter does.
    size = len("".join(filter(str.isalpha, sample)).encode())
    if size < (2 * _ENOUGH_LETTERS if code else _ENOUGH_LETTERS / 2):
        return code
    import py3langid

    ranked = [found for name, _ in py3langid.rank(sample)[:3] if (found := _code(name))]
    # Close relatives, such as Croatian and Bosnian, are better told apart by the publisher than by the model.
    return code if code in ranked[:2] and code != "en" else next(iter(ranked), code)


def _plainly(sample: str) -> str | None:
    words = sample.lower().split()
    for code, telling in _TELLING.items():
        found = [word for word in words if word in telling]
        if len(set(found)) >= 3 and len(found) >= _TELLING_SHARE * len(words):
            return code
    return None


def _sample(text: str) -> str:
    """The beginnings of the longest lines, which are prose rather than labels or code."""
    if len(text) <= _SAMPLE:
        return text
    lines = sorted(text[: 100 * _SAMPLE].split("\n"), key=len, reverse=True)
    return " ".join(line[: _SAMPLE if len(lines) < 5 else _SAMPLE // 5] for line in lines[:100])[:_SAMPLE]


def _code(tag: str | None) -> str | None:
    code = re.split("[-_,; ]", (tag or "").strip().lower())[0]
    code = _ALIASES.get(code, code)
    return code if re.fullmatch("[a-z]{2}", code) else None
