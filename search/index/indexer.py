"""Bringing the index up to date with the store.

Entries are written first and the checkpoint is published after. A crash in between repeats work and harms nothing.
"""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext

from search.index import clauses, entries, locks, templates
from search.index.backends import open_engine
from search.index.engine import Entry, IndexState, UnusableIndexError
from search.index.linkrank import document_ranks, has_moved
from search.index.recent import RecentTexts
from search.index.validity import differences, purpose, valid
from search.store import catalog
from search.store.database import Database
from search.store.documents import Documents, StoredDocument
from search.vertical import Vertical

MAX_ANCHORS = 200  # Different link texts for one document.

_BATCH_DOCUMENTS = 4000
_BATCH_CHARACTERS = 8_000_000
_READ_AT_ONCE = 50
_SMALL_INDEX = range(200, _BATCH_DOCUMENTS)  # Documents. With fewer, either way is quick.
_NEARLY_ALL = 0.9

Ranks = dict[int, float]  # The link rank of the documents that have any, by id.


def catch_up(vertical: Vertical, db: Database) -> None:
    """Make all that is stored searchable, with its anchors and link rank."""
    Indexer(vertical, db).update(links=True)


def rebuild(vertical: Vertical, db: Database) -> int:
    """Index everything anew, and give the number of documents. Searches use the old index meanwhile."""
    return Indexer(vertical, db).rebuild()


def compare(vertical: Vertical, db: Database) -> list[str]:
    """How the index differs from the store, as sentences. What a running crawl is about to index is no difference."""
    with nullcontext() if db.read_only else locks.writing(vertical), db.transaction(write=False):
        return differences(vertical, db, running=not db.read_only and locks.is_followed(vertical))


class Indexer:
    """Any number of these may work on one vertical: each takes the lock for one update."""

    def __init__(self, vertical: Vertical, db: Database) -> None:
        self._vertical = vertical
        self._db = db
        self._engine = open_engine(vertical, db)
        self._recent = RecentTexts(vertical)

    def update(self, *, links: bool, timeout: float | None = None) -> int:
        """Index what has changed, or everything if the index is unusable. Gives the new checkpoint."""
        with locks.writing(self._vertical, timeout):
            try:
                state = valid(self._engine.resume(), self._vertical, self._db)
                self._engine.snapshot()  # Finds files that are missing.
                if links and self._is_quicker_anew(state):
                    state = self._rebuild()
                else:
                    self._advance(state, links=links)
            except UnusableIndexError:
                state = self._rebuild()
        return state.checkpoint

    def prepare(self, after: int, limit: int) -> int:
        """Analyse the next documents ahead of the update that will index them. Gives the last one's change number."""
        with locks.writing(self._vertical):
            templates.update(self._db)
        changes = catalog.changes(self._db, after, limit)
        taken, documents = self._read(changes)
        for stored in documents.values():
            self._recent.of(stored)
        return changes[taken - 1].number if taken else after

    def rebuild(self, timeout: float | None = None) -> int:
        with locks.writing(self._vertical, timeout):
            self._rebuild()
            return self._engine.snapshot().size

    def _goal(self) -> int:
        """The change that is the newest now, so that an update ends while a crawl goes on."""
        templates.update(self._db)
        return catalog.newest_change(self._db)

    def _rebuild(self) -> IndexState:
        goal = self._goal()
        state, ranks = IndexState(purpose(self._vertical, self._db), links_checkpoint=goal), document_ranks(self._db)
        self._engine.start_afresh()
        while state.checkpoint < goal:
            self._index_batch(state, goal, ranks)
        self._engine.publish(state)
        return state

    def _is_quicker_anew(self, state: IndexState) -> bool:
        """When a site's links are first taken in, nearly every page changes. A new index has no deletions to merge."""
        size = self._engine.snapshot().size
        if size not in _SMALL_INDEX or state.links_checkpoint >= catalog.newest_change(self._db):
            return False
        outdated = self._with_outdated_links(state, document_ranks(self._db))
        return len(outdated) >= _NEARLY_ALL * (size + catalog.count_changes(self._db, state.checkpoint))

    def _advance(self, state: IndexState, *, links: bool) -> None:
        goal = self._goal()
        ranks = document_ranks(self._db) if links and state.links_checkpoint < goal else None
        while state.checkpoint < goal:
            self._index_batch(state, goal, ranks)
            self._engine.publish(state)
        if ranks is not None:
            outdated = self._with_outdated_links(state, ranks)
            while outdated:
                del outdated[: self._write(outdated[:_BATCH_DOCUMENTS], ranks)[0]]
            state.links_checkpoint = goal
            self._engine.publish(state)

    def _index_batch(self, state: IndexState, goal: int, ranks: Ranks | None) -> None:
        changes = catalog.changes(self._db, state.checkpoint, _BATCH_DOCUMENTS)
        if ranks is None:  # Until it is worked out again, a document keeps its link rank.
            rows = self._engine.snapshot().scan(clauses.ids(each.document_id for each in changes), ["id", "link_rank"])
            ranks = dict(zip(rows["id"].tolist(), rows["link_rank"].tolist(), strict=True))
        taken, last = self._write(changes, ranks)
        is_all = taken == len(changes) < _BATCH_DOCUMENTS
        state.checkpoint = max(goal if is_all else 0, changes[taken - 1].number if taken else 0)
        if last:
            state.last_document = (last.id, last.change, last.digest)

    def _write(self, changes: Sequence[catalog.Change], ranks: Ranks) -> tuple[int, StoredDocument | None]:
        """Index as many of the changes as fit in a batch. Gives their number, and the last document among them."""
        taken, documents = self._read(changes)
        anchors = catalog.anchors(self._db, list(documents), MAX_ANCHORS)

        def analysed() -> Iterator[Entry]:
            for stored in documents.values():
                own = self._recent.of(stored)
                yield entries.entry(stored, anchors.get(stored.id, []), ranks.get(stored.id, 0.0), self._vertical, own)

        if taken:
            self._engine.write(analysed(), {each.document_id: each.number for each in changes[:taken]})
        return taken, next(reversed(documents.values()), None)

    def _read(self, changes: Sequence[catalog.Change]) -> tuple[int, dict[int, StoredDocument]]:
        """As many of the changes as fit in a batch, and the searchable documents among them."""
        documents: dict[int, StoredDocument] = {}
        taken = characters = 0
        while taken < len(changes) and characters < _BATCH_CHARACTERS:
            ids = [change.document_id for change in changes[taken : taken + _READ_AT_ONCE]]
            taken += len(ids)
            for stored in Documents(self._db).many(ids).values():
                if stored.searchable:
                    documents[stored.id] = stored
                    characters += len(stored.document.text)
        return taken, documents

    def _with_outdated_links(self, state: IndexState, ranks: Ranks) -> list[catalog.Change]:
        """The documents whose anchors or link rank are no longer those that were indexed with them."""
        linked = clauses.any_of(clauses.Range("link_rank", low=1e-30), clauses.Range("anchors_digest", low=1))
        rows = self._engine.snapshot().scan(linked, ["id", "link_rank", "anchors_digest"])
        ids = rows["id"].tolist()
        old_ranks, digests = (
            dict(zip(ids, rows[name].tolist(), strict=True)) for name in ("link_rank", "anchors_digest")
        )
        candidates = ranks.keys() | old_ranks.keys()
        outdated = {each for each in candidates if has_moved(old_ranks.get(each, 0.0), ranks.get(each, 0.0))}
        relinked = catalog.relinked(self._db, sorted(candidates - outdated), state.links_checkpoint)
        for start in range(0, len(relinked), _BATCH_DOCUMENTS):
            batch = relinked[start : start + _BATCH_DOCUMENTS]
            anchors = catalog.anchors(self._db, batch, MAX_ANCHORS)
            outdated |= {
                each for each in batch if entries.anchors_digest(anchors.get(each, [])) != digests.get(each, 0)
            }
        return catalog.last_changes(self._db, sorted(outdated))
