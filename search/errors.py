"""Errors whose message is one line for the user: what is wrong, where, and what to do next."""


class SearchbotError(Exception):
    """The base of every error that Searchbot raises on purpose."""

    exit_code = 1


class InputError(SearchbotError, ValueError):
    """Bad usage, a bad file or a bad argument."""

    exit_code = 2


class VerticalError(InputError):
    """The vertical file is missing or invalid."""


class QueryError(InputError):
    """The query has an impossible filter or is past a limit."""


class NotCrawledError(InputError):
    """The vertical has no data yet."""


class StoreError(SearchbotError):
    """The data folder cannot be read or written, is damaged, or comes from a newer version."""


class IndexUnavailableError(SearchbotError):
    """The index cannot be searched or written just now: its server is away or overloaded, or it is being built."""


class IndexRefusedError(IndexUnavailableError):
    """Waiting will not help: the password or certificate is wrong, or the index belongs to someone else."""


class BusyError(SearchbotError):
    """Another process is already doing this job."""
