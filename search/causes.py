"""Why something happened to a URL: a typed cause with its details, from which a sentence is made in any language.

Each module declares its own causes, and calls one to get a reason:

    TOO_BIG = Cause("too_big", "It is larger than %(limit)s MiB.")
    outcome.reason = TOO_BIG(limit=20)

Decisions compare causes (`outcome.cause == TOO_BIG`) and never read the sentence. The causes at the end of this module
are those that one package reports and another decides on.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Any, Self

from pydantic import AfterValidator, PlainSerializer

Detail = str | int | float


@dataclass(frozen=True, slots=True)
class Cause:
    """Causes with one name are equal, so a cause may have several wordings. The name is stored: never change it."""

    name: str
    template: str = field(compare=False)  # A gettext message id, with %(name)s for each detail.

    def __call__(self, **details: Detail) -> "Reason":
        return Reason(self, details)


class Reason(str):
    """The English sentence for a cause, which still knows that cause. A detail may be another reason."""

    cause: Cause
    details: Mapping[str, Detail]

    def __new__(cls, cause: Cause, details: Mapping[str, Detail]) -> Self:
        reason = super().__new__(cls, _filled(cause.template, details, str))
        reason.cause, reason.details = cause, details
        return reason

    def __reduce__(self) -> tuple[Any, ...]:
        return Reason, (self.cause, self.details)


def cause_of(reason: str) -> Cause | None:
    """None for plain text, such as a sentence that an earlier release stored."""
    return reason.cause if isinstance(reason, Reason) else None


def translated(reason: str, gettext: Callable[[str], str]) -> str:
    """The sentence in the language of `gettext`. Plain text stays as it is."""
    return _filled(gettext(reason.cause.template), reason.details, gettext) if isinstance(reason, Reason) else reason


def joined(first: str, *others: str) -> str:
    """Several sentences as one reason, leaving out the empty ones. It has the cause of the first."""
    rest = joined(*others) if others else ""
    if not (first and rest):
        return first or rest
    cause = cause_of(first)
    return Cause(cause.name if cause else "", "%(first)s %(rest)s")(first=first, rest=rest)


def dump(reason: str) -> str:
    """For the store and the cluster. It includes the template, so the reader need not know the cause."""
    return json.dumps(_encoded(reason), separators=(",", ":")) if isinstance(reason, Reason) else reason


@lru_cache(maxsize=1024)
def load(text: str) -> str:
    """The inverse of `dump`."""
    try:
        return _decoded(json.loads(text)) if text.startswith('["') else text
    except (ValueError, TypeError, KeyError, AttributeError):
        return text


def _filled(template: str, details: Mapping[str, Detail], gettext: Callable[[str], str]) -> str:
    return template % {name: _spelled(value, gettext) for name, value in details.items()} if details else template


def _spelled(value: Detail, gettext: Callable[[str], str]) -> str:
    if isinstance(value, str):
        return translated(value, gettext)
    return f"{value:,}" if isinstance(value, int) else f"{value:g}"


def _encoded(reason: Reason) -> list[Any]:
    details = {name: _encoded(value) if isinstance(value, Reason) else value for name, value in reason.details.items()}
    return [reason.cause.name, reason.cause.template, details]


def _decoded(encoded: list[Any]) -> Reason:
    name, template, details = encoded
    details = {key: _decoded(value) if isinstance(value, list) else value for key, value in details.items()}
    return Reason(Cause(name, template), details)


# The type of a field whose reason must keep its cause on the way through pydantic's JSON.
ReasonText = Annotated[str, PlainSerializer(dump), AfterValidator(load)]

HTTP_STATUS = Cause("http_status", "The server answers HTTP %(status)s.")
TIME_LIMIT = Cause("time_limit", "Its download is past the fetch time limit of %(seconds)s s (DOWNLOAD_TIMEOUT).")
INCOMPLETE = Cause("incomplete", "The server sent only a part of it.")
JAVASCRIPT_SHELL = Cause("javascript_shell", "It is an empty shell that needs JavaScript.")
NO_TEXT = Cause("no_text", "It has no text.")
LOCAL_FAULT = Cause("local_fault", "This machine could not process it: %(problem)s")
