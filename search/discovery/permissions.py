"""A site's robots.txt as last read, so that a change to it need not wait for each page's next visit."""

from search import urls
from search.ingest.context import CrawlContext
from search.model import State
from search.robots import Rules
from search.store import robots
from search.store.database import Database


def take_in(context: CrawlContext, origin: str, text: str) -> None:
    """Make due the pages whose permission has changed. Each is judged again before a request leaves."""
    db = context.store.db
    if text == robots.text(db, origin):
        return
    robots.save(db, origin, text)
    rules = Rules(text.encode())
    changed = [
        id_ for id_, url, state in robots.governed(db, origin) if bool(rules.refusal(url)) != (state == State.ROBOTS)
    ]
    for row in context.store.urls.many(changed):
        if context.source(row).robots == "obey":
            context.fetch_soon(row)


def refusal(db: Database, url: str) -> str:
    return Rules(robots.text(db, urls.origin(url)).encode()).refusal(url)
