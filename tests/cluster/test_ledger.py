"""Who gets a lease, and when it passes on."""

import pytest

from search.model import Lease
from searchbot.cluster.ledger import MAX_DROPS, Ledger
from searchbot.cluster.messages import Report


@pytest.fixture
def ledger(write_vertical):
    return Ledger(write_vertical(sources={name: {"start": f"https://{name}.example/"} for name in "ab"}))


def report(id, **fields):
    return Report(**{"id": id, "name": id, "sources": ["a", "b"], "capacity": 8, **fields})


def lend(ledger, tokens, source="a"):
    ledger.add([Lease(token, token, f"https://{source}.example/{token}", source) for token in tokens], 0)


def dealt(ledger, now):
    return {worker: [lease.token for lease in leases] for worker, leases in ledger.deal(now).items()}


def test_a_worker_gets_what_it_has_room_and_spiders_for(ledger):
    ledger.hear(report("small", capacity=2), 0)
    ledger.hear(report("other", sources=["b"]), 0)
    lend(ledger, range(4))
    lend(ledger, [9], "b")
    assert dealt(ledger, 0) == {"small": [0, 1], "other": [9]}
    assert ledger.free(0) == (7, {"b"})
    ledger.end(0)
    assert dealt(ledger, 0) == {"small": [2]}


def test_more_workers_do_not_put_more_of_a_server_in_flight(ledger):
    for name in ("one", "two", "three"):
        ledger.hear(report(name, limits={"a.example": 3}), 0)
    lend(ledger, [1, 2])
    assert ledger.room("a", "a.example") == 1


def test_a_lease_lasts_as_long_as_its_worker_vouches_for_it(ledger):
    ledger.hear(report("one"), 0)
    lend(ledger, [1])
    dealt(ledger, 0)
    ledger.hear(report("one", holds={1}), 3600)
    assert (ledger.silent(3600), ledger.recover(), dealt(ledger, 3600)) == ([], [], {})


@pytest.mark.parametrize(("has_passed_on", "recalled"), [(False, []), (True, [1])])
def test_a_worker_that_comes_back_keeps_what_has_not_passed_on(ledger, has_passed_on, recalled):
    ledger.hear(report("one"), 0)
    lend(ledger, [1])
    dealt(ledger, 0)
    ledger.dismiss(*ledger.silent(11))
    if has_passed_on:
        ledger.hear(report("two"), 11)
        assert dealt(ledger, 11) == {"two": [1]}
    assert ledger.hear(report("one", holds={1}), 12) == recalled
    assert dealt(ledger, 12) == {}
    assert ledger.end(1)
    assert not ledger.end(1)


def test_stalled_work_passes_to_an_idle_worker_and_never_back(ledger):
    ledger.hear(report("one"), 0)
    lend(ledger, [1])
    dealt(ledger, 0)
    ledger.hear(report("one", holds={1}, stalled={1}), 9)
    assert dealt(ledger, 9) == {}
    ledger.hear(report("two"), 9)
    assert dealt(ledger, 9) == {"two": [1]}
    ledger.hear(report("one"), 18)
    ledger.hear(report("two", holds={1}, stalled={1}), 18)
    assert dealt(ledger, 18) == {}


def test_a_job_that_goes_missing_is_dealt_again_but_not_for_ever(ledger):
    ledger.hear(report("one"), 0)
    lend(ledger, [1])
    for round in range(MAX_DROPS):
        assert ledger.recover() == []
        assert dealt(ledger, 6 * round) == {"one": [1]}
        ledger.hear(report("one"), 6 * round + 6)
    assert [lease.token for lease in ledger.recover()] == [1]
