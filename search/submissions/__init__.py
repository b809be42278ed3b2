"""URLs that visitors suggest: checking them, and the owner's review."""
