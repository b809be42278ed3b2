"""What is known of each host's query parameters."""

import json
from dataclasses import astuple, dataclass, field

from search.store.database import Database, Row


@dataclass(slots=True)
class Parameter:
    """migrations/2/guesses.sql explains the fields."""

    host: str
    name: str
    source: str | None = None
    is_session: bool = False
    tested: float = 0.0
    urls: int = 0
    examples: list[str] = field(default_factory=list)
    kept_on: list[str] = field(default_factory=list)
    sampled_on: list[str] = field(default_factory=list)


class ParameterTable:
    """Within a transaction each parameter is one object."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._by_host: dict[str, dict[str, Parameter]] = {}

    def forget(self) -> None:
        self._by_host.clear()

    def on(self, host: str) -> dict[str, Parameter]:
        if host not in self._by_host:
            rows = self._db.execute("SELECT * FROM parameters WHERE host = ?", (host,))
            self._by_host[host] = {row["name"]: _parameter(row) for row in rows}
        return self._by_host[host]

    def get(self, host: str, name: str) -> Parameter:
        return self.on(host).setdefault(name, Parameter(host, name))

    def session_ids(self) -> list[Parameter]:
        rows = self._db.execute("SELECT host, name FROM parameters WHERE is_session").fetchall()
        return [self.get(host, name) for host, name in rows]

    def save(self, parameter: Parameter) -> None:
        values = [json.dumps(value) if isinstance(value, list) else value for value in astuple(parameter)]
        self._db.execute("REPLACE INTO parameters VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)


def _parameter(row: Row) -> Parameter:
    lists = {name: json.loads(row[name]) for name in ("examples", "kept_on", "sampled_on")}
    return Parameter(**{**row, **lists})
