"""The owner's decisions about the submissions that wait."""

from collections.abc import Sequence

from search import urls
from search.api import OpenVertical
from search.errors import InputError
from search.reports import Explanation
from search.store.submissions import Submission, Submissions


def waiting(vertical: OpenVertical) -> list[Submission]:
    return Submissions(vertical.db).all()


def named(vertical: OpenVertical, names: Sequence[str]) -> list[Submission]:
    """The submissions with these numbers or URLs."""
    known = {name: one for one in waiting(vertical) for name in (str(one.id), urls.key(one.url))}
    found = []
    for name in names:
        submission = known.get(name if name.isdigit() else urls.key(urls.typed(name)))
        if submission is None:
            command = f"searchbot submissions {vertical.settings.name} list"
            raise InputError(f'No submission "{name}" is waiting. See those that are with: {command}')
        found.append(submission)
    return list(dict.fromkeys(found))


def approve(vertical: OpenVertical, submissions: Sequence[Submission]) -> list[Explanation]:
    """Queue them for the next crawl. The scope is asked again, as it may have changed while they waited."""
    with vertical.db.transaction():
        reject(vertical, submissions)
        return vertical.submit([submission.url for submission in submissions])


def reject(vertical: OpenVertical, submissions: Sequence[Submission]) -> None:
    with vertical.db.transaction():
        for submission in submissions:
            Submissions(vertical.db).delete(submission)
