"""Fetching a few URLs as a crawl would, and storing nothing."""

import multiprocessing
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor

from search.model import Outcome
from search.pace import tune_for_start
from search.vertical import Vertical
from searchbot.target import Target


def fetch(vertical: Vertical, urls: Sequence[str], source: str) -> list[Outcome]:
    """One outcome for each normal URL, in order. After a redirect within the scope it is that of the last hop.

    It blocks, and may be called often and from any thread, because each call has a process of its own: Twisted's
    reactor runs only once.
    """
    target = Target(vertical, source)
    if not urls:
        return []
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        return child.submit(_fetch, target, list(urls)).result()


def _fetch(target: Target, urls: list[str]) -> list[Outcome]:
    tune_for_start()
    threading.Thread(target=_die_with_parent, daemon=True).start()
    from search.extract.process import Extractor

    extractor = Extractor()
    extractor.start()  # Its child loads the parsers while this process loads Scrapy.

    from searchbot.leases.listed import ListedSupply
    from searchbot.runner.launch import crawl

    supply = ListedSupply(target, urls)
    crawl(target, overrides={"FEEDS": {}}, supply=supply, extractor=extractor)
    return supply.outcomes()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
