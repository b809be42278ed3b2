"""The names that a manual defines. One such as unittest.TestCase.maxDiff often stands whole only in its anchor."""

import re
from typing import NamedTuple

from search.document import Section

_NAME = r"(?:[^\W\d]\w*\.)*[^\W\d]\w*"
# What generators put around a name: module-os.path and std-setting-TIME_ZONE in Sphinx, split(int) or split-int-
# in Javadoc.
_ANCHOR = re.compile(rf"(?:[a-z]+-){{0,2}}?({_NAME})(\(.*\)|-.*-)?")
_CODE = re.compile(r"[._]|[a-z][A-Z]")
_SIGNATURE = r"\((?:[^()]|\([^()]*\))*(?:\)\s*(?:(?:[→:]|->).*)?)?"  # A long one may be cut off.
# A heading that is a name and little else: "27.2.3. pg_stat_activity" or "max_connections (integer)".
_HEADING = re.compile(rf"(?:[A-Z]?[\d.]+\s+)?({_NAME})\s*(?:{_SIGNATURE})?$")
# Javadoc's anchors name a member alone, and the page's heading its owner: "Class ArrayList<E>".
_OWNER = re.compile(r"(?:(?:Annotation|Class|Enum|Interface|Record|Type) ){1,2}([A-Z][\w.]*)(?:<.*)?")
_MOST_NAMES = 4


class Name(NamedTuple):
    """A name in a query."""

    typed: str
    sureness: float  # That it is meant as a name: "split" may be a mere word.

    @property
    def last(self) -> str:
        return self.typed.rpartition(".")[2].lower()

    def likeness(self, defined: str) -> float:
        """From 0 to 1. The whole name counts more than its end, and the right case more than another."""
        is_whole = defined.lower() == self.typed.lower()
        if not is_whole and not defined.lower().endswith(f".{self.typed.lower()}"):
            return 0
        return self.sureness * (1 if is_whole else 0.7) * (1 if defined.endswith(self.typed) else 0.8)


def is_code(word: str) -> bool:
    return _CODE.search(word) is not None


def in_query(query: str) -> list[Name]:
    """The query's only word, or those of its words that look like code."""
    found = re.findall(_NAME, query)
    names = [
        Name(name, (1 if is_sure else 0.3) / len(found))
        for name in found
        if (is_sure := is_code(name) or f"{name}(" in query) or len(found) == 1
    ]
    return names[:_MOST_NAMES]


def defined_by(section: Section) -> str:
    """The name that a section defines, if any: in its anchor, where the heading bears that out, or in its heading."""
    heading = section.headings[-1] if section.headings else ""
    if found := _ANCHOR.fullmatch(section.anchor):
        name = found[1]
        has_parameters = found[2] and section.anchor.startswith(name)
        is_name = name == section.anchor or is_code(name) or section.anchor.startswith("module-") or has_parameters
        if is_name and name.rpartition(".")[2] in heading:
            owner = _OWNER.fullmatch(section.headings[0]) if section.headings[1:] and "." not in name else None
            return f"{owner[1]}.{name}" if owner else name
    found = _HEADING.match(heading)
    return found[1] if found and is_code(found[1]) else ""


def whole(name: str) -> str:
    """The term of the pages that define exactly this name."""
    return f"#{name.lower()}"


def ending(name: str) -> str:
    """The term of the pages that define a longer name which ends so."""
    return f".{name.lower()}"


def terms(name: str) -> list[str]:
    """What the page that defines os.path.join is indexed under: that, path.join and join."""
    parts = name.split(".")
    return [whole(name), *(ending(".".join(parts[start:])) for start in range(1, len(parts)))]
