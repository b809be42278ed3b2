"""How far the index has followed the store."""

from search.errors import IndexUnavailableError
from search.index.engine import UnusableIndexError, open_engine
from search.index.validity import valid
from search.store.database import Database
from search.vertical import Vertical


def checkpoint(vertical: Vertical, db: Database) -> int:
    """The last change number that is searchable, or 0 with no usable index. It writes nothing and waits for no lock."""
    try:
        return valid(open_engine(vertical).resume(), vertical, db).checkpoint
    except (UnusableIndexError, IndexUnavailableError):
        return 0
