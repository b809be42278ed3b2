"""What a list of hits shows beyond the hits themselves."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from search.api import OpenVertical
from search.results import Hit, Results
from search.store import answering
from search.store.copies import StoredCopy, stored_copies
from search.store.database import Database
from search.web import display
from search.web.service import Service, has_store

_NAMED_COPIES = 5
_NO_COPY = StoredCopy(None, may_be_shown=False, is_edited=False)


@dataclass(frozen=True, slots=True)
class Copy:
    """Another document of a hit's story."""

    url: str
    label: str
    has_copy: bool  # A stored copy and its history may be shown.
    is_edited: bool


@dataclass(frozen=True, slots=True)
class Listed:
    hit: Hit
    age: timedelta | None  # Only for what is less than a day old.
    has_copy: bool
    is_edited: bool
    is_down: bool  # Its site is not answering.
    copies: list[Copy]  # The first few.


def listed(service: Service, found: Results) -> list[Listed]:
    now = datetime.now(UTC)
    done: dict[int, Listed] = {}
    for name in {hit.vertical for hit in found.hits}:
        vertical, hits = service.named(name), {at: hit for at, hit in enumerate(found.hits) if hit.vertical == name}
        db = vertical.db if has_store(vertical) else None
        known = stored_copies(db, [url for hit in hits.values() for url in _addresses(hit)]) if db else {}
        done |= {at: _listed(vertical, db, known, hit, now) for at, hit in hits.items()}
    return [done[at] for at in sorted(done)]


def age(published: datetime | None, now: datetime) -> timedelta | None:
    """A page that gives only its day is stored as of midnight, which is no hour to count from."""
    if published is None or published.time() == time() or not now - timedelta(days=1) < published < now:
        return None
    return max(now - published, timedelta(minutes=1))


def _addresses(hit: Hit) -> list[str]:
    return [hit.url, *hit.copies[:_NAMED_COPIES]]


def _listed(
    vertical: OpenVertical, db: Database | None, known: dict[str, StoredCopy], hit: Hit, now: datetime
) -> Listed:
    addresses = _addresses(hit)
    stored = [known.get(url, _NO_COPY) for url in addresses]
    own, *copies = (
        Copy(url, label, has_copy=one.may_be_shown, is_edited=one.may_be_shown and one.is_edited)
        for url, label, one in zip(addresses, _labels(vertical, addresses, stored), stored, strict=True)
    )
    is_down = own.has_copy and db is not None and answering.is_down(db, hit.url)
    return Listed(hit, age(hit.published, now), own.has_copy, own.is_edited, is_down, copies)


def _labels(vertical: OpenVertical, addresses: list[str], stored: Sequence[StoredCopy]) -> list[str]:
    """The first of source, site and address that tells the documents of a story from each other."""
    sources = [display.source_title(vertical.settings, one.source) for one in stored]
    for labels in (sources, list(map(display.site, addresses))):
        if all(labels[1:]) and len(set(labels)) == len(labels):
            return labels
    return list(map(display.readable, addresses))
