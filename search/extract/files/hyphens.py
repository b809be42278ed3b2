"""Words that a line's end has broken: "under-" / "ground" is one word, but "long-" / "term" keeps its hyphen."""

import re

BREAK = "\x02"  # As PDFium marks a hyphen at the end of a line.
LINE_END_HYPHEN = re.compile(r"(?<=\w)[-\u2010]\n(?=\w)")

_WORD = re.compile(r"\w+(?:-\w+)*")
_BROKEN = re.compile(rf"(?<![\w-])([\w-]++){BREAK}(?=([\w-]+))")
_CONTEXT = 3
# These only choose the spelling that is shown where the file gives no evidence. Both are searched.
_FIRST_PARTS = re.compile(r"cost|cross|full|half|high|large|long|low|non|open|real|self|short|small|third|well|world")
_LAST_PARTS = re.compile(r"based|driven|effective|free|friendly|known|level|oriented|owned|related|specific|term")
_CONJUNCTIONS = {"and", "und", "oder", "bzw", "sowie"}  # "Ein- und Ausgang"


class Hyphens:
    """Decides by how the rest of the file spells the word."""

    def __init__(self, pages: list[str]) -> None:
        self.spellings: list[str] = []  # The spelling that was not chosen, with the words around it for phrases.
        whole = _BROKEN.sub(BREAK, "\n".join(pages)) if any(BREAK in page for page in pages) else ""
        self._words = set(_WORD.findall(re.sub(rf"{BREAK}[\w-]*", " ", whole).lower()))

    def mended(self, text: str) -> str:
        return _BROKEN.sub(self._mend, text).replace(BREAK, "-") if BREAK in text else text

    def _mend(self, match: re.Match[str]) -> str:
        first, last = match[1].lower(), match[2].lower()
        is_joined, is_hyphenated = first + last in self._words, f"{first}-{last}" in self._words
        if is_joined != is_hyphenated:
            return match[1] + "-" * is_hyphenated
        sign = "- " if last in _CONJUNCTIONS else "-" * self._looks_compound(match[1], match[2])
        before = match.string[max(0, match.start() - 80) : match.start()].rpartition("\n")[2].split(" ")
        after = match.string[match.end() : match.end() + 120].partition("\n")[0].split(" ")
        other = " ".join(before[-_CONTEXT - 1 :]) + match[1] + ("" if sign else "-") + " ".join(after[: _CONTEXT + 1])
        self.spellings.append(other.replace(BREAK, ""))
        return match[1] + sign

    def _looks_compound(self, first: str, last: str) -> bool:
        if "-" in first + last or first[-1].isdigit() or last[0].isdigit() or first[-1].isupper() != last[0].isupper():
            return True
        first, last = first.lower(), last.lower()
        if len(last) < 4:
            return False
        are_words = len(first) >= 4 and {first, last} <= self._words
        return are_words or bool(_FIRST_PARTS.fullmatch(first) or _LAST_PARTS.fullmatch(last))
