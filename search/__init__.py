"""Keeping and finding pages. `open` is the way in, and the names listed here are the whole public API."""

from search.api import OpenVertical, OpenVerticals, open
from search.errors import (
    BusyError,
    InputError,
    NotCrawledError,
    QueryError,
    SearchbotError,
    StoreError,
    VerticalError,
)
from search.model import Page, State
from search.reports import Explanation, Guess, Record, Status, Trends, Version
from search.results import Hit, Passage, Results

__all__ = [
    "BusyError",
    "Explanation",
    "Guess",
    "Hit",
    "InputError",
    "NotCrawledError",
    "OpenVertical",
    "OpenVerticals",
    "Page",
    "Passage",
    "QueryError",
    "Record",
    "Results",
    "SearchbotError",
    "State",
    "Status",
    "StoreError",
    "Trends",
    "Version",
    "VerticalError",
    "open",
]
