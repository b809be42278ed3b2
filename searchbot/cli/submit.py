"""searchbot submit"""

from typing import Annotated

import typer

import search
from search.errors import InputError
from searchbot.adding import seeds
from searchbot.console import Name, note, say


def command(
    name: Name,
    arguments: Annotated[
        list[str], typer.Argument(metavar="URL...", help='Pages, or text files that list them. "-" reads stdin.')
    ],
) -> None:
    """Queue URLs that nothing links to, or ask for an early revisit. Exits 2 if any is refused.

    Example: searchbot submit docs https://docs.example.org/unlisted.html
    """
    urls, bad_lines = _read(arguments)
    with search.OpenVertical(name) as vertical:
        answers = vertical.submit(urls)
    for answer in answers:
        say(f"{answer.state}: {answer.url}\n  {answer.reason}")
    for problem in bad_lines:
        note(problem)
    if refused := len(bad_lines) + sum(answer.state != search.State.QUEUED for answer in answers):
        note(f"{refused:,} of {len(answers) + len(bad_lines):,} not queued.")
        raise typer.Exit(InputError.exit_code)


def _read(arguments: list[str]) -> tuple[list[str], list[str]]:
    """The URLs, and a sentence for each line of a file that gave none."""
    urls, bad_lines = [], []
    for argument in arguments:
        for found in seeds.in_file(argument) if seeds.is_file(argument) else [seeds.Seed(argument)]:
            if isinstance(found, seeds.Seed):
                urls.append(found.url)
            else:
                bad_lines.append(found)
    return urls, bad_lines
