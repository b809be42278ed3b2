"""The orders and page sizes that a search may ask for."""

from search.errors import QueryError

SORTS = ("relevance", "newest", "oldest")
MAX_LIMIT = 1000


def check_page(limit: int, offset: int, sort: str) -> None:
    if not 0 <= limit <= MAX_LIMIT:
        raise QueryError(f"limit is {limit}, and must be from 0 to {MAX_LIMIT:,}. Use offset to get further hits.")
    if offset < 0:
        raise QueryError(f"offset is {offset}, and cannot be negative.")
    if sort not in SORTS:
        raise QueryError(f'sort is "relevance", "newest" or "oldest", not "{sort}".')
