"""What is known of each host: pauses, its "not found" page, mirrors and counts of wasted fetches."""

from dataclasses import astuple, dataclass

from search import causes
from search.store.database import Database


@dataclass(slots=True)
class HostRow:
    paused_until: float | None
    trouble: str | None
    probed: bool
    not_found: str | None
    mirror_of: str | None
    mirror_since: float
    id: int
    host: str


@dataclass(slots=True)
class HostPair:
    """Two hosts with `same` paths in common. After a difference, `doubt` more must match before one is a mirror."""

    original: str
    copy: str
    same: int = 0
    doubt: int = 0


class HostTable:
    """Within a transaction each host is one object."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._rows: dict[str, HostRow] = {}

    def forget(self) -> None:
        self._rows.clear()

    def find(self, host: str) -> HostRow | None:
        if host not in self._rows:
            row = self._db.one(f"SELECT {', '.join(HostRow.__slots__)} FROM hosts WHERE host = ?", (host,))
            if row is None:
                return None
            self._rows[host] = HostRow(*row)
            self._rows[host].trouble = row["trouble"] and causes.load(row["trouble"])
        return self._rows[host]

    def get(self, host: str) -> HostRow:
        """Adds the host if it is new. Ids tell which of two hosts was known first."""
        if row := self.find(host):
            return row
        self._db.execute("INSERT INTO hosts (host) VALUES (?)", (host,))
        return self.get(host)

    def save(self, row: HostRow) -> None:
        self._db.execute(
            "UPDATE hosts SET paused_until = ?, trouble = ?, probed = ?, not_found = ?, mirror_of = ?,"
            " mirror_since = ? WHERE id = ?",
            astuple(row)[:-1],
        )

    def pauses(self, now: float) -> dict[str, float]:
        return dict(map(tuple, self._db.execute("SELECT host, paused_until FROM hosts WHERE paused_until > ?", (now,))))

    def mirrors(self, source: str) -> dict[str, str]:
        rows = self._db.execute(
            "SELECT h.host, h.mirror_of FROM tallies t JOIN hosts h ON h.host = t.host"
            " WHERE t.source = ? AND h.mirror_of IS NOT NULL",
            (source,),
        )
        return dict(map(tuple, rows))

    def pairs(self, host: str, limit: int = 8) -> list[HostPair]:
        """The hosts that it has most in common with."""
        query = "SELECT * FROM host_pairs WHERE original = :host OR copy = :host ORDER BY same DESC LIMIT :limit"
        return [HostPair(*row) for row in self._db.execute(query, {"host": host, "limit": limit})]

    def pair(self, original: str, copy: str) -> HostPair:
        row = self._db.one("SELECT * FROM host_pairs WHERE original = ? AND copy = ?", (original, copy))
        return HostPair(*row) if row else HostPair(original, copy)

    def save_pair(self, pair: HostPair) -> None:
        self._db.execute("REPLACE INTO host_pairs VALUES (?, ?, ?, ?)", astuple(pair))

    def debt(self, host: str, name: str) -> int:
        """How many fetches brought nothing new for `name`, such as a family of URLs. Useful fetches lower it."""
        return int(self._db.value("SELECT debt FROM debts WHERE host = ? AND name = ?", (host, name)) or 0)

    def charge(self, host: str, name: str, amount: int, floor: int = 0) -> None:
        debt = self.debt(host, name)
        if max(floor, debt + amount) != debt:
            self._db.execute("REPLACE INTO debts VALUES (?, ?, ?)", (host, name, max(floor, debt + amount)))
