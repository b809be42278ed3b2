"""searchbot trends"""

import codecs
import sys
from typing import Annotated, Literal

import typer

import search
from search.archive import spreadsheet
from search.errors import InputError
from search.reports import Trends
from search.trends import MAX_PERIODS
from searchbot.console import AsJson, note, say, say_json


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The vertical, or several with commas between.")],
    queries: Annotated[list[str], typer.Argument(metavar="QUERY...", help="Up to five. Each argument is one query.")],
    by: Annotated[
        Literal["day", "week", "month"] | None, typer.Option(help="The period. By default, one that suits the span.")
    ] = None,
    after: Annotated[str | None, typer.Option(metavar="DATE", help="From this date, or an age such as 90d.")] = None,
    before: Annotated[str | None, typer.Option(metavar="DATE", help="Up to the day before this date.")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_json: AsJson = False,
) -> None:
    """Count the stories on some subjects over time, and their share of all coverage.

    Example: searchbot trends news ferry '"night train"' --by week --after 180d
    """
    if as_csv and as_json:
        raise InputError("Give --csv or --json, not both.")
    with search.open(name) as vertical:
        found = vertical.trends(queries, by=by, after=after, before=before)
    if as_json:
        say_json(found)
    elif as_csv:
        _write_csv(found)
    elif found.periods:
        _show_table(found)
    if not found.periods:
        note(f"No document has a date of publication{' in that time' if after or before else ''}.")
    if found.is_cut:
        note(f"These are the last {MAX_PERIODS:,} periods. For earlier ones, add: --before {found.periods[0].start}")


def _write_csv(found: Trends) -> None:
    columns = [f"{query}{ending}" for query in found.queries for ending in ("", " (share)")]
    write = sys.stdout.buffer.write
    write(codecs.BOM_UTF8 + spreadsheet.encode([found.by, "all stories", *columns]))
    for period in found.periods:
        cells = [cell for query in found.queries for cell in (period.stories[query], period.shares[query])]
        write(spreadsheet.encode([period.start.isoformat(), period.total, *cells]))


def _show_table(found: Trends) -> None:
    rows = [[found.by, "all stories", *(" ".join(query.split()) for query in found.queries)]]
    for period in found.periods:
        cells = (f"{period.stories[query]:,} {period.shares[query]:>6.1%}" for query in found.queries)
        rows.append([period.start.isoformat()[: 7 if found.by == "month" else 10], f"{period.total:,}", *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for start, *rest in rows:
        say("   ".join([start.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]))
