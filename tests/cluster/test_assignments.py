"""Who gets a lease, and when it passes on."""

import pytest

from search.model import Lease
from searchbot.cluster.assignments import MAX_DROPS, Assignments
from searchbot.cluster.messages import Report


@pytest.fixture
def assignments(write_vertical):
    return Assignments(write_vertical(sources={name: {"start": f"https://{name}.example/"} for name in "ab"}))


def report(id, **fields):
    return Report(**{"id": id, "name": id, "sources": ["a", "b"], "capacity": 8, **fields})


def add(assignments, tokens, source="a"):
    assignments.add([Lease(token, token, f"https://{source}.example/{token}", source) for token in tokens], 0)


def assigned(assignments, now):
    return {worker: [lease.token for lease in leases] for worker, leases in assignments.assign(now).items()}


def test_a_worker_gets_what_it_has_room_and_spiders_for(assignments):
    assignments.record(report("small", capacity=2), 0)
    assignments.record(report("other", sources=["b"]), 0)
    add(assignments, range(4))
    add(assignments, [9], "b")
    assert assigned(assignments, 0) == {"small": [0, 1], "other": [9]}
    assert assignments.free(0) == (7, {"b"})
    assignments.end(0)
    assert assigned(assignments, 0) == {"small": [2]}


def test_more_workers_do_not_put_more_of_a_server_in_flight(assignments):
    for name in ("one", "two", "three"):
        assignments.record(report(name, limits={"a.example": 3}), 0)
    add(assignments, [1, 2])
    assert assignments.room("a", "a.example") == 1


def test_a_lease_lasts_as_long_as_its_worker_reports_it(assignments):
    assignments.record(report("one"), 0)
    add(assignments, [1])
    assigned(assignments, 0)
    assignments.record(report("one", holds={1}), 3600)
    assert (assignments.silent(3600), assignments.recover(), assigned(assignments, 3600)) == ([], [], {})


@pytest.mark.parametrize(("has_passed_on", "recalled"), [(False, []), (True, [1])])
def test_a_worker_that_comes_back_keeps_what_has_not_passed_on(assignments, has_passed_on, recalled):
    assignments.record(report("one"), 0)
    add(assignments, [1])
    assigned(assignments, 0)
    assignments.remove(*assignments.silent(11))
    if has_passed_on:
        assignments.record(report("two"), 11)
        assert assigned(assignments, 11) == {"two": [1]}
    assert assignments.record(report("one", holds={1}), 12) == recalled
    assert assigned(assignments, 12) == {}
    assert assignments.end(1)
    assert not assignments.end(1)


def test_stalled_work_passes_to_an_idle_worker_and_never_back(assignments):
    assignments.record(report("one"), 0)
    add(assignments, [1])
    assigned(assignments, 0)
    assignments.record(report("one", holds={1}, stalled={1}), 9)
    assert assigned(assignments, 9) == {}
    assignments.record(report("two"), 9)
    assert assigned(assignments, 9) == {"two": [1]}
    assignments.record(report("one"), 18)
    assignments.record(report("two", holds={1}, stalled={1}), 18)
    assert assigned(assignments, 18) == {}


def test_a_job_that_goes_missing_is_assigned_again_but_not_for_ever(assignments):
    assignments.record(report("one"), 0)
    add(assignments, [1])
    for round in range(MAX_DROPS):
        assert assignments.recover() == []
        assert assigned(assignments, 6 * round) == {"one": [1]}
        assignments.record(report("one"), 6 * round + 6)
    assert [lease.token for lease in assignments.recover()] == [1]
