"""The SQLite file: opening it, migrating it, and short transactions from any thread or process."""

import os
import runpy
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from operator import methodcaller
from pathlib import Path
from typing import Any, Self

from search import causes
from search.errors import NotCrawledError, StoreError

FORMAT_VERSION = 2
FILE_NAME = "store.sqlite"
_MIGRATIONS = Path(__file__).with_name("migrations")
_OLDEST_SQLITE = (3, 35)  # For RETURNING.
_BUSY_SECONDS = 120
_TURN_SECONDS = 5
_ADVICE = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space and run the command again; nothing stored is lost",
    sqlite3.SQLITE_IOERR: "the disk is full or failing. Free some space and run the command again",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check the permissions of the data folder",
    sqlite3.SQLITE_READONLY: "cannot be written. Check the permissions of the data folder",
    sqlite3.SQLITE_CORRUPT: "the store is damaged. Put a backup in its place",
    sqlite3.SQLITE_NOTADB: "this is not a Searchbot store. Put a backup in its place, or move the file away",
    sqlite3.SQLITE_BUSY: "another process has been writing to it for minutes. Stop that one and try again",
}

# A reason is written with its cause wherever it is a parameter. `causes.load` reads it back.
sqlite3.register_adapter(causes.Reason, causes.dump)

Row = sqlite3.Row
Parameters = Sequence[Any] | Mapping[str, Any]


class Database:
    """One vertical's store. Each thread gets its own connection, so it can be shared."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise StoreError(
                f"Searchbot needs SQLite 3.35 or newer, and this Python has {sqlite3.sqlite_version}. "
                "Use a Python that brings its own, such as one from uv or conda-forge."
            )
        self.folder = folder
        self.path = folder / FILE_NAME
        self._connections: dict[threading.Thread, sqlite3.Connection] = {}
        self._lock = threading.Lock()
        self._patience = _TURN_SECONDS
        self._frozen = threading.local()  # When the store was last written, as an "immutable" connection found it.
        try:
            if create:
                folder.mkdir(parents=True, exist_ok=True)
                if not self.path.exists():  # Opening and closing the file would drop this process's locks on it.
                    self.path.touch()
            self._file = self.path.stat()
        except OSError as error:
            if isinstance(error, FileNotFoundError) and not create:
                raise NotCrawledError(f"{folder.name} has no data yet. Run: searchbot crawl {folder.name}") from None
            raise StoreError(f"{folder}: {error.strerror}. The data folder must be a folder you may use.") from None
        self.read_only = not os.access(folder, os.W_OK)
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def is_current(self) -> bool:
        """Return False once the store's file has been moved away or deleted, even if another has taken its place."""
        try:
            return os.path.samestat(self._file, self.path.stat())
        except OSError:
            return False

    def require_current(self) -> None:
        if not self.is_current():
            raise StoreError(f"{self.folder} was moved or replaced while it was in use. Try again.")

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        try:
            return self._connection().execute(sql, parameters)
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        try:
            self._connection().executemany(sql, rows)
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def one(self, sql: str, parameters: Parameters = ()) -> Row | None:
        rows = self.execute(sql, parameters).fetchall()
        return rows[0] if rows else None

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        row = self.one(sql, parameters)
        return row[0] if row else None

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.execute(sql, parameters)]

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All or nothing; with `write=False`, one consistent view. Inside another transaction it joins that one."""
        if self._connection().in_transaction:
            yield
            return
        connection = self._begin_writing() if write else self.execute("BEGIN").connection
        try:
            yield
            self.execute("COMMIT")
        except BaseException:
            connection.rollback()
            raise

    def setting(self, key: str) -> Any:
        return self.value("SELECT value FROM settings WHERE key = ?", (key,))

    def set_setting(self, key: str, value: str | float | None) -> None:
        self.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, value))

    def next_change(self) -> int:
        """A number above that of every earlier change. Call it inside the transaction that makes the change."""
        return int(self.value("UPDATE settings SET value = value + 1 WHERE key = 'change' RETURNING value"))

    def close(self) -> None:
        with self._lock:
            while self._connections:
                self._connections.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _begin_writing(self) -> sqlite3.Connection:
        """Writers take turns. SQLite only lets them poll, so that a busy crawl would keep out even its own indexer.

        The one that is next holds a file lock while it waits, which stops the current one from going straight on.
        """
        from search.locked_files import locked  # Slow to import, and a search does not write.

        self.require_current()
        with ExitStack() as turn:
            try:
                turn.enter_context(locked(self.folder / "next.lock", self._patience))
                self._patience = _TURN_SECONDS
            except OSError:  # Its holder may be suspended. SQLite's own lock is what keeps the store safe.
                self._patience = 0
            return self.execute("BEGIN IMMEDIATE").connection

    def _connection(self) -> sqlite3.Connection:
        thread = threading.current_thread()
        connection = self._connections.get(thread)
        if connection and (connection.in_transaction or not self._is_outdated()):
            return connection
        with self._lock:
            for ended in [other for other in self._connections if not other.is_alive()]:
                self._connections.pop(ended).close()
            self._connections[thread] = connection = self._connect()
        return connection

    def _connect(self) -> sqlite3.Connection:
        self.require_current()
        # WAL needs a shared-memory file, which cannot be made in a read-only folder; "immutable" does without it.
        self._frozen.at = self._at_rest_since() if self.read_only else None
        at_rest = self._frozen.at is not None
        uri = self.path.absolute().as_uri() + ("?immutable=1" if at_rest else "?mode=ro" if self.read_only else "")
        try:
            connection = sqlite3.connect(
                uri,
                timeout=_BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                cached_statements=512,
                uri=True,
            )
            connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32768")
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error
        connection.row_factory = sqlite3.Row
        connection.text_factory = methodcaller("decode", "utf-8", "replace")  # Checksums report the damage.
        return connection

    def _is_outdated(self) -> bool:
        """An "immutable" connection never sees what is written later, by a crawl that runs as another user."""
        return self._frozen.at is not None and self._frozen.at != self._at_rest_since()

    def _at_rest_since(self) -> int | None:
        with suppress(OSError):
            if not self.path.with_name(FILE_NAME + "-wal").exists():
                return self.path.stat().st_mtime_ns
        return None

    def _migrate(self) -> None:
        """Run each folder of migrations/ that the store has not had, all in one transaction."""
        if self._version() == FORMAT_VERSION:
            return
        from filelock import FileLock

        if self.read_only:
            raise StoreError(f"{self.folder}: cannot be written. Check the permissions of the data folder.")
        # Turning WAL on fails at once, with no wait, when another process is doing the same.
        with FileLock(self.folder / "migrate.lock"):
            self.execute("PRAGMA journal_mode = WAL").fetchall()
            with self.transaction():
                for version in range(self._version() + 1, FORMAT_VERSION + 1):
                    self._run_scripts(_MIGRATIONS / str(version))
                    self.execute(f"PRAGMA user_version = {version}")

    def _run_scripts(self, folder: Path) -> None:
        """In name order: SQL files, and Python files that define `migrate(db)`."""
        for script in sorted(folder.iterdir(), key=lambda path: path.name):
            if script.suffix == ".py":
                runpy.run_path(str(script))["migrate"](self)
            elif script.suffix == ".sql":
                for statement in _statements(script):
                    self.execute(statement)

    def _version(self) -> int:
        version = int(self.value("PRAGMA user_version"))
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{self.path}: a newer Searchbot wrote this store (format {version}; this one reads up to "
                f"{FORMAT_VERSION}). Upgrade Searchbot. The store is untouched."
            )
        return version

    def _explained(self, error: sqlite3.DatabaseError) -> Exception:
        advice = _ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
        return StoreError(f"{self.path}: {advice}.") if advice else type(error)(*error.args)


def _statements(script: Path) -> Iterator[str]:
    """One at a time, because `executescript` would commit the transaction around them."""
    statement = ""
    for line in script.read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
