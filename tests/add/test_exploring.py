"""What `add` asks for, answered by made-up outcomes: a public site cannot be had on loopback."""

import pytest

from search.model import Lease, Link, Outcome, Reading, Result, Role, Verdict, Via
from searchbot.adding.exploring import explore

FRONT, FEED, INSIDE = "https://paper.example/", "https://paper.example/rss", "https://inside.example/a"


def explored(seed, answers, ip):
    explorer, asked = explore(seed), []
    try:
        wanted = next(explorer)
        for _ in range(10):
            asked.append(wanted)
            outcomes = []
            for url in wanted.urls:
                landed, reading = answers.get(url, (url, None))
                result = Result.PAGE if reading else Result.REFUSED
                outcomes.append(Outcome(Lease(0, 0, landed, "add"), result, 0, ip=ip, reading=reading))
            wanted = explorer.send(outcomes)
    except StopIteration as end:
        return end.value, asked
    pytest.fail("It never ends.")


@pytest.mark.parametrize(("ip", "is_local"), [("100.128.0.1", False), ("10.0.0.1", True)])
def test_only_a_local_site_may_lead_to_private_hosts(ip, is_local):
    answers = {
        FRONT: (FRONT, Reading(Verdict.HUB, links=[Link(FEED, via=Via.ADVERT, role=Role.FEED)])),
        FEED: (FEED, Reading(Verdict.HUB, role=Role.FEED, links=[Link(INSIDE, "Story", Via.FEED)])),
    }
    found, asked = explored(FRONT, answers, ip)
    assert [wanted.is_local for wanted in asked if INSIDE in wanted.urls] == [is_local]
    assert not found.other_sites


@pytest.mark.parametrize(
    ("landed", "verdict", "start"),
    [
        ("https://www.paper.example/", Verdict.HUB, "https://www.paper.example/"),
        ("https://new.example/en/", Verdict.HUB, "https://new.example/en/"),
        (FRONT + "edition/today", Verdict.HUB, FRONT),
        ("https://consent.example/ask", Verdict.OBSTACLE, FRONT),
    ],
)
def test_a_redirect_is_written_down_only_if_the_site_has_moved(landed, verdict, start):
    assert explored(FRONT, {FRONT: (landed, Reading(verdict))}, "100.128.0.1")[0].url == start
