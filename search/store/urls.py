"""The URL table: every known URL with its state and next visit."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from enum import IntEnum, StrEnum
from functools import lru_cache
from itertools import compress
from operator import attrgetter, is_not
from typing import Any, Self

from search import causes, urls
from search.model import MEDIA_ROLES, Result, Role, State
from search.store.database import Database, Row


class Origin(StrEnum):
    """How a URL was found. Of several ways the most direct is kept, and a redirect's target inherits it."""

    FILE = "file"
    ADVERT = "advert"
    LINK = "link"
    UNFOLLOWED = "unfollowed"  # Only links that the spider may not follow lead to it.
    FEED = "feed"
    SITEMAP = "sitemap"
    SUBMITTED = "submitted"
    IMPORTED = "imported"
    EMBEDDED = "embedded"  # Its document came in the response of its referrer.
    SHOWN = "shown"  # A page shows it as an image, audio or video.


class Tier(IntEnum):
    """A host's queue is ordered by tier, and within a tier by priority."""

    ROOT = 0
    FRESH = 1  # Today's news, and whatever was asked for or is known to have changed.
    NEW = 2
    REVISIT = 3
    BACKLOG = 4  # A news source's undated archive.


@dataclass(slots=True, eq=False)
class UrlRow:
    """migrations/1/crawl.sql explains the fields. Enumerations come back from the store as their plain values."""

    key: str
    url: str
    host: str
    first_seen: float
    origin: Origin
    source: str | None = None
    role: Role = Role.PAGE
    state: State = State.QUEUED
    reason: str = ""
    target_id: int | None = None
    root: bool = False
    depth: int = 0
    hops: int = 0
    rule: int | str | None = None
    referrer_id: int | None = None
    listed: float | None = None
    listed_modified: float | None = None
    listed_title: str = ""
    listed_offset: int | None = None
    due: float | None = None
    ready: bool = False
    tier: Tier = Tier.NEW
    priority: float = 0.0
    lease: int | None = None
    fetched: float | None = None
    result: Result | None = None
    status: int | None = None
    permanent: bool = False
    failures: int = 0
    trouble: str = ""
    etag: str | None = None
    last_modified: str | None = None
    digest: str | None = None
    history: str | None = None
    barren: str | None = None
    inlinks: int = 0  # Kept by the link table.
    id: int = 0

    @classmethod
    def new(cls, url: str, now: float, origin: Origin, source: str | None, role: Role) -> Self:
        """Not yet saved."""
        return cls(cls.key_of(url, role), url, urls.server(url), now, origin, source, role)

    @staticmethod
    def key_of(url: str, role: Role) -> str:
        """A probe, key file or media file is no page, so it has a key that no link can lead to."""
        if role in MEDIA_ROLES:
            return f"{urls.key(url)} {role}"
        return f"{role}:{url}" if role in (Role.PROBE, Role.KEY) else urls.key(url)

    @property
    def pending(self) -> bool:
        """Whether it waits for a fetch or is being fetched."""
        return bool(self.ready) or self.lease is not None

    @property
    def cause(self) -> causes.Cause | None:
        return causes.cause_of(self.reason)

    def set_state(self, state: State, reason: str = "", target: "UrlRow | None" = None) -> None:
        """The one way to change a URL's state. `target` is the original of a duplicate, or where a URL has moved.

        A redirect keeps its target through other states, and a duplicate loses its original.
        """
        if target is not None:
            self.target_id = target.id or None
        elif state != State.DUPLICATE and (self.state == State.DUPLICATE or state in (State.INDEXED, State.QUEUED)):
            self.target_id = None
        self.state, self.reason = state, reason

    def schedule(self, due: float | None, tier: Tier = Tier.REVISIT, priority: float = 0.0) -> None:
        self.due, self.ready, self.tier, self.priority = due, False, tier, priority

    def queue(self, now: float, tier: Tier, priority: float = 0.0) -> None:
        self.due, self.ready, self.tier, self.priority = now, self.lease is None, tier, priority

    def forget_validators(self) -> None:
        """Drop the ETag and Last-Modified, so that the next fetch cannot end in a 304."""
        self.etag = self.last_modified = None


_NAMES = [field.name for field in fields(UrlRow)]
_INSERTED, _SAVED = _NAMES[:-2], _NAMES[1:-2]
_SELECT = f"SELECT {', '.join(_NAMES)} FROM urls"
_GUESSED = """substr(reason, 1, 8) = '["guess_'"""  # As the index urls_guessed spells it.
_INSERT = f"INSERT INTO urls ({', '.join(_INSERTED)}) VALUES ({', '.join('?' * len(_INSERTED))})"
_REPORTED = "role IN ('page', 'feed', 'sitemap')"
_inserted, _saved = attrgetter(*_INSERTED), attrgetter(*_SAVED)
_UNKNOWN = (object(),) * len(_SAVED)


@lru_cache(256)
def _update(changed: tuple[bool, ...]) -> str:
    return f"UPDATE urls SET {', '.join(f'{name} = ?' for name in compress(_SAVED, changed))} WHERE id = ?"


def _loaded(values: Row) -> UrlRow:
    row = UrlRow(*values)
    row.reason, row.trouble = causes.load(row.reason), causes.load(row.trouble)
    return row


class UrlTable:
    """Within a transaction each URL is one object, so that no step overwrites another's change with a stale copy."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._rows: dict[int, UrlRow] = {}
        self._written: dict[int, Sequence[Any]] = {}  # The values that each row is known to have in the store.

    def forget(self) -> None:
        self._rows.clear()
        self._written.clear()

    def get(self, url_id: int | None) -> UrlRow | None:
        if url_id is None:
            return None
        return self._rows.get(url_id) or self.first("WHERE id = ?", url_id)

    def find(self, key: str) -> UrlRow | None:
        return self.first("WHERE key = ?", key)

    def media_at(self, url: str) -> UrlRow | None:
        """The row of a URL as an image, audio or video, or as a part of one."""
        return next(filter(None, (self.find(UrlRow.key_of(url, role)) for role in MEDIA_ROLES)), None)

    def twin(self, key: str, host: str) -> UrlRow | None:
        """The URL with the same path on another host."""
        path = urls.path_and_query(key)
        return self.find(f"https://{host}{path}") or self.find(f"http://{host}{path}")

    def find_all(self, keys: Iterable[str]) -> dict[str, UrlRow]:
        rows = self._select("WHERE key IN (SELECT value FROM json_each(?))", json.dumps(list(keys)))
        return {row.key: row for row in rows}

    def pointing_at(self, target: UrlRow) -> list[UrlRow]:
        """Its duplicates, and the URLs that redirect to it."""
        return self._select("WHERE target_id = ?", target.id)

    def linked_from(self, row: UrlRow) -> list[UrlRow]:
        return self._select("WHERE id IN (SELECT to_id FROM links WHERE from_id = ?)", row.id)

    def listed_in(self, folder: UrlRow) -> list[UrlRow]:
        """The files and subfolders that a folder on disk held when it was last listed."""
        return self._select(
            "WHERE key > ? AND key < ? AND instr(rtrim(substr(key, ?), '/'), '/') = 0"
            " AND +source = ? AND listed_modified IS NOT NULL",
            *(folder.key, folder.key + "\x7f", len(folder.key) + 1, folder.source),
        )

    def embedded_in(self, carrier: UrlRow) -> list[UrlRow]:
        return self._select("WHERE origin = 'embedded' AND referrer_id = ?", carrier.id)

    def carriers_on(self, host: str) -> list[UrlRow]:
        """The URLs whose responses hold the documents of other URLs."""
        return self._select("WHERE id IN (SELECT referrer_id FROM urls WHERE origin = 'embedded') AND host = ?", host)

    def roots_on(self, host: str) -> list[UrlRow]:
        return self._select("INDEXED BY urls_roots WHERE root AND host = ?", host)

    def roots_of(self, sources: Iterable[str]) -> list[UrlRow]:
        condition = "INDEXED BY urls_roots WHERE root AND source IN (SELECT value FROM json_each(?))"
        return self._select(condition, json.dumps(list(sources)))

    def guessed(self, host: str | None = None) -> list[UrlRow]:
        """The URLs that a guess holds back, on one host or on all."""
        return self._select(f"WHERE {_GUESSED} AND host = ?", host) if host else self._select(f"WHERE {_GUESSED}")

    def held_by_guesses(self, host: str | None = None) -> Iterator[tuple[str, str, str, str | None]]:
        """The source, URL, reason and family of each."""
        query = f"SELECT source, url, reason, barren FROM urls WHERE {_GUESSED}{' AND host = ?' if host else ''}"
        for source, url, reason, family in self._db.execute(query, (host,) if host else ()):
            yield source, url, causes.load(reason), family

    def fetched_on(self, host: str) -> list[UrlRow]:
        return self._select("WHERE host = ? AND fetched IS NOT NULL", host)

    def duplicates_on(self, host: str) -> list[UrlRow]:
        return self._select("WHERE target_id IS NOT NULL AND state = 'duplicate' AND host = ?", host)

    def contenders(self, source: str, since: int) -> list[UrlRow]:
        """Duplicates that have lately become as well linked as the page that is kept in their place."""
        return self._select(
            "WHERE id IN (SELECT d.id FROM urls d INDEXED BY urls_targets JOIN urls t ON t.id = d.target_id"
            " WHERE d.target_id IS NOT NULL AND d.state = 'duplicate' AND d.source = ?"
            " AND d.inlinks >= t.inlinks AND max(d.relinked, t.relinked) > ?)",
            source,
            since,
        )

    def id_batches(self, size: int = 500) -> Iterator[list[int]]:
        """Every id, in steps that are each small enough for one transaction."""
        last = 0
        while ids := self._db.column("SELECT id FROM urls WHERE id > ? ORDER BY id LIMIT ?", (last, size)):
            yield ids
            last = ids[-1]

    def many(self, ids: list[int]) -> list[UrlRow]:
        return self._select("WHERE id IN (SELECT value FROM json_each(?))", json.dumps(ids))

    def save(self, row: UrlRow) -> None:
        """Only the columns that were assigned to are written, since SQLite renews every index on those."""
        values = _saved(row)
        if not row.id:
            row.id = self._db.execute(_INSERT, _inserted(row)).lastrowid or 0
            self._rows[row.id] = row
        elif any(changed := tuple(map(is_not, values, self._written.get(row.id, _UNKNOWN)))):
            self._db.execute(_update(changed), (*compress(values, changed), row.id))
        self._written[row.id] = values

    def update_all(self, assignments: str, condition: str, *parameters: Any) -> None:
        """Change many rows in the store, and not their objects."""
        self._written.clear()
        self._db.execute(f"UPDATE urls SET {assignments} WHERE {condition}", parameters)

    def delete(self, row: UrlRow) -> None:
        self._db.execute("DELETE FROM urls WHERE id = ?", (row.id,))
        self._rows.pop(row.id, None)

    def prune(self, before: float) -> None:
        """Forget refused URLs that were never fetched and that nothing leads to."""
        self._db.execute(
            "DELETE FROM urls WHERE state = 'out_of_scope' AND fetched IS NULL AND inlinks = 0 AND first_seen < ?"
            " AND origin != 'shown' AND id NOT IN (SELECT target_id FROM urls WHERE target_id IS NOT NULL)"
            " AND id NOT IN (SELECT url_id FROM documents)",
            (before,),
        )

    def states(self) -> list[Row]:
        """Source, state and count."""
        query = f"SELECT source, state, count(*) FROM urls WHERE {_REPORTED} GROUP BY 1, 2"
        return self._db.execute(query).fetchall()

    def errors(self) -> list[tuple[str | None, str, int]]:
        """Source, reason and count, the commonest first."""
        rows = self._db.execute(
            f"SELECT source, iif(trouble = '', reason, trouble), count(*) FROM urls WHERE {_REPORTED}"
            " AND (trouble != '' OR state IN ('failing', 'rejected')) GROUP BY 1, 2 ORDER BY 3 DESC"
        )
        return [(source, causes.load(reason), count) for source, reason, count in rows]

    def first(self, condition: str, *parameters: Any) -> UrlRow | None:
        return next(iter(self._select(condition, *parameters)), None)

    def _select(self, condition: str, *parameters: Any) -> list[UrlRow]:
        rows = []
        for values in self._db.execute(f"{_SELECT} {condition}", parameters).fetchall():
            if (row := self._rows.get(values[-1])) is None:
                row = self._rows[values[-1]] = _loaded(values)
                self._written[row.id] = values[1:-2]
            row.inlinks = values[-2]
            rows.append(row)
        return rows
