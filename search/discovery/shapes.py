"""How a URL relates to the page that links to it: as a variant, a filter or an entry of a list."""

import re
from collections import Counter
from collections.abc import Sequence

from search import urls
from search.discovery.parameters import pairs
from search.model import Link

_FILTER_LINKS = 5


def shape(url: str) -> str:
    """The path with its numbers masked, and the names of the parameters."""
    path, _, query = urls.path_and_query(url).partition("?")
    names = sorted({pair.partition("=")[0] for pair in query.split("&")})
    return "shape " + re.sub(r"\d+", "0", f"{path}?{'&'.join(names)}")[:200]


def is_filtered(url: str, referrer: str, links: Sequence[Link]) -> bool:
    """Whether a filter has led to the page, and many of its links add another or exchange one."""
    path, _, query = url.partition("?")
    if not query:
        narrower = {link.url for link in links if link.url.startswith(path) and narrows(link.url, url)}
        return narrows(url, referrer) and len(narrower) >= _FILTER_LINKS
    own = set(pairs(url))
    others = [set(pairs(link.url)) - own for link in links if link.url.startswith(f"{path}?")]
    offered = {added.pop() for added in others if len(added) == 1}
    # Links that vary one parameter alone lead to the neighbours of a page, and those that add one to its actions.
    choices = [name for name, count in Counter(pair.name for pair in offered).items() if count > 1]
    is_wide = len(choices) > 1 or len({pair.name for pair in offered}) >= _FILTER_LINKS or len(own) > len(dict(own))
    return referrer.partition("?")[0] == path and len(offered) >= _FILTER_LINKS and is_wide


def narrows(url: str, referrer: str) -> bool:
    """Whether it is its referrer with further steps or parameters."""
    return set(re.split("[/?&]", referrer)) < set(re.split("[/?&]", url))


def is_variant(url: str, referrer: str) -> bool:
    """Whether it is its referrer with other numbers or filters."""
    is_one_path = url.partition("?")[0] == referrer.partition("?")[0]
    return shape(url) == shape(referrer) or (is_one_path and "&" in url)


def first_step(url: str) -> str:
    """The first step of the path, with its numbers masked."""
    return re.sub(r"\d+", "0", re.split("[/?]", urls.path_and_query(url))[1])[:100]


def is_listed(url: str, referrer: str, links: Sequence[Link]) -> bool:
    """Whether a page of another kind has led to it, and not the one before it in a chain or a growing URL."""
    grows = narrows(url, referrer) and any(narrows(link.url, url) for link in links)
    return not grows and shape(url) != shape(referrer)
