"""Settling which of several like documents is searchable, and which are folded into one story."""

from search import urls
from search.causes import Cause, joined
from search.dedup import similarity
from search.dedup.fingerprint import bands as bands_of
from search.dedup.sameness import MatchableText
from search.dedup.similarity import Text
from search.ingest.context import CrawlContext
from search.model import Result, State
from search.store.documents import StoredDocument
from search.store.urls import Origin, UrlRow

_DUPLICATE = Cause("duplicate", "It has the same text as %(url)s, which is in the results in its place.")
_ON_A_MIRROR = Cause("on_a_mirror", "Its host is a mirror of %(original)s.")


class Duplicates:
    def __init__(self, context: CrawlContext) -> None:
        self._context = context
        self._store = context.store

    def settle(self, row: UrlRow, stored: StoredDocument, bands: tuple[int, ...] | None = None) -> None:
        """Make the URL `indexed` or `duplicate`. Other pages that are duplicates of it leave the results."""
        text, wording, stories = Text(stored.document), MatchableText(stored.document), []
        candidates = self._store.likeness.candidates(stored, bands_of(stored.document) if bands is None else bands)
        # A file that cannot be read has only its name, which does not show that it is like another.
        for other in filter(None, map(self._store.documents.get, candidates if stored.document.text else ())):
            rival = self._store.urls.get(other.url_id)
            assert rival is not None
            is_copy = has_copy = False
            if other.document.text and self._may_be_duplicates(row, rival):
                theirs = MatchableText(other.document)
                is_copy, has_copy = wording.is_duplicate_of(theirs), theirs.is_duplicate_of(wording)
            if is_copy and not (has_copy and self._merit(row, stored, other) > self._merit(rival, other, stored)):
                self._demote(row, stored, rival)
                return
            if has_copy:
                self._demote(rival, other, row)
            if has_copy or self._folds(row, rival, text, Text(other.document), stored.digest == other.digest):
                stories.append(other.story)
        row.set_state(State.INDEXED)
        self._store.urls.save(row)
        self._store.writer.show(stored)
        self._join(stored, stories)

    def settle_again(self, row: UrlRow) -> None:
        """For a duplicate whose original has changed or gone. With no copy of its own it has to be fetched."""
        if stored := self._store.documents.at(row.id):
            self.settle(row, stored)
        else:
            row.set_state(State.QUEUED)
            self._store.urls.save(row)
            self._context.fetch_soon(row)

    def of(self, row: UrlRow) -> list[UrlRow]:
        return [other for other in self._store.urls.pointing_at(row) if other.state == State.DUPLICATE]

    def _may_be_duplicates(self, row: UrlRow, rival: UrlRow) -> bool:
        """Only within one source, or at one path of a mirror and its original."""
        if _always_stays(row) or _always_stays(rival):
            return False
        is_one_source = row.source == rival.source and (row.source is not None or _are_on_one_site(row, rival))
        return is_one_source or self._original(row) == self._original(rival)

    def _folds(self, row: UrlRow, rival: UrlRow, text: Text, other: Text, same_digest: bool) -> bool:
        if not (_always_stays(row) or _always_stays(rival)):
            is_one_source, is_one_site = row.source == rival.source, _are_on_one_site(row, rival)
            if is_one_source and is_one_site and self._context.source(row).kind == "news":
                return similarity.folds_at_a_publisher(text, other)
            if is_one_site or (is_one_source and row.source is not None and self._context.source(row).kind == "site"):
                return similarity.folds_on_a_site(text, other)
        dates = text.document.published, other.document.published
        return similarity.are_close_in_time(*dates) if same_digest else similarity.is_one_story(text, other)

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
            if duplicate.fetched is None and duplicate is not row:  # A mirror's page that is still postponed.
                duplicate.set_state(State.DUPLICATE, duplicate.reason, kept)
                self._store.urls.save(duplicate)
            elif duplicate is not kept:
                original = self._store.hosts.get(duplicate.host).mirror_of
                reason = joined(_DUPLICATE(url=kept.url), _ON_A_MIRROR(original=original) if original else "")
                duplicate.set_state(State.DUPLICATE, reason, kept)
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


def _always_stays(row: UrlRow) -> bool:
    """An imported line is never dropped as a duplicate, and a redirect is settled as a move."""
    return row.result == Result.MOVED or (row.origin == Origin.IMPORTED and row.status is None)


def _are_on_one_site(one: UrlRow, other: UrlRow) -> bool:
    return urls.site(one.host) == urls.site(other.host)
