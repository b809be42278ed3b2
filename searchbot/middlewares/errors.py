"""The ways in which a request ends with no response, each with the sentence that `why` shows."""

from enum import Enum, auto

from scrapy.exceptions import IgnoreRequest

from search.model import Result


class NotFetched(IgnoreRequest):
    def __init__(self, result: Result, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.result, self.reason, self.status = result, reason, status


class Abandoned(NotFetched):
    """The crawl is ending, or the lease was recalled: it goes back at no cost."""

    def __init__(self) -> None:
        super().__init__(Result.POSTPONED, "The crawl ended first.")


class Fault(Enum):
    """How far a failed request came."""

    SETUP = auto()  # An unknown name or a bad certificate: asking again changes nothing.
    CONNECTION = auto()  # No connection, so the fault is the server's and not the URL's.
    ANSWER = auto()  # A connection, but no whole answer.


class NetworkError(NotFetched):
    def __init__(self, fault: Fault, reason: str) -> None:
        super().__init__(Result.FAILED, reason)
        self.fault = fault


def too_large(limit: int) -> NotFetched:
    size = f"{limit >> 20} MiB" if limit % 2**20 == 0 else f"{limit:,} bytes"
    return NotFetched(Result.REFUSED, f"It is past the page size limit of {size} (DOWNLOAD_MAXSIZE).")
