"""Settling which of several like documents is searchable, and which are folded into one story."""

from search import urls
from search.dedup import similarity
from search.dedup.fingerprint import bands as bands_of
from search.dedup.similarity import Relation, Text
from search.ingest.context import CrawlContext
from search.model import Result, State
from search.store.documents import StoredDocument
from search.store.urls import Origin, UrlRow


class Duplicates:
    def __init__(self, context: CrawlContext) -> None:
        self._context = context
        self._store = context.store

    def settle(self, row: UrlRow, stored: StoredDocument, bands: tuple[int, ...] | None = None) -> None:
        """Make the URL `indexed` or `duplicate`, and its rivals duplicates if it is the better."""
        text, stories = Text(stored.document), []
        candidates = self._store.likeness.candidates(stored, bands_of(stored.document) if bands is None else bands)
        for other in filter(None, map(self._store.documents.get, candidates)):
            rival = self._store.urls.get(other.url_id)
            assert rival is not None
            relation = self._relation(row, rival, text, Text(other.document), stored.digest == other.digest)
            if relation is Relation.EQUAL:
                better = self._merit(row, stored, other) > self._merit(rival, other, stored)
                relation = Relation.CONTAINS if better else Relation.CONTAINED
            if relation is Relation.CONTAINED:
                self._demote(row, stored, rival)
                return
            if relation is Relation.CONTAINS:
                self._demote(rival, other, row)
            if relation is not Relation.NONE:
                stories.append(other.story)
        row.state, row.reason, row.target_id = State.INDEXED, "", None
        self._store.urls.save(row)
        self._store.writer.show(stored)
        self._join(stored, stories)

    def settle_again(self, row: UrlRow) -> None:
        """For a duplicate whose original has changed or gone. With no copy of its own it has to be fetched."""
        if stored := self._store.documents.at(row.id):
            self.settle(row, stored)
        else:
            row.state, row.reason, row.target_id = State.QUEUED, "", None
            self._store.urls.save(row)
            self._context.fetch_soon(row)

    def of(self, row: UrlRow) -> list[UrlRow]:
        return [other for other in self._store.urls.pointing_at(row) if other.state == State.DUPLICATE]

    def _relation(self, row: UrlRow, rival: UrlRow, text: Text, other: Text, same_digest: bool) -> Relation:
        # An imported line always stays searchable, and a redirect is settled as a move.
        may_drop = not any(
            each.result == Result.MOVED or (each.origin == Origin.IMPORTED and each.status is None)
            for each in (row, rival)
        )
        same_site = urls.site(row.host) == urls.site(rival.host)
        same_source = row.source == rival.source and (row.source is not None or same_site)
        if may_drop and same_digest and (same_source or self._original(row) == self._original(rival)):
            return Relation.EQUAL
        if may_drop and same_source and self._context.source(row).kind == "site":
            return similarity.relation_on_a_site(text, other)
        if may_drop and same_source and same_site:
            return similarity.relation_at_a_publisher(text, other)
        if same_site and row.source != rival.source and may_drop:
            near = similarity.relation_on_a_site(text, other) is not Relation.NONE
            return Relation.STORY if near else Relation.NONE
        dates = text.document.published, other.document.published
        is_story = similarity.are_close_in_time(*dates) if same_digest else similarity.is_one_story(text, other)
        return Relation.STORY if is_story else Relation.NONE

    def _original(self, row: UrlRow) -> tuple[str | None, ...]:
        """Equal for a mirror and its original, and not for two sources on one host."""
        host = self._store.hosts.get(row.host)
        return host.mirror_of or row.host, urls.path_and_query(row.key)

    def _merit(self, row: UrlRow, stored: StoredDocument, other: StoredDocument) -> tuple[object, ...]:
        """The canonical URL is kept, else the best-linked, else the shortest."""
        is_named = other.document.canonical == row.url and stored.document.canonical != other.document.url
        host = self._store.hosts.get(row.host)
        length = len(urls.path_and_query(row.url))
        secure = row.url.startswith("https:")
        return host.mirror_of is None, is_named, bool(row.root), row.inlinks, -length, secure, -host.id, row.url

    def _demote(self, row: UrlRow, stored: StoredDocument, kept: UrlRow) -> None:
        self._store.writer.hide(stored, None)
        for duplicate in (row, *self.of(row)):
            if duplicate is not kept:
                original = self._store.hosts.get(duplicate.host).mirror_of
                mirror = f" Its host is a mirror of {original}." if original else ""
                duplicate.state, duplicate.target_id = State.DUPLICATE, kept.id
                duplicate.reason = f"It has the same text as {kept.url}, which is in the results in its place.{mirror}"
                self._store.urls.save(duplicate)

    def _join(self, stored: StoredDocument, stories: list[int]) -> None:
        """A story is bounded by the date of its first document, so that a chain of like reports cannot run on."""
        date = stored.document.published
        near = {
            story for story in stories if similarity.are_close_in_time(date, self._store.likeness.story_date(story))
        }
        if stored.story not in near:
            self._store.writer.leave_story(stored)
        first, *later = sorted({stored.story, *near})
        for story in later:
            self._store.writer.merge_stories(story, first)
        stored.story = first
