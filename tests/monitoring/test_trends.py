"""Coverage over time, and the tags that group sources."""

import csv
import io
import random
import re
from datetime import UTC, date, datetime, timedelta
from xml.etree import ElementTree

import lxml.html
import pytest

import search
from search import alerts, trends
from search.document import Document
from tests.site import prose

FIRST = datetime(2025, 12, 20, tzinfo=UTC)


@pytest.fixture
def fill(write_vertical, store):
    """Sixty stories over ten weeks with a gap of three, some carried twice, and one with no date."""

    def fill(engine="whoosh"):
        rng, documents = random.Random(1), [(Document("https://daily.example/undated", "A ferry"), "daily")]
        for n in range(60):
            text = f"{rng.choice(['ferry', 'flood', 'ferry flood', 'budget'])} {prose(n)}"
            hours = rng.choice([*range(24 * 20), *range(24 * 41, 24 * 70)])
            for later, source in enumerate(rng.sample(["daily", "post", "wire"], rng.choice([1, 1, 2]))):
                published = (FIRST + timedelta(hours=hours + 9 * later)).timestamp()
                documents.append((Document(f"https://{source}.example/{n}", text, published=published), source))
        tags = {"daily": ["Regional", "print"], "post": ["regional"], "wire": []}
        sources = {name: {"start": f"https://{name}.example/", "tags": each} for name, each in tags.items()}
        store(write_vertical(engine=engine, kind="news", sources=sources), documents)

    return fill


@pytest.mark.parametrize("engine", ["whoosh", "tantivy"])
def test_each_figure_is_what_a_search_of_its_period_lists(fill, engine):
    pytest.importorskip(engine)
    fill(engine)
    with search.open("test") as news:
        assert news.search("*").stories < news.search("*").total
        for by in ("day", "week", "month"):
            periods = news.trends(["ferry", "flood tag:regional"], by=by).periods
            assert [each.start for each in periods[1:]] == [each.end for each in periods[:-1]]
            for each in periods[:: 5 if by == "day" else 1]:
                for query, stories in {"*": each.total, **each.stories}.items():
                    assert news.search(f"{query} after:{each.start} before:{each.end}", limit=0).stories == stories
                assert each.shares["ferry"] == pytest.approx(each.stories["ferry"] / (each.total or 1), abs=1e-6)
            assert by == "month" or 0 in [each.total for each in periods]
            assert by != "week" or {each.start.weekday() for each in periods} == {0}


def test_the_span_chooses_the_period_and_is_limited(fill, monkeypatch):
    fill()
    with search.open("test") as news:
        assert news.trends("ferry").by == "day"
        months = news.trends("ferry", after="2020-02-29", before="2026-02")
        assert (months.by, months.periods[0].start, months.periods[-1].end) == (
            "month",
            date(2020, 2, 1),
            date(2026, 2, 1),
        )
        assert news.trends("ferry", before="2001").periods == ()
        monkeypatch.setattr(trends, "MAX_PERIODS", 3)
        cut = news.trends("ferry", after="0001", before="9999")
        assert (len(cut.periods), cut.is_cut, months.is_cut) == (3, True, False)
        for queries, options in [
            (list("abcdef"), {}),
            ([" "], {}),
            ("a", {"by": "hour"}),
            ("a", {"after": "soon"}),
            ("a", {"after": "2026", "before": "2026"}),
        ]:
            with pytest.raises(search.InputError):
                news.trends(queries, **options)


def test_the_command_the_api_and_the_chart_agree(fill, serve, searchbot):
    fill()
    client, asked = serve(), {"q": ["ferry", "=1+1,<b>"], "by": "month"}
    periods = client.get("/api/trends", params=asked).json()["periods"]
    counts = [each["stories"]["ferry"] for each in periods]
    output = searchbot("trends", "test", *asked["q"], "--by", "month", "--csv").stdout
    header, *rows = csv.reader(io.StringIO(output.removeprefix("\ufeff")))
    assert header == ["month", "all stories", "ferry", "ferry (share)", "'=1+1,<b>", "'=1+1,<b> (share)"]
    assert [(row[0], int(row[2])) for row in rows] == [(each["start"], each["stories"]["ferry"]) for each in periods]

    page = lxml.html.fromstring(client.get("/trends", params=asked).text)
    links = page.xpath("//g[@class='series-1']/a/@href")
    assert [len(page.xpath("//b")), len(links)] == [0, 3]
    assert [client.get(link.replace("./", "/api/")).json()["stories"] for link in links] == counts
    assert "/trends?q=ferry" in client.get("/search?q=ferry").text
    statuses = [client.get(path).status_code for path in ("/trends", "/trends?q=after:soon", "/api/trends?q=")]
    assert statuses == [200, 400, 400]


def test_a_tag_narrows_the_page_the_counts_and_the_feed(fill, serve):
    fill()
    client = serve()
    counts = client.get("/api/search?q=ferry").json()["counts"]
    by_source = counts["source"]
    by_tag = {tag.lower(): count for tag, count in counts["tag"].items()}
    assert by_tag == {"regional": by_source["daily"] + by_source["post"], "print": by_source["daily"]}
    assert client.get("/api/search?q=ferry&tag=REGIONAL").json()["total"] == by_tag["regional"]
    assert "tag=print" in client.get("/search?q=ferry").text
    for path in ("/feed.atom?q=ferry&tag=print", "/feed.atom?q=ferry+tag:print"):
        links = ElementTree.fromstring(client.get(path).text).findall("{*}entry/{*}link")
        assert {link.get("href").split("/")[2] for link in links} == {"daily.example"}


def test_an_alert_reports_only_the_sources_with_its_tag(fill, store, capsys):
    fill()
    with search.open("test") as news:
        alerts.add(news.settings, news.db, "ferry tag:regional")
        new = [(Document(f"https://{name}.example/new", f"A ferry {prose(name)}"), name) for name in ("post", "wire")]
        store(news.settings, new)
        alerts.run(news.settings, news.db)
    assert re.findall(r"https://\S+", capsys.readouterr().out) == ["https://post.example/new"]
