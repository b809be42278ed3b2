"""What every reader returns: a file's lines in sections, and what the file says about itself."""

from dataclasses import dataclass, field

from search.document import Section
from search.extract import limits
from search.extract.text import field as short
from search.extract.text import tidy_lines

_TITLE_LENGTH = 150


@dataclass
class Content:
    title: str = ""
    author: str = ""
    description: str = ""
    created: str = ""  # ISO 8601.
    headings: list[str] = field(default_factory=list)
    spellings: list[str] = field(default_factory=list)  # Other readings of words that a line's end has broken.
    sections: list[Section] = field(default_factory=list)
    unread: str = ""  # The reason why some of the text is missing.
    _lines: list[str] = field(default_factory=list)
    _length: int = 0
    _outline: dict[int, str] = field(default_factory=dict)
    _opening: tuple[str, tuple[str, ...]] | None = ("", ())

    @property
    def text(self) -> str:
        return "\n".join(self._lines)

    def start_section(self, anchor: str = "", headings: tuple[str, ...] = ()) -> None:
        self._opening = (anchor, headings)

    def add_heading(self, text: str, level: int = 1) -> None:
        """Starts a section under the last headings of the levels above."""
        if heading := short(text):
            self._outline = {above: name for above, name in self._outline.items() if above < level} | {level: heading}
            self.headings.append(heading)
            self.start_section(headings=tuple(self._outline.values()))
            self.add(text)

    def add(self, text: str) -> None:
        if not (text := tidy_lines(text)):
            return
        start, end = self._length, self._length + len(text)
        limits.check_unpacked(end)
        if self._opening:
            self.sections.append(Section(start, end, *self._opening))
        else:
            self.sections[-1] = self.sections[-1]._replace(end=end)
        self._lines.append(text)
        self._length, self._opening = end + 1, None


def first_line(text: str) -> str:
    """It stands in for a missing title."""
    line = next((line for line in text[:5000].split("\n") if any(map(str.isalpha, line))), "").strip("#=* ")
    return line if len(line) <= _TITLE_LENGTH else line[:_TITLE_LENGTH].rsplit(" ", 1)[0] + "…"
