"""Crawling from many machines: a coordinator owns the store, workers fetch, and Redis holds only work in flight."""
