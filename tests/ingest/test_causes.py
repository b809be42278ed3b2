"""A reason keeps its cause wherever it travels, and can be put into another language."""

import copy
import pickle

import pytest
from pydantic import TypeAdapter

from search import causes
from search.causes import Cause
from search.model import Lease, Outcome, Result

BIG = Cause("big", "It has %(size)s bytes: %(more)s")
REASON = causes.joined(BIG(size=1200, more=causes.HTTP_STATUS(status=503)), "", '100% ["plain"]')


def through_the_cluster(reason):
    outcomes = TypeAdapter(Outcome)
    sent = outcomes.dump_json(Outcome(Lease(1, 1, "http://a.example/", "a"), Result.FAILED, 0.0, reason=reason))
    return outcomes.validate_json(sent, strict=True).reason


@pytest.mark.parametrize(
    "carry",
    [
        copy.deepcopy,
        lambda r: pickle.loads(pickle.dumps(r)),
        lambda r: causes.load(causes.dump(r)),
        through_the_cluster,
    ],
)
def test_a_reason_keeps_its_cause_and_can_be_translated(carry):
    german = {BIG.template: "Sie hat %(size)s Bytes: %(more)s", causes.HTTP_STATUS.template: "Status %(status)s."}
    arrived = carry(REASON)
    assert arrived == 'It has 1,200 bytes: The server answers HTTP 503. 100% ["plain"]'
    assert causes.cause_of(arrived) == BIG
    assert causes.translated(arrived, lambda id_: german.get(id_, id_)).startswith("Sie hat 1,200 Bytes: Status 503.")
    assert carry('["an old sentence') == '["an old sentence'
