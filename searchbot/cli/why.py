"""searchbot why"""

from typing import Annotated

import typer

import search
from search import folders
from searchbot.console import AsJson, Name, local_time, say, say_json


def command(name: Name, url: Annotated[str, typer.Argument(metavar="URL")], as_json: AsJson = False) -> None:
    """Say why a URL is, or is not, in the results.

    Example: searchbot why news https://publisher.example/2026/harbour-reopens
    """
    with search.OpenVertical(name) as vertical:
        answer = vertical.why(folders.typed(vertical.settings, url))
    if as_json:
        say_json(answer)
        return
    say(f"{answer.url}\n{answer.state}: {answer.reason}")
    status = f" (HTTP {answer.status})" if answer.status else ""
    details = {
        "target": answer.target,
        "source": answer.source,
        "found on": answer.referrer,
        "depth": answer.depth,
        "last fetch": answer.first_seen and local_time(answer.last_fetch) + status,
        "next fetch": answer.first_seen and local_time(answer.next_fetch),
    }
    for label, value in details.items():
        if value is not None:
            say(f"  {label:<11} {value}")
