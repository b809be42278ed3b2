"""Saved searches whose new matches are sent on after each crawl."""

from search.vertical import Vertical


def after_crawl(vertical: Vertical) -> None:
    """Report new matches. It never raises, so no alert can fail a crawl."""
