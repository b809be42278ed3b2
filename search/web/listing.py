"""What a list of hits shows beyond the hits themselves."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from search.api import OpenVertical
from search.results import Hit, Results
from search.store import answering
from search.web import display

_NAMED_COPIES = 5


@dataclass(frozen=True, slots=True)
class Listed:
    hit: Hit
    is_down: bool  # Its site is not answering.
    age: timedelta | None  # Only for what is less than a day old.
    copies: dict[str, str]  # The first few, each with its label.


def listed(vertical: OpenVertical, found: Results) -> list[Listed]:
    now = datetime.now(UTC)
    return [
        Listed(hit, answering.is_down(vertical.db, hit.url), age(hit.published, now), _copies(vertical, hit))
        for hit in found.hits
    ]


def age(published: datetime | None, now: datetime) -> timedelta | None:
    """A page that gives only its day is stored as of midnight, which is no hour to count from."""
    if published is None or published.time() == time() or not now - timedelta(days=1) < published < now:
        return None
    return max(now - published, timedelta(minutes=1))


def _copies(vertical: OpenVertical, hit: Hit) -> dict[str, str]:
    """Labelled by the first of source, site and address that tells them from the hit and from each other."""
    copies = hit.copies[:_NAMED_COPIES]
    sources = [(record and record.source) or "" for record in map(vertical.document, copies)]
    sites = [display.site(url) for url in copies]
    for own, labels in ((hit.source, sources), (display.site(hit.url), sites)):
        if len(set(labels) - {own, ""}) == len(copies):
            return dict(zip(copies, labels, strict=True))
    return {url: display.readable(url) for url in copies}
