import math
from datetime import datetime

import pytest

from search import vertical as verticals
from search.errors import VerticalError

CLEAN = 'title = "Zürich"\nexclude = ["*.gif"]\n\n[sources.daily]\nkind = "news"\nstart = ["https://daily.example/"]\n'


@pytest.fixture
def load(home):
    def load(content):
        (home / "verticals" / "news.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        return verticals.load("news")

    return load


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace('["https://daily.example/"]', '"daily.example"').replace('["*.gif"]', '"*.gif"'),
        CLEAN.replace('"news"', '" News"').replace('"https://daily.example/"', '" HTTPS://Daily.Example ", ""'),
    ],
)
def test_a_file_as_people_save_and_type_it_loads_the_same(load, variant):
    assert load(variant) == load(CLEAN)


def test_the_top_is_the_default_for_each_source_and_then_its_kind(load):
    sources = load(
        'delay = 2\nmax_depth = 9\nexclude = "*.gif"\nrevisit = { max = "1w" }\n'
        '[sources.a]\nstart = "a.example"\nkind = "news"\nexclude = "*.mpg"\nrevisit = { min = "1h 30m" }\n'
        '[sources.b]\nstart = "b.example"\ndelay = 0\n'
    ).sources
    a, b = sources["a"], sources["b"]
    assert (a.delay, a.max_depth, a.max_pages, a.backfill, a.exclude) == (2, 9, 500, 7 * 86400, ("*.gif", "*.mpg"))
    assert (a.revisit.min, a.revisit.max) == (5400, 7 * 86400)
    assert (b.delay, b.max_pages, b.backfill) == (0, None, math.inf)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "inlcude = []", 'sources.daily has no key "inlcude". Did you mean "include"?'),
        (CLEAN + "select = { bdoy = 'p' }", 'sources.daily.select has no key "bdoy". Did you mean "body"?'),
        (CLEAN.replace("sources.", "source."), 'Did you mean "sources"?'),
        (CLEAN + 'engine = "whoosh"', "belongs at the top of the file"),
        ('start = "a.example"', "belongs in a source"),
        (CLEAN + 'delay = "slow"', "sources.daily.delay should be a number"),
        (CLEAN + "max_pages = 0", "sources.daily.max_pages should be greater than or equal to 1"),
        (CLEAN + "time_limit = 30", "Write it with a unit"),
        (CLEAN + 'hours = "night"', '"22:00-06:00"'),
        (CLEAN + 'include = "re:("', "not a valid regular expression"),
        (CLEAN + 'feeds = "ftp://a.example/"', "only http and https"),
        (CLEAN + 'feeds = "https://a.example/, https://b.example/"', "several URLs in one string"),
        (CLEAN + 'select = { body = "div[" }', "not a CSS selector"),
        (CLEAN + 'select = { title = "h1::text", body = "div:foo" }', 'select.body: "div:foo" is not a CSS'),
        (CLEAN + 'auth = { user = "me", password = "hunter2" }', "secrets come from the environment"),
        (CLEAN + "delay = = 1", "line 7"),
        (CLEAN + "delay =\u00a01\n", "no-break"),
        (CLEAN + "delay = 1,5", "decimal point"),
        (CLEAN + "delay: 1", "not a colon"),
        (CLEAN + 'kind = "site"\n', "only once"),
        (CLEAN + 'include = "re:/\\d+"', "single quotes"),
        (CLEAN + "include = “*”", "straight quotes"),
        (f"```toml\n{CLEAN}```", "fence"),
        ("[sources.a]\nkind = 'news'", "somewhere to begin"),
        ("[[sources]]\nstart = 'a.example'", "[sources.example]"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_error_is_one_line_that_names_the_file_the_key_and_the_fix(load, content, message):
    with pytest.raises(VerticalError) as raised:
        load(content)
    text = str(raised.value)
    assert message in text
    assert "news.toml: " in text
    assert "\n" not in text
    assert "hunter2" not in text


def test_a_missing_vertical_suggests_the_nearest(load, searchbot):
    load(CLEAN)
    assert searchbot("status", "nwes", code=2).stderr.endswith('there is no such vertical. Did you mean "news"?\n')


@pytest.mark.parametrize(("hour", "wait"), [(23, 0), (3, 0), (6, 16), (21, 1)])
def test_hours_may_cross_midnight(load, hour, wait):
    hours = load('hours = "22:00-06:00"').hours
    assert hours.wait(datetime(2026, 1, 15, hour).timestamp()) == wait * 3600
