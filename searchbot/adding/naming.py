"""A new source's name in the file, and the title that readers see."""

import itertools
import re
from collections.abc import Container, Iterator

from search import urls
from searchbot.adding.findings import Findings
from searchbot.console import printable

_MAX_LABEL_LENGTH = 80
_SEPARATOR = re.compile(r" [|·•»–—-] | :: |: ")
_GENERIC = re.compile(r"(rss|atom|feed|rss[ -]feed|home|home ?page|front page|index|start|startseite|untitled)", re.I)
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


def source_title(found: Findings) -> str:
    """The name that the site gives itself, or else its feed's title, or else the part that its pages' titles share."""
    pages = [page for page in (found.page, *found.samples) if page]
    titles = [_without_generic_parts(page.title) for page in pages]
    shared = [part for part in titles[0] if any(part in other for other in titles[1:])] if titles else []
    candidates = [
        *(page.meta.get("og:site_name", "") for page in pages),
        "" if found.is_manual else " - ".join(_without_generic_parts(found.feed_title)),
        *shared,
        *(titles[0][:1] if found.page else ()),
    ]
    return next(filter(None, map(label, candidates)), "")


def label(text: str) -> str:
    """A title or tag as one short line, or "" for a mere URL."""
    return "" if "://" in text else printable(" ".join(text.split()))[:_MAX_LABEL_LENGTH].strip()


def _without_generic_parts(title: str) -> list[str]:
    return [part for part in _SEPARATOR.split(title) if not _GENERIC.fullmatch(part.strip())]


def _host_name(host: str) -> str:
    if urls.address(host) or host == "localhost":
        return "local"
    labels = host.split(".")[:-1] or [host]
    if len(labels) > 1 and labels[-1] in _SECOND_LEVELS:
        labels.pop()
    return "-".join([label for label in labels if label not in _PLAIN_LABELS] or labels).strip("-") or "site"
