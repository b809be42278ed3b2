"""How far the index has followed the store."""

from search.errors import IndexUnavailableError
from search.index.backends import open_engine
from search.index.confirmed import noted_checkpoint
from search.index.engine import UnusableIndexError
from search.index.validity import valid
from search.store.database import Database
from search.vertical import Vertical


def progress(vertical: Vertical, db: Database) -> tuple[int, IndexUnavailableError | None]:
    """The last change number that is searchable, or 0 with no usable index. It writes nothing and waits for no lock.

    While a cluster does not answer, it is the last that the cluster confirmed, with the error.
    """
    try:
        return valid(open_engine(vertical, db).resume(), vertical, db).checkpoint, None
    except UnusableIndexError:
        return 0, None
    except IndexUnavailableError as error:
        return noted_checkpoint(vertical), error


def checkpoint(vertical: Vertical, db: Database) -> int:
    return progress(vertical, db)[0]
