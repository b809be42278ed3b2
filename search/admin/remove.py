"""The `remove` command: erasing pages and keeping their URLs out."""

from search import urls as addresses
from search.discovery.rescope import rescope
from search.errors import InputError
from search.ingest import takedowns
from search.ingest.context import CrawlContext
from search.patterns import Pattern, host_or_pattern
from search.store import removals
from search.store.database import Database
from search.store.tables import Tables
from search.vertical import Vertical


def matching(db: Database, pattern: str) -> list[str]:
    """The URLs of the stored documents that `remove` would take."""
    compiled = _pattern(pattern)
    return [url for url in Tables(db).documents.urls() if compiled.matches(url)]


def remove(vertical: Vertical, db: Database, pattern: str, now: float) -> int:
    """Erase the matching documents with all their versions, and keep their URLs out. Return their number."""
    with takedowns.lock(vertical):
        count = len(matching(db, pattern))
        removals.add(db, _pattern(pattern).text, now)
        takedowns.take_down(CrawlContext(vertical, db, now))
    return count


def lift(vertical: Vertical, db: Database, pattern: str, now: float) -> None:
    """Let the URLs of a removed pattern in again. The next crawl fetches them."""
    if not removals.lift(db, _pattern(pattern).text):
        removed = ", ".join(f'"{text}"' for text in removals.patterns(db)) or "none"
        raise InputError(f'"{pattern}" is not a removed pattern. These are: {removed}.')
    db.set_setting("scope", None)
    rescope(CrawlContext(vertical, db, now))


def _pattern(text: str) -> Pattern:
    """A whole URL stands for its normal form, so that it can be pasted from a browser."""
    try:
        is_url = text.strip().lower().startswith(("http://", "https://")) and "*" not in text
        return host_or_pattern(addresses.normalise(text) if is_url else text)
    except ValueError as error:
        raise InputError(f'"{text}" is not a URL pattern: {error}') from None
