"""searchbot searches"""

import time
from collections.abc import Sequence
from typing import Annotated

import typer

from search.querylog.report import SearchDay, Searched, report
from search.vertical import load
from searchbot.console import AsJson, Name, note, say, say_json

_BAR_WIDTH = 40


def command(
    name: Name,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="How many rows each list has at most.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Show what people search for on the search page, and what they fail to find.

    Example: searchbot searches news
    """
    vertical = load(name)
    found = report(vertical, limit, time.time())
    if not vertical.query_log:
        note(f'No searches are kept. To keep them for a month, set query_log = "30d" at the top of {vertical.path}.')
    elif not found.searches:
        note("Nobody has searched yet.")
    if as_json:
        say_json(found)
    elif found.searches:
        say(f"{found.searches:,} {'search' if found.searches == 1 else 'searches'} in {vertical.title}")
        _queries("Commonest", found.commonest)
        _queries("No results", found.no_results)
        if found.opened:
            say(f"\nOpened most\n{'opened':>10}  page")
            say("\n".join(f"{page.opened:>10,}  {page.url}" for page in found.opened))
        _chart(found.days)


def _queries(heading: str, rows: Sequence[Searched]) -> None:
    if rows:
        say(f"\n{heading}\n{'searches':>10}{'hits':>9}{'opened':>9}  query")
        say("\n".join(f"{row.searches:>10,}{row.hits:>9,}{row.opened:>9,}  {row.query}" for row in rows))


def _chart(days: Sequence[SearchDay]) -> None:
    most = max(day.searches for day in days)
    say("\nBy day (UTC)")
    for day in days[next((position for position, day in enumerate(days) if day.searches), len(days)) :]:
        say(f"{day.day}{day.searches:>9,}  {'█' * -(-_BAR_WIDTH * day.searches // most)}".rstrip())
