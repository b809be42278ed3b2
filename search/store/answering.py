"""Which sites were not answering when they were last asked."""

from search import urls
from search.model import Result
from search.store.database import Database


def is_down(db: Database, url: str) -> bool:
    """Whether this URL's last fetch failed, or every root on its host has failed since."""
    own = db.one("SELECT result, fetched FROM urls WHERE key = ?", (urls.key(url),))
    if own and own["result"] == Result.FAILED:
        return True
    failed = db.value(
        "SELECT min(result = ?) FROM urls WHERE root AND host = ? AND fetched >= ?",
        (Result.FAILED, urls.server(url), (own and own["fetched"]) or 0),
    )
    return bool(failed)
