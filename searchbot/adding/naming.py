"""A name for a new source."""

import itertools
import re
from collections.abc import Container, Iterator

from search import urls

_PLAIN_LABELS = frozenset({"www", "m", "feed", "feeds", "rss"})
_SECOND_LEVELS = frozenset({"ac", "co", "com", "edu", "gov", "net", "or", "org"})


def source_name(url: str, taken: Container[str]) -> str:
    """From the host: "newsatonce" for www.newsatonce.example. Its first folder, then a number, tell equals apart."""
    name = _host_name(urls.hostname(url))
    folder = re.match(r"/([a-z]\w*)/", urls.path_and_query(url).lower())
    return free(name if name not in taken or not folder else f"{name}-{folder[1]}", taken)


def free(name: str, taken: Container[str]) -> str:
    numbered: Iterator[str] = (f"{name}-{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)


def _host_name(host: str) -> str:
    if urls.address(host) or host == "localhost":
        return "local"
    labels = host.split(".")[:-1] or [host]
    if len(labels) > 1 and labels[-1] in _SECOND_LEVELS:
        labels.pop()
    return "-".join([label for label in labels if label not in _PLAIN_LABELS] or labels).strip("-") or "site"
