"""What one run did for one source."""

from dataclasses import dataclass, field

from search.causes import Cause

_MAX_NOTES = 12

# A note with a cause of this name is for the owner's information. Any other means that the source needs a look.
NOTICE = Cause("notice", "%(text)s")
UNREACHED = Cause("unreached", "%(url)s: %(reason)s")


@dataclass(slots=True)
class Summary:
    source: str
    fetched: int = 0
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    failed: int = 0
    waiting: int = 0
    documents: int = 0
    reached: bool = False  # Something of it could be read, or nothing was due.
    problem: str = ""  # Why not.
    notes: list[str] = field(default_factory=list)
    words: int = 0  # In the added and changed documents.
    missed: int = 0  # Pages that were new, or had been documents, and gave none.

    def note(self, sentence: str) -> None:
        if sentence not in self.notes and len(self.notes) < _MAX_NOTES:
            self.notes.append(sentence)
