"""Which URL to fetch next, and when to fetch it again."""
