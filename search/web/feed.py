"""Choosing the entries of a search's feed."""

import heapq
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from search.api import OpenVertical
from search.reports import moment
from search.results import Hit
from search.store.documents import StoredDocument

ENTRIES = 50
_FOR_THE_NEWLY_FOUND = 25  # Places that go to the pages found last, however old their dates are.


@dataclass(frozen=True, slots=True)
class FeedEntry:
    id: str
    hit: Hit
    authors: Sequence[str]
    found: datetime
    updated: datetime  # Feed readers sort by this, so an old article that was only just crawled keeps its old date.


def entries(verticals: Sequence[OpenVertical], query: str, match: str) -> list[FeedEntry]:
    """Newest first, by the date of publication, or for a page with none by when it was found."""
    candidates = [entry for vertical in verticals for entry in _candidates(vertical, query, match)]
    candidates.sort(key=lambda entry: (entry.hit.published or entry.found, entry.hit.id), reverse=True)
    found_last = heapq.nlargest(_FOR_THE_NEWLY_FOUND, candidates, key=lambda entry: entry.found)
    chosen = list(dict.fromkeys(entry.id for entry in (*found_last, *candidates)))[:ENTRIES]
    return [entry for entry in candidates if entry.id in chosen]


def namespace(vertical: OpenVertical) -> uuid.UUID:
    """Ids come from the store, so they outlast edits, moves, a story's further copies and a new server address."""
    identity = vertical.searcher.readers.use(lambda view: view.snapshot.state.made_for["store"])
    return uuid.uuid5(uuid.NAMESPACE_URL, identity)


def _candidates(vertical: OpenVertical, query: str, match: str) -> list[FeedEntry]:
    hits = list(vertical.search(query, match=match, sort="newest", limit=ENTRIES).hits)
    # By date, "best" lists no partial matches, so they must not come in as newly found either.
    found_last = vertical.searcher.matching_ids(query, match="all" if match == "best" else match)[-ENTRIES:]
    wanted = [*found_last, *(hit.id for hit in hits)]
    stored = vertical.searcher.readers.use(lambda view: {each.id: each for each in view.read(wanted)})
    hits += [_as_hit(stored[each]) for each in found_last if each in stored]
    ids, stories = namespace(vertical), {hit.story: hit for hit in reversed(hits) if hit.id in stored}
    return [_entry(uuid.uuid5(ids, f"story {story}").urn, hit, stored[hit.id]) for story, hit in stories.items()]


def _as_hit(stored: StoredDocument) -> Hit:
    page = stored.document
    summary = "" if page.nosnippet else page.description[: page.max_snippet]
    published = page.published_at
    return Hit(
        page.url, page.title, summary, stored.source, page.language, published, 0, id=stored.id, story=stored.story
    )


def _entry(id: str, hit: Hit, stored: StoredDocument) -> FeedEntry:
    updated = hit.published if hit.published and stored.changed <= stored.first_seen else moment(stored.changed)
    return FeedEntry(id, hit, stored.document.authors, moment(stored.first_seen), updated)
