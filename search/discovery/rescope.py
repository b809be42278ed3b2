"""Bringing the URL table in line with an edited vertical file or list of removals."""

from search import urls
from search.causes import Cause
from search.dedup.fingerprint import digest
from search.discovery.discovery import Discovery
from search.discovery.reconsider import reconsider
from search.ingest.context import CrawlContext
from search.ingest.updater import DocumentUpdater
from search.model import MEDIA_ROLES, Role, State
from search.store import removals
from search.store.urls import Origin, UrlRow
from search.vertical import Source

_SCOPE_KEYS = {
    "name",
    "kind",
    "start",
    "feeds",
    "sitemaps",
    "include",
    "exclude",
    "max_depth",
    "backfill",
    "robots",
    "media",
}
_READING_KEYS = {"kind", "articles", "select", "types", "spider", "media"}

_NOT_NAMED = Cause("not_named", "The vertical file no longer names it.")
_ERASED = Cause("erased", "It was imported, and then erased. To have it back, import it again.")


def reading_digest(source: Source) -> str:
    rendering = [source.render] if source.render != "never" else []  # Stores of format 1 keep their digests.
    return digest(repr([*(getattr(source, key) for key in sorted(_READING_KEYS)), *rendering]))


def rescope(context: CrawlContext) -> None:
    """Judge every URL again, if the rules are not those that they were judged by."""
    reconsider(context)
    db = context.store.db
    rules = [[getattr(source, key) for key in sorted(_SCOPE_KEYS)] for source in context.vertical.sources.values()]
    current = digest(repr([rules, context.vertical.block, removals.patterns(db)]))
    if db.setting("scope") == current:
        return
    discovery, updater = Discovery(context), DocumentUpdater(context)
    named = {
        urls.key(url) for each in context.vertical.sources.values() for url in each.start + each.feeds + each.sitemaps
    }
    for ids in context.store.urls.id_batches():
        with context.transaction(context.now):
            for row in context.store.urls.many(ids):
                if row.role in MEDIA_ROLES:
                    context.media().review(row)
                else:
                    _judge_again(row, context, discovery, updater, is_named=row.key in named)
    db.set_setting("scope", current)


def _judge_again(
    row: UrlRow, context: CrawlContext, discovery: Discovery, updater: DocumentUpdater, *, is_named: bool
) -> None:
    was_root, source = row.root, row.source
    if row.root and not is_named:
        # The roots that were advertised or redirected to are found again, if they still are.
        row.root = False
        row.origin = Origin.LINK if row.origin == Origin.FILE and row.role == Role.PAGE else row.origin
    if was_root or row.role in (Role.FEED, Role.SITEMAP):
        row.forget_validators()
        context.store.urls.save(row)
    decision = context.judge(row)
    is_dropped_listing = row.origin == Origin.FILE and row.role != Role.PAGE and not is_named and not row.referrer_id
    if decision.state != State.QUEUED or is_dropped_listing:
        state = State.OUT_OF_SCOPE if decision.state == State.QUEUED else decision.state
        reason = decision.reason or _NOT_NAMED()
        if (row.state, row.reason) != (state, reason):
            row.lease, row.trouble, row.target_id = None, "", None
            row.schedule(None)
            updater.withdraw(row, state, reason)
    elif row.origin == Origin.IMPORTED:
        if row.state == State.BLOCKED and (stored := context.store.documents.at(row.id)):
            updater.duplicates.settle(row, stored)
        elif row.state == State.BLOCKED:
            updater.withdraw(row, State.UNKNOWN, _ERASED())
    elif row.state in (State.OUT_OF_SCOPE, State.BLOCKED, State.ROBOTS):
        discovery.admit(row)
        context.store.writer.reassign(row)
    elif decision.source != source:
        row.source, row.rule = decision.source, None
        context.store.urls.save(row)
        context.store.writer.reassign(row)
