"""How many shown results are stale under each revisit policy, at equal fetches. A simulation: nothing is fetched.

Site pages change at random, at rates spread log-uniformly from every 3 hours to every 6 months. Articles are
published throughout the run, edited twice on average in their first hours, and then never. Popularity is Zipf. The
product's policy runs with its defaults and knows only what a crawl knows: whether a visit found a change, and how
often searches showed the page. Each other policy is then scaled to the same number of fetches.
"""

import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from heapq import heapify, heappop, heappush
from typing import NamedTuple

import numpy as np

from search.frontier import revisit
from search.frontier.revisit import DAY, HOUR, POPULARITY_HALF_LIFE
from search.vertical import Revisit

RUN = 120 * DAY
PAGES = 400
LIMITS = Revisit()
# The share of pages that are articles, and the results shown in a day.
WORKLOADS = {
    "a third are articles": (1 / 3, 20),
    "site pages only": (0, 20),
    "articles only": (1, 20),
    "hardly searched": (1 / 3, 0.1),
}

Plan = Callable[[int, bool | None, float], float]  # (page, whether it changed or None at first, now) -> next visit


@dataclass(frozen=True)
class Page:
    news: bool
    published: float
    changes: list[float]
    demand: float  # Times shown per second, on average.
    shown: np.ndarray


class Score(NamedTuple):
    stale: float
    fetches: int


def make_pages(seed: int, news_share: float, shown_per_day: float) -> list[Page]:
    random = np.random.default_rng(seed)
    zipf = 1 / np.arange(1, PAGES + 1)
    pages = []
    for demand in (zipf / zipf.sum() * shown_per_day / DAY).tolist():
        news = random.random() < news_share
        published = random.uniform(0, RUN) if news else 0.0
        if news:
            changes = published + random.exponential(6 * HOUR, random.poisson(2))
        else:
            life = math.exp(random.uniform(math.log(3 * HOUR), math.log(180 * DAY)))
            changes = random.uniform(0, RUN, random.poisson(RUN / life))
        shown = np.sort(random.uniform(published, RUN, random.poisson(demand * (RUN - published))))
        pages.append(Page(news, published, sorted(changes.tolist()), demand, shown))
    return pages


def simulate(pages: list[Page], plan: Plan) -> Score:
    """A stored page is stale from the first change after a visit until the next visit."""
    visits: list[tuple[float, int, bool | None]] = [(page.published, number, None) for number, page in enumerate(pages)]
    heapify(visits)
    stale, fetches = 0.0, 0
    while visits:
        now, number, changed = heappop(visits)
        page, due = pages[number], plan(number, changed, now)
        position = bisect_right(page.changes, now)
        change = page.changes[position] if position < len(page.changes) else math.inf
        stale += page.demand * max(min(due, RUN) - change, 0)
        fetches += 1
        if due < RUN:
            heappush(visits, (due, number, change <= due))
    return Score(stale / sum(page.demand * (RUN - page.published) for page in pages), fetches)


def product(pages: list[Page]) -> Plan:
    histories: dict[int, revisit.ChangeHistory] = {}
    popularity = [0.0] * len(pages)
    changes, watched = [0.0, 0.0], [0.0, 0.0]  # Of the two sources: the site and the publisher.

    def plan(number: int, changed: bool | None, now: float) -> float:
        page = pages[number]
        if changed is None:
            histories[number] = revisit.first_visit(now, page.published if page.news else None)
        else:
            last = histories[number].visited
            histories[number] = revisit.observe(histories[number], changed, now)
            changes[page.news] += changed
            watched[page.news] += now - last
            popularity[number] *= 0.5 ** ((now - last) / POPULARITY_HALF_LIFE)
            popularity[number] += float(page.shown.searchsorted(now) - page.shown.searchsorted(last))
        rate = changes[page.news] / watched[page.news] if watched[page.news] else None
        return revisit.next_visit(histories[number], rate, popularity[number], LIMITS, now, news=page.news)

    return plan


def fixed(interval: float) -> Plan:
    return lambda number, changed, now: now + interval


def shorter_on_change(longest: float) -> Plan:
    """The common rule: the interval times 0.8 after a change, and times 1.4 otherwise, up to `longest`."""
    intervals: dict[int, float] = {}

    def plan(number: int, changed: bool | None, now: float) -> float:
        wanted = DAY if changed is None else intervals[number] * (0.8 if changed else 1.4)
        intervals[number] = min(max(wanted, LIMITS.min), longest)
        return now + intervals[number]

    return plan


def at_equal_fetches(pages: list[Page], policy: Callable[[float], Plan], fetches: int) -> Score:
    """Scales the policy's interval until it makes these fetches, or up to 1% more."""
    short, long = LIMITS.min, RUN
    for _ in range(30):
        interval = math.sqrt(short * long)
        score = simulate(pages, policy(interval))
        if fetches <= score.fetches <= 1.01 * fetches:
            return score
        short, long = (interval, long) if score.fetches > fetches else (short, interval)
    raise RuntimeError(f"no interval gives {fetches} fetches")


def main() -> None:
    print(f"{'pages':<22}{'seed':>5}{'fetches':>9}{'fixed':>8}{'shorter':>9}{'Searchbot':>11}{'ratio':>7}")
    for name, workload in WORKLOADS.items():
        ratios = []
        for seed in range(3):
            pages = make_pages(seed, *workload)
            ours = simulate(pages, product(pages))
            even, common = (at_equal_fetches(pages, policy, ours.fetches) for policy in (fixed, shorter_on_change))
            ratios.append(ours.stale / even.stale)
            shares = f"{even.stale:>8.3f}{common.stale:>9.3f}{ours.stale:>11.3f}"
            print(f"{name:<22}{seed:>5}{ours.fetches:>9}{shares}{ratios[-1]:>7.2f}")
        print(f"{name}: {np.mean(ratios):.2f} times the stale share of a fixed interval\n")


if __name__ == "__main__":
    main()
