"""What a rendered page turned out to be. A shell answers 200 whether its page is there, moved, deleted or broken."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from search import urls
from search.causes import Cause
from search.extract.text import domain_of
from search.model import Result
from searchbot.middlewares.errors import NotFetched

_MISSING = Cause("data_gone", "The request for its content is answered with HTTP %(status)s.")
_INCOMPLETE = Cause("script_failed", "It has almost no text, and a request of its scripts failed. %(reason)s")

_NOTICE = 200  # Characters that an app's "not found" or "something went wrong" may have.
_NEXT_TO_NOTHING = 30


class Loaded(NamedTuple):
    """How the request for a script or for data ended. With no response there is a `result`."""

    url: str
    status: int | None = None
    reason: str = ""
    result: Result | None = None


@dataclass(slots=True)
class Shown:
    url: str  # Where the browser is, or is about to go.
    html: str = ""
    text_length: int = 0  # Of the main content.
    loaded: list[Loaded] = field(default_factory=list)


def moved_to(url: str, shown: Shown) -> str | None:
    """Apps note their state in the query, so only another path or route is another page."""
    try:
        target = urls.normalise(shown.url)
    except urls.BadURLError:
        return None
    is_other = _paths(target) != _paths(url) if shown.html else urls.key(target) != urls.key(url)
    return target if is_other and not target.startswith(urls.FOLDER) else None


def check(url: str, shown: Shown) -> None:
    """Raises NotFetched if the page is only a notice that its content is gone, or that it could not be loaded."""
    if shown.text_length >= _NOTICE:
        return
    own = [each for each in shown.loaded if domain_of(each.url) == domain_of(url)]
    named = [each.status for each in own if _names_page(each.url, url)]
    if named and all(status in (404, 410) for status in named):
        raise NotFetched(Result.GONE, _MISSING(status=named[0] or 0))
    is_empty = shown.text_length < _NEXT_TO_NOTHING
    for each in shown.loaded if is_empty else own:
        is_passing = each.result in (Result.FAILED, Result.POSTPONED) or each.status == 429 or (each.status or 0) >= 500
        if is_passing or (is_empty and each.result):
            raise NotFetched(Result.FAILED, _INCOMPLETE(reason=each.reason))


def _paths(url: str) -> list[str]:
    return [part.partition("?")[0] for part in url.split("#", 1)]


def _names_page(requested: str, page: str) -> bool:
    """As /guide/setup.md and /api?slug=setup name the page #/guide/setup."""
    name = _paths(urls.path_and_query(page))[-1].rstrip("/").rpartition("/")[2]
    return bool(name) and bool(re.search(rf"[/=]{re.escape(name)}([./?&]|$)", urls.path_and_query(requested)))
