"""Exploring many seeds side by side, in a few rounds of the crawler's own fetch."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from search import urls
from search.errors import InputError
from search.model import Outcome
from search.vertical import Vertical
from searchbot.adding.exploring import NextFetches, explore
from searchbot.adding.findings import Findings
from searchbot.runner.fetch import fetch

MAX_SEEDS = 1000
REMIND_EVERY = 5.0

# Someone is waiting, and every round takes as long as its slowest server.
_IMPATIENT = {"DOWNLOAD_TIMEOUT": 15, "RETRY_TIMES": 0}
_SOURCE = "add"


def survey(vertical: Vertical, seeds: Sequence[str], tell: Callable[[str], None]) -> list[Findings]:
    """The findings for each seed, in order. `tell` gets a line of progress every few seconds."""
    if len(seeds) > MAX_SEEDS:
        raise InputError(
            f"That is {len(seeds):,} new sources, and the limit is {MAX_SEEDS:,} at a time. Split the list."
        )
    explorers = {seed: explore(seed) for seed in seeds}
    asked = {seed: next(explorer) for seed, explorer in explorers.items()}
    findings = {}
    while asked:
        tell(_doing(asked))
        with _reminders(tell):
            outcomes = _fetch(vertical, seeds, list(asked.values()))
        for seed, wanted in list(asked.items()):
            try:
                asked[seed] = explorers[seed].send([outcomes[url] for url in wanted.urls])
            except StopIteration as end:
                findings[seed] = end.value
                del asked[seed]
    return [findings[seed] for seed in seeds]


def _fetch(vertical: Vertical, seeds: Sequence[str], asked: list[NextFetches]) -> dict[str, Outcome]:
    """With the vertical's own delay and limits, with a scope that lets a redirect lead to any public host."""
    wanted = list(dict.fromkeys(url for each in asked for url in each.urls))
    local = {f"{urls.server(url)}/*" for each in asked if each.is_local for url in each.urls}
    start = [*seeds, *(url for each in asked if each.is_start for url in each.urls)]
    keys = {"kind": "site", "start": tuple(start), "include": ("re:^", *local), "types": (), "hours": None}
    source = vertical.source(None).model_copy(update={"name": _SOURCE, **keys})
    scratch = vertical.model_copy(update={"sources": {_SOURCE: source}, "scrapy": _IMPATIENT | vertical.scrapy})
    return dict(zip(wanted, fetch(scratch, wanted, _SOURCE), strict=True))


def _doing(asked: dict[str, NextFetches]) -> str:
    what = next(iter(asked)) if len(asked) == 1 else f"{len(asked)} sites"
    if all(wanted.is_start for wanted in asked.values()):
        return f"Fetching {what}"
    return f"Looking for feeds, sitemaps and titles ({sum(len(wanted.urls) for wanted in asked.values())} to fetch)"


@contextmanager
def _reminders(tell: Callable[[str], None]) -> Iterator[None]:
    done, began = threading.Event(), time.monotonic()

    def remind() -> None:
        while not done.wait(REMIND_EVERY):
            tell(f"  still fetching after {time.monotonic() - began:.0f} s")

    threading.Thread(target=remind, daemon=True).start()
    try:
        yield
    finally:
        done.set()
