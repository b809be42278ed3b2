"""A folder's listing tells which of its files are new, changed or deleted, so that only those are opened."""

from dataclasses import replace

from search.discovery.discovery import Discovery, by_key
from search.ingest.context import CrawlContext
from search.model import Link, Outcome, Result, State
from search.store.urls import Origin, Tier, UrlRow


def take_listing(context: CrawlContext, discovery: Discovery, folder: UrlRow, outcome: Outcome) -> Outcome:
    """Return the outcome without its entries. That of anything but a folder stays as it is."""
    is_answer = outcome.result in (Result.PAGE, Result.GONE, Result.REFUSED, Result.MOVED)
    if not (context.source(folder).folder and folder.url.endswith("/") and is_answer):
        return outcome
    table, entries = context.store.urls, by_key(outcome.links)
    known = table.find_all(entries)
    for key, (url, entry) in entries.items():
        row = known.get(key) or context.new_row(url, Origin.SITEMAP, folder.source)
        if row.due is not None and row.source == folder.source:
            _meet_again(context, row, entry)
        elif row.lease is None:
            row.origin, row.source, row.referrer_id, row.depth = (
                Origin.SITEMAP,
                folder.source,
                folder.id,
                folder.depth + 1,
            )
            row.listed_modified = entry.modified
            discovery.admit(row)
            context.store.writer.reassign(row)
    for row in table.listed_in(folder):
        if row.key not in entries and row.due is not None and row.lease is None:
            _queue(context, row, None)  # Only its own fetch may take it out of the results.
    return replace(outcome, links=[])


def _meet_again(context: CrawlContext, row: UrlRow, entry: Link) -> None:
    """A subfolder is always listed, since its own time says nothing of changes further down."""
    if row.lease is None and row.listed_modified != entry.modified:
        _queue(context, row, entry.modified)
    elif row.url.endswith("/") or row.result == Result.FAILED or row.state == State.GONE:
        context.fetch_soon(row)


def _queue(context: CrawlContext, row: UrlRow, modified: float | None) -> None:
    row.listed_modified = modified
    row.queue(context.now, Tier.FRESH, context.now)
    context.store.urls.save(row)
