"""searchbot submissions"""

from enum import StrEnum
from typing import Annotated

import typer

from search.api import OpenVertical
from search.errors import InputError
from search.model import State
from search.store.submissions import Submission
from search.submissions import review
from searchbot.console import AsJson, Name, local_time, note, say, say_json


class Action(StrEnum):
    LIST = "list"
    APPROVE = "approve"
    REJECT = "reject"


def command(
    name: Name,
    action: Annotated[Action, typer.Argument(case_sensitive=False, help="What to do.")] = Action.LIST,
    which: Annotated[
        list[str] | None, typer.Argument(metavar="[NUMBER|URL]...", help="The submissions to approve or reject.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Approve or reject all that wait.")] = False,
    as_json: AsJson = False,
) -> None:
    """Review the URLs that visitors have suggested on the search page.

    Example: searchbot submissions news list, then searchbot submissions news approve 3 4
    """
    if action is not Action.LIST and bool(which) == everything:
        raise InputError(f"Say which to {action}: either numbers or URLs from the list, or --all.")
    with OpenVertical(name) as vertical:
        chosen = review.named(vertical, which) if which else review.waiting(vertical)
        if not chosen:
            note("No submissions are waiting.")
        if action is Action.APPROVE:
            explanations = review.approve(vertical, chosen)
            lines = [
                f"Queued {one.url}" if one.state is State.QUEUED else f"Refused {one.url}: {one.reason}"
                for one in explanations
            ]
        elif action is Action.REJECT:
            review.reject(vertical, chosen)
            lines = [f"Rejected {one.url}" for one in chosen]
        else:
            lines = list(map(_line, chosen))
    if as_json:
        say_json(explanations if action is Action.APPROVE else chosen)
    elif lines:
        say("\n".join(lines))


def _line(submission: Submission) -> str:
    title = " ".join(submission.title.split())
    return f"{submission.id:>4}  {local_time(submission.submitted)}  {submission.url}  {title}".rstrip()
