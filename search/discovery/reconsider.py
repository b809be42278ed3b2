"""Taking a guess back: when evidence contradicts it, when the owner overrules it, or when an older release made it."""

import re

from search.dedup.duplicates import Duplicates
from search.dedup.fingerprint import digest
from search.discovery.guesses import SESSION_ID, is_trusted, keeps_parameter
from search.discovery.parameters import SESSION_NAME
from search.ingest.context import CrawlContext
from search.model import MEDIA_ROLES, Role, State
from search.store.parameters import Parameter
from search.store.urls import Tier, UrlRow

_SETTING = "guesses"
_OLD_RULES = "format 1"  # Set by the store's migration.


def reconsider(context: CrawlContext) -> None:
    """Before a crawl: take back the guesses that `trust` or `keep_params` now overrules, and the outdated ones."""
    db, sources = context.store.db, context.vertical.sources
    current = digest(repr([(name, each.trust, each.keep_params) for name, each in sources.items()]))
    before = db.setting(_SETTING)
    if before == current:
        return
    if before == _OLD_RULES:
        _reconsider_old_store(context)
    with context.transaction(context.now):
        for row in context.store.urls.guessed():
            if before == _OLD_RULES or is_trusted(context.source(row), row.url):
                release(context, row)
        for parameter in context.store.parameters.session_ids():
            source = context.vertical.source(parameter.source)
            if before == _OLD_RULES or keeps_parameter(source, parameter.name):
                restore_parameter(context, parameter)
            elif source.trust:
                _read_links_again(context, parameter)
        db.set_setting(_SETTING, current)


def release(context: CrawlContext, row: UrlRow) -> None:
    """Queue a URL that a guess has held back."""
    row.set_state(State.QUEUED)
    row.barren = None
    fetch_whole(context, row, Tier.NEW)


def fetch_whole(context: CrawlContext, row: UrlRow, tier: Tier) -> None:
    """Have a URL fetched in this crawl, changed or not."""
    row.forget_validators()
    row.queue(context.now, Tier.ROOT if row.root else tier, -row.depth)
    context.store.urls.save(row)


def restore_parameter(context: CrawlContext, parameter: Parameter) -> None:
    """Stop dropping a parameter, and find the links again that it was dropped from."""
    parameter.is_session, parameter.urls, parameter.examples = False, 0, []
    context.store.parameters.save(parameter)
    for row in context.store.urls.guessed(parameter.host):
        if row.cause == SESSION_ID:
            release(context, row)
    _read_links_again(context, parameter)


def _read_links_again(context: CrawlContext, parameter: Parameter) -> None:
    for row in context.store.urls.fetched_on(parameter.host):
        _fetch_if_it_links_with(context, row, re.escape(parameter.name))


def _fetch_if_it_links_with(context: CrawlContext, row: UrlRow, name: str) -> None:
    """`name` is a regular expression. A page with no stored copy, such as a hub, may have such links too."""
    if (
        row.due is None
        or row.role in (Role.PROBE, *MEDIA_ROLES)
        or row.state not in (State.INDEXED, State.DUPLICATE, State.HUB)
    ):
        return
    stored = context.store.documents.at(row.id)
    page = context.store.documents.page(stored.id) if stored and row.state != State.HUB else None
    if page is None or re.search(rf"[?&;]{name}=".encode(), page.body, re.IGNORECASE):
        fetch_whole(context, row, Tier.REVISIT)


def _reconsider_old_store(context: CrawlContext) -> None:
    """Format 1 dropped some parameters by their name alone, and took pages with small differences for duplicates."""
    duplicates = Duplicates(context)
    for ids in context.store.urls.id_batches():
        with context.transaction(context.now):
            for row in context.store.urls.many(ids):
                if row.state == State.DUPLICATE and (stored := context.store.documents.at(row.id)):
                    duplicates.settle(row, stored)
                if row.fetched is not None:
                    _fetch_if_it_links_with(context, row, SESSION_NAME)
