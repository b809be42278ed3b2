"""How a short budget is shared among a source's hosts."""

import math
from collections.abc import Mapping, Sequence

from search.store.queue import WaitingHost

_DEPTH_HOSTS = 8  # Sites that the depth strategy covers at once, given a thousand fetches for each.


def weight(host: WaitingHost, strategy: str) -> float:
    return 1.0 if strategy == "breadth" else 1 + math.log2(1 + host.inlinks)


def in_turn(hosts: Sequence[WaitingHost], taken: Mapping[str, int], strategy: str) -> list[WaitingHost]:
    """The host that is furthest behind its share comes first; under "depth", the one that is furthest along."""
    if strategy == "depth":
        return sorted(hosts, key=lambda host: (-taken.get(host.host, 0), -host.documents, -host.inlinks))
    return sorted(hosts, key=lambda host: ((taken.get(host.host, 0) + 1) / weight(host, strategy), host.documents))


def shares(hosts: Sequence[WaitingHost], taken: Mapping[str, int], left: float, strategy: str) -> dict[str, float]:
    """Each host's total of fetches, for hosts in the order of `in_turn`. What one cannot use goes to the others."""
    if strategy == "depth":
        at_once = int(min(_DEPTH_HOSTS, 1 + left / 1000))
        return {host.host: math.inf if place < at_once else 0 for place, host in enumerate(hosts)}
    budget = left + sum(taken.get(host.host, 0) for host in hosts)
    total = sum(weight(host, strategy) for host in hosts)
    return {host.host: budget * weight(host, strategy) / total for host in hosts}
