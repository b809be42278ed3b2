"""searchbot reextract"""

import time
from typing import Annotated

import typer

from search.admin.reextract import Reextraction
from search.index.indexer import catch_up
from search.store.database import Database
from searchbot.console import note, say
from searchbot.embedding import BackgroundEmbedder
from searchbot.target import Target


def command(name: Annotated[str, typer.Argument(metavar="NAME[.SOURCE]")]) -> None:
    """Read the stored pages again with no fetch, so that a changed `select`, callback or pipeline reaches them.

    Example: searchbot reextract news.newsatonce
    """
    from searchbot.leases.stored import SETTINGS, StoredSupply
    from searchbot.runner.launch import crawl

    target = Target.named(name)
    with Database(target.vertical.data) as db:
        done = Reextraction(target.vertical, db, target.source, time.time())
        crawl(target, overrides=SETTINGS, supply=(supply := StoredSupply(done)))
        catch_up(target.vertical, db)
    say(f"Documents read again: {done.read:,}. Changed: {done.changed:,}.")
    if done.left_to_crawl:
        say(f"Left to the next crawl, since they need a fetch: {done.left_to_crawl:,}.")
    if supply.was_stopped:
        note("Stopped before the end. Run it again to read all pages.")
    else:
        BackgroundEmbedder(target.vertical).finish()
