"""searchbot status"""

import search
from search.reports import SourceStatus
from searchbot.cli.output import AsJson, Name, local_time, say, say_json


def command(name: Name, as_json: AsJson = False) -> None:
    """Show each source's pages by state, its errors and what needs attention.

    Example: searchbot status news
    """
    with search.OpenVertical(name) as vertical:
        status = vertical.status()
    if as_json:
        say_json(status)
        return
    say(f"{status.name}: {status.documents:,} searchable, on {status.engine}")
    for warning in status.warnings:
        say(f"Warning: {warning}")
    for source in status.sources:
        _show(source)


def _show(source: SourceStatus) -> None:
    say(f"\n{source.name} ({source.kind}): {source.documents:,} searchable")
    if source.last_crawl:
        say(f"  last crawl {local_time(source.last_crawl)}, last success {local_time(source.last_success)}")
    if states := sorted(source.states.items(), key=lambda item: -item[1]):
        say("  " + ", ".join(f"{count:,} {state}" for state, count in states))
    for reason, count in source.errors.items():
        say(f"  {count:,} x {reason}")
    for mirror, original in source.mirrors.items():
        say(f"  {mirror} is a mirror of {original}")
    for warning in source.warnings:
        say(f"  Warning: {warning}")
