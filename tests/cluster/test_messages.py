"""What goes through Redis, with the test in the place of the worker or of the coordinator."""

import contextlib
import itertools
import json
import pickle
import time

import pytest

import search
from search.document import Document
from search.errors import StoreError, VerticalError
from search.model import Fingerprint, Lease, Link, Outcome, Page, Reading, Result, Verdict
from searchbot.cluster import jobs
from searchbot.cluster.dispatcher import Dispatcher
from searchbot.cluster.membership import Membership
from searchbot.cluster.messages import TO_COORDINATOR, Done, Job, Plan, Recall, Report, decode
from searchbot.cluster.outcomes import OutcomeStream
from searchbot.cluster.rules import difference, rules_of
from searchbot.leases.run import CrawlRun
from tests.cluster.servers import until
from tests.site import prose

START = "https://a.example/"
LEASE = Lease(1, 2**52 - 1, START, "a", rule="7")
JUNK = [b"", b"\xff", b"[]", b'{"version": 2}', b'{"version": 1, "type": "job"}', b"[" * 10**5, pickle.dumps(LEASE)]


def outcome(lease, title="Harbour", fetched=None):
    reading = Reading(Verdict.DOCUMENT, document=Document(lease.url, prose(title), title))
    page = Page(lease.url, bytes(range(256)), (("X", "ä"),))
    return Outcome(lease, Result.PAGE, fetched or time.time(), 200, page=page, reading=reading)


@pytest.fixture
def vertical(write_vertical):
    return write_vertical(sources={"a": {"start": START}})


@pytest.fixture
def run(vertical):
    with contextlib.closing(CrawlRun(vertical, ["a"], None, live=False)) as run:
        run.begin()
        yield run


@pytest.fixture
def dispatcher(run, registry):
    return Dispatcher(run, registry, "run")


@pytest.fixture
def lease(dispatcher, registry):
    beats = itertools.count()

    def ask():
        registry.report(Report(id="w", name="w", beat=next(beats), run="run", sources=["a"], capacity=1))
        dispatcher.step()
        return jobs.JobQueue(registry, "w").take()

    return until(ask)[0].lease


def titles():
    with search.open("test") as opened:
        return [version.title for version in opened.history(START)]


def test_an_outcome_is_versioned_json_and_arrives_whole():
    sent = outcome(LEASE)
    sent.links, sent.fingerprint = [Link(START, rule=7), Link(START, rule="7")], Fingerprint("d", (-(2**63), 2**63 - 1))
    data = Done(outcome=sent).encode()
    assert json.loads(data)["version"] == 2
    assert decode(TO_COORDINATOR, data).outcome == sent


def test_a_malformed_job_is_dropped_alone(registry, capsys):
    first, second = Job(lease=LEASE), Recall(tokens=[1])
    jobs.send(registry, {"w": [first]}, [])
    registry.redis.lpush(registry.key("jobs", "w"), *JUNK)
    jobs.send(registry, {"w": [second]}, [])
    assert jobs.JobQueue(registry, "w").take() == [first, second]
    assert capsys.readouterr().err.count("A malformed job was dropped") == len(JUNK)


def test_a_malformed_outcome_is_dropped_alone(registry, dispatcher, lease, capsys):
    good = Done(outcome=outcome(lease)).encode()
    bad = [*JUNK, good[:-9], good.replace(b'"status":200', b'"status":%d' % 2**70), good.replace(b'"Harbour"', b"7")]
    registry.redis.xadd(registry.key("outcomes"), {"not": "ours"})
    OutcomeStream(registry).deliver("r", [*bad, good])
    dispatcher.step()
    assert capsys.readouterr().err.count("A malformed outcome was dropped") == len(bad) + 1
    assert titles() == ["Harbour"]


def test_an_outcome_that_comes_twice_or_late_changes_nothing(registry, dispatcher, lease):
    for receipt, title in enumerate(["Harbour", "Harbour", "Late"]):
        OutcomeStream(registry).deliver(str(receipt), [Done(outcome=outcome(lease, title)).encode()])
        dispatcher.step()
    assert titles() == ["Harbour"]


def test_an_outcome_is_kept_and_sent_again_until_it_is_committed(registry, run, dispatcher, lease, monkeypatch):
    def full(outcomes):
        raise StoreError("The disk is full.")

    stream, batch = OutcomeStream(registry), [Done(outcome=outcome(lease)).encode()]
    assert not stream.deliver("r", batch)
    registry.redis.flushall()
    assert not stream.deliver("r", batch)
    monkeypatch.setattr(run, "apply", full)
    with pytest.raises(StoreError):
        dispatcher.step()
    assert not stream.deliver("r", batch)
    assert len(stream.read(0.01)) == 1


def test_a_workers_wrong_clock_does_not_reach_the_store(registry, dispatcher, lease, why):
    stream, batch = OutcomeStream(registry), [Done(outcome=outcome(lease, fetched=4e9)).encode()]
    stream.deliver("r", batch)
    dispatcher.step()
    assert stream.deliver("r", batch)
    assert why(START).last_fetch.timestamp() <= time.time()


def test_a_worker_with_another_protocol_stops(registry, vertical):
    registry.claim(Plan(version=3, run="run", name="c", rules={}))
    with pytest.raises(VerticalError, match="protocol version 2, and the coordinator has version 3"):
        Membership(registry, vertical, {}, "", follow=True).check()


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"title": "T", "engine": "tantivy", "scrapy": {"CONCURRENT_REQUESTS": 2}}, ""),
        ({"exclude": "*.gif"}, "they differ in exclude (sources.a)"),
        ({"block": "b.example"}, "they differ in block"),
        ({"scrapy": {"DOWNLOAD_DELAY": 3}}, "they differ in delay (sources.a)"),
        ({"sources": {"b": {"start": START}}}, "the coordinator has no sources.b"),
        ({"sources": {}}, "this worker has no sources.a"),
    ],
)
def test_other_crawl_rules_are_named(vertical, write_vertical, keys, said):
    own = write_vertical("copy", **{"sources": {"a": {"start": START}}} | keys)
    assert difference(rules_of(own), rules_of(vertical)) == said
