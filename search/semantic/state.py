"""Which file holds a vertical's vectors, and how far they have got. Replacing this record is the commit."""

import json
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import BaseFileLock, FileLock

from search.store import catalog
from search.store.database import Database
from search.vertical import Vertical


def folder_of(vertical: Vertical) -> Path:
    return vertical.data / "vectors"


def lock_of(vertical: Vertical) -> BaseFileLock:
    """Held by the one process that writes the vectors."""
    return FileLock(folder_of(vertical) / "embedder.lock")


def stamp_of(vertical: Vertical) -> tuple[int, int] | None:
    """Changes with each save."""
    try:
        status = (folder_of(vertical) / "state.json").stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def checksum_of(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum


@dataclass(slots=True)
class VectorState:
    model: str  # Model.identity
    store: str  # The store's identity.
    file: str = ""
    checksum: int = 0  # Of the file.
    checkpoint: int = 0  # Every change up to this number is in the file.
    passages: int = 0
    rate: float = 0.0  # Documents embedded in a second, lately.
    error: str = ""  # Why the embedder last stopped short.
    decoys: list[list[float]] = field(default_factory=list)  # The vectors of `nonsense.DECOYS`.
    reached: list[float] = field(default_factory=list)  # How close each of them comes to a passage.

    @classmethod
    def read(cls, vertical: Vertical) -> "VectorState | None":
        try:
            return cls(**json.loads((folder_of(vertical) / "state.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, vertical: Vertical) -> None:
        draft = folder_of(vertical) / "state.draft"
        draft.write_text(json.dumps(asdict(self)), encoding="utf-8")
        draft.replace(draft.with_suffix(".json"))

    def belongs_to(self, db: Database) -> bool:
        """False if the store was replaced, or restored from an older backup."""
        return self.store == catalog.identity(db) and self.checkpoint <= catalog.newest_change(db)

    def is_sound(self, vertical: Vertical) -> bool:
        try:
            return not self.file or checksum_of(folder_of(vertical) / self.file) == self.checksum
        except OSError:
            return False
