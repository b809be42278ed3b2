"""Saved searches whose new matches are sent on after each crawl."""

from search.alerts.running import Delivery, after_crawl, run
from search.alerts.subscriptions import add, check, destination, remove, saved
from search.store.alerts import Alert, Channel

__all__ = ["Alert", "Channel", "Delivery", "add", "after_crawl", "check", "destination", "remove", "run", "saved"]
