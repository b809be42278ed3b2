from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import freshness
from search.frontier.revisit import DAY, HOUR, ChangeHistory, first_visit, next_visit, observe
from search.vertical import Revisit

START = 1_800_000_000.0


def waits(changes, *, news=False, published=None, source_rate=None, popularity=0):
    """The intervals of a page that is visited when it is due, and found changed or not as given."""
    history, times = first_visit(START, published), [START]
    for changed in changes:
        times.append(next_visit(history, source_rate, popularity, Revisit(), times[-1], news=news))
        history = observe(history, changed, times[-1])
    return [later - earlier for earlier, later in pairwise(times)]


@pytest.mark.parametrize("source_rate", [None, 0, 1 / 30 / DAY])
def test_a_new_page_is_revisited_in_about_a_day(source_rate):
    assert waits([False], source_rate=source_rate) == [pytest.approx(DAY)]


def test_a_page_starts_from_its_sources_rate():
    assert waits([False], source_rate=1 / HOUR) == [pytest.approx(DAY / 2)]
    assert waits([False] * 12, source_rate=0)[-1] == 30 * DAY
    assert waits([False] * 12, source_rate=1 / DAY)[-1] < 3 * DAY


def test_a_fresh_article_is_revisited_within_hours_and_then_ever_more_rarely():
    intervals = waits([True, True] + [False] * 15, news=True, published=START)
    assert intervals[0] == pytest.approx(3 * HOUR)
    assert intervals[2:] == sorted(intervals[2:])
    assert intervals[-1] == 30 * DAY


def test_an_old_article_is_left_alone():
    assert waits([False], news=True, published=START - 90 * DAY) == [30 * DAY]


@pytest.mark.parametrize("news", [False, True])
def test_a_page_that_always_changes_is_visited_often_but_not_chased(news):
    assert 5 * HOUR < waits([True] * 100, news=news)[-1] < 7 * HOUR


def test_a_page_that_wakes_up_is_visited_often_again():
    intervals = waits([False] * 20 + [True] * 12, source_rate=0)
    assert intervals[19] == 30 * DAY
    assert intervals[-1] < 3 * DAY


def test_a_page_that_searchers_see_is_revisited_sooner():
    assert waits([False], popularity=15) == [pytest.approx(DAY / 4)]


@given(st.lists(st.floats(0, 5 * DAY), max_size=20))
def test_extra_visits_that_find_nothing_leave_the_estimate_as_it_was(extra):
    plain = busy = observe(first_visit(START - DAY, None), True, START)
    for offset in sorted(extra):
        busy = observe(busy, False, START + offset)
    end = START + 5 * DAY
    assert observe(busy, False, end) == pytest.approx(observe(plain, False, end))


def test_a_change_seen_moments_after_the_first_fetch_causes_no_flurry():
    history = observe(first_visit(START, None), True, START + 5)
    assert next_visit(history, 1 / 5, 0, Revisit(), START + 5, news=False) > START + 5 * HOUR


@given(
    st.lists(st.tuples(st.booleans(), st.floats(-DAY, 400 * DAY)), max_size=10),
    st.none() | st.floats(-1e11, 1e11),
    st.none() | st.floats(0, 1e3),
    st.floats(0, 1e9),
    st.booleans(),
)
def test_the_next_visit_is_within_the_limits_even_if_the_clock_jumps(visits, published, rate, popularity, news):
    now, history = START, first_visit(START, published)
    for changed, step in visits:
        now += step
        history = ChangeHistory(*list(observe(history, changed, now)))
    due = next_visit(history, rate, popularity, Revisit(min="1h", max="2d"), now, news=news)
    assert now + HOUR <= due <= now + 2 * DAY


def test_searchers_see_far_fewer_stale_pages_than_at_a_fixed_interval():
    pages = freshness.make_pages(7, *freshness.WORKLOADS["a third are articles"])[:100]
    ours = freshness.simulate(pages, freshness.product(pages))
    assert ours.stale <= 0.7 * freshness.at_equal_fetches(pages, freshness.fixed, ours.fetches).stale
