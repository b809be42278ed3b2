import fnmatch
import tomllib
from pathlib import Path

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from search import urls
from search.model import Role
from search.patterns import Pattern
from search.scope import Scope
from search.vertical import parse

paths = st.text("ab/.", max_size=8)


def scope(**keys):
    return Scope(parse(tomlkit.dumps(keys), Path("test.toml")))


SCOPE = scope(
    exclude=["*.gif"],
    block=["spam.example", "*/private/*"],
    sources={
        "web": {"start": "seed.example", "include": "*"},
        "docs": {"start": "https://www.docs.example/manual/index.html", "exclude": r"re:/v\d+/"},
        "daily": {"start": "daily.example/world/", "kind": "news"},
        "corp": {"start": "http://10.1.2.3/", "include": ["*.corp.example/*", "http://10.1.2.3/*"]},
    },
)


@pytest.mark.parametrize(
    ("url", "answer"),
    [
        ("http://docs.example/manual/a", "docs"),
        ("https://www.docs.example/blog/", "web"),
        ("https://www.docs.example:8443/manual/a", "web"),
        ("https://docs.example/manual/v2/a", "out_of_scope"),
        ("https://daily.example/sport/a", "daily"),
        ("https://daily.example/a.gif", "out_of_scope"),
        ("https://wiki.corp.example/", "corp"),
        ("https://other.example/wiki.corp.example/", "web"),
        ("http://a.spam.example:81/", "blocked"),
        ("http://nospam.example/", "web"),
        ("https://daily.example/private/a", "blocked"),
        ("http://10.1.2.3/a", "corp"),
        ("http://10.1.2.4/", "out_of_scope"),
        ("http://[::1]/", "out_of_scope"),
        ("https://daily.example/" + "a" * 8000, "rejected"),
    ],
    ids=lambda value: value[:50],
)
def test_each_url_has_one_source_or_one_refusal(url, answer):
    decision = SCOPE.decide(url)
    assert (decision.source or decision.state) == answer
    assert bool(decision.reason) != bool(decision.source)


def test_a_feed_may_lie_outside_but_what_it_lists_may_not():
    narrow = scope(sources={"daily": {"start": "daily.example"}})
    assert narrow.decide("https://feeds.example/daily", "daily", Role.FEED).source == "daily"
    assert narrow.decide("https://feeds.example/story", "daily", listed=True).source is None


def test_the_open_web_names_no_host():
    assert SCOPE.names_host("https://wiki.corp.example/")
    assert not SCOPE.names_host("https://other.example/")
    assert not scope(sources={"de": {"start": "a.de", "include": "https://*.de/*"}}).names_host("https://b.de/")


@given(st.text("ab/.*", max_size=6), paths)
def test_a_pattern_matches_as_a_shell_pattern_does(pattern, path):
    url = f"https://a.example/{path}"
    assert Pattern(f"https://a.example/{pattern}").matches(url) == fnmatch.fnmatchcase(path, pattern)


@given(st.sampled_from(["http://", "https://www."]), st.lists(st.sampled_from(["..", "%2e%2e", "manual", "x"])))
def test_no_spelling_of_a_path_gets_out_of_the_start_folder(start, steps):
    url = urls.normalise(f"{start}docs.example/manual/{'/'.join(steps)}/")
    is_inside = urls.path_and_query(url).startswith("/manual/")
    assert (SCOPE.decide(url).source == "docs") == is_inside


@given(paths)
def test_exclude_beats_include(path):
    assert SCOPE.decide(f"https://daily.example/{path}.gif").source is None


def test_following_the_advice_for_an_outside_url_keeps_the_default_scope(write_vertical):
    inside, outside = "https://a.example/docs/page", "https://b.example/blog/post"
    source = {"start": "https://a.example/docs/"}
    reason = Scope(write_vertical(sources={"a": source})).decide(outside).reason
    line = tomllib.loads(reason[reason.index("include =") : reason.index(" in [sources.a]")])
    scope = Scope(write_vertical(sources={"a": source | line}))
    assert (scope.decide(inside).source, scope.decide(outside).source) == ("a", "a")
