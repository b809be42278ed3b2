"""searchbot submit"""

from typing import Annotated

import typer

import search
from searchbot.cli.output import Name, note, say


def command(name: Name, urls: Annotated[list[str], typer.Argument(metavar="URL...")]) -> None:
    """Queue URLs that nothing links to, or ask for an early revisit. Exits 2 if any is refused.

    Example: searchbot submit docs https://docs.example.org/unlisted.html
    """
    with search.OpenVertical(name) as vertical:
        answers = vertical.submit(urls)
    for answer in answers:
        say(f"{answer.state}: {answer.url}\n  {answer.reason}")
    if refused := sum(answer.state != search.State.QUEUED for answer in answers):
        note(f"{refused} of {len(answers)} not queued.")
        raise typer.Exit(2)
