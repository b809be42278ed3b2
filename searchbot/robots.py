"""What a robots.txt file says to us."""

from search import robots


class Rules(robots.Rules):
    def __init__(self, body: bytes, url: str) -> None:
        super().__init__(body)
