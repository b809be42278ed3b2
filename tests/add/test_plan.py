"""From findings to the file, with no fetch."""

import pytest

from search import urls
from search import vertical as verticals
from search.document import Document
from search.model import Link, Via
from search.scope import Scope
from searchbot.adding import editing
from searchbot.adding.findings import Findings
from searchbot.adding.naming import source_name
from searchbot.adding.plan import SourcePlan

PAPER = "https://www.paper.example/"


def publisher(url, entries, feed=PAPER + "rss", **fields):
    links = [Link(entry, f"Headline {number}", Via.FEED) for number, entry in enumerate(entries)]
    return Findings(url, feeds={feed: links}, **{"other_sites": set(map(urls.site, entries)), **fields})


@pytest.fixture
def path(home):
    return home / "verticals" / "test.toml"


@pytest.fixture
def add(path):
    def add(*findings, **options):
        plan = SourcePlan(verticals.load("test") if path.exists() else verticals.parse("", path), **options)
        for found in findings:
            plan.add(found)
        editing.save(path, plan.placements)
        return verticals.load("test")

    return add


def admitted(vertical, *addresses):
    return [Scope(vertical).decide(url).source is not None for url in addresses]


def test_entries_within_the_default_scope_need_no_include(add):
    source = add(publisher(PAPER, ["http://paper.example/a"])).sources["paper"]
    assert (source.kind, source.feeds, source.include) == ("news", (PAPER + "rss",), ())


def test_the_include_for_entries_elsewhere_keeps_the_default_scope(add):
    entries = [*(f"https://cdn.example/{number}" for number in range(5)), "https://video.example/paper/1"]
    vertical = add(publisher(PAPER, entries))
    assert all(admitted(vertical, *entries, "https://cdn.example/x/y", PAPER + "a", "http://paper.example/b"))
    assert not any(admitted(vertical, "https://video.example/other/1"))


def test_the_sample_titles_of_a_publisher_with_no_feed_lose_the_sites_name(path):
    samples = [
        Document(f"{PAPER}{day}", "", f"Storm on day {day} | Paper", published=day, headings=[f"Storm on day {day}"])
        for day in (1, 2)
    ]
    placement = SourcePlan(verticals.parse("", path)).add(Findings(PAPER, samples=samples))
    assert placement.titles == ["Storm on day 1", "Storm on day 2"]


def test_a_feed_that_points_all_over_the_web_opens_no_site(add):
    entries = [PAPER + "a", *(f"https://site{number}.example/a" for number in range(8))]
    assert add(publisher(PAPER, entries)).sources["paper"].include == ()


def test_a_host_that_the_address_guard_refuses_is_not_written(add):
    found = publisher(PAPER, [PAPER + "a", "https://inside.example/a"], other_sites=set())
    assert add(found).sources["paper"].include == ()


def test_a_manual_that_advertises_its_projects_blog_is_a_site_without_that_feed(add):
    url = "https://tool.example/docs/3/"
    source = add(publisher(url, ["https://tool.example/blog/a"], page=Document(url, "", "Tool"))).sources["tool"]
    assert (source.kind, source.feeds, source.include) == ("site", (), ())


def test_a_section_and_a_feed_join_their_publishers_source(add):
    add(publisher(PAPER, [PAPER + "a"]))
    feed = publisher("https://feeds.example/sport", [PAPER + "b"], "https://feeds.example/sport", is_page=False)
    [source] = add(Findings(PAPER + "sport/"), feed).sources.values()
    assert (source.start, source.feeds) == ((PAPER, PAPER + "sport/"), (PAPER + "rss", feed.url))


def test_a_manual_on_a_news_host_is_a_source_of_its_own_and_comes_first(add, path):
    path.write_text('# Daily.\n[sources.paper]\nkind = "news"\nstart = "paper.example"\n', encoding="utf-8")
    vertical = add(Findings(PAPER + "style/"), kind="site")
    owners = [vertical.sources[Scope(vertical).decide(PAPER + page).source] for page in ("style/a", "a")]
    assert [owner.kind for owner in owners] == ["site", "news"]
    assert "# Daily.\n[sources.paper]" in path.read_text(encoding="utf-8")


@pytest.mark.parametrize(("is_local", "include"), [(False, ()), (True, ("news.corp.example/*",))])
def test_a_feed_alone_needs_an_include_only_to_name_a_private_host(add, is_local, include):
    feed = "https://feeds.corp.example/rss"
    found = publisher(feed, ["https://news.corp.example/a"], feed, is_page=False, is_local=is_local)
    assert add(found).sources["news-corp"].include == include


def test_publishers_that_share_a_feed_service_stay_apart(add):
    feeds = {f"https://feeds.service.example/{name}": f"https://{name}.example/a" for name in ("one", "two")}
    vertical = add(*(publisher(feed, [entry], feed, is_page=False) for feed, entry in feeds.items()))
    assert list(vertical.sources) == ["one", "two"]


def test_an_option_changes_a_source_that_is_already_there(add):
    add(Findings(PAPER))
    [source] = add(Findings("http://paper.example/"), kind="news", delay=0).sources.values()
    assert (source.kind, source.delay, source.start) == ("news", 0, (PAPER,))


def test_comments_the_byte_order_mark_and_line_endings_are_kept(add, path):
    before = (
        '# Zeitungen für uns\r\n[sources.paper]\r\nstart = [\r\n  "paper.example",  # the front\r\n]\r\n'
        "\r\n# Slowly.\r\n[scrapy]\r\nCONCURRENT_REQUESTS = 2"
    ).encode("utf-8-sig")
    path.write_bytes(before)
    vertical = add(Findings(PAPER + "sport/"), Findings("https://other.example/"))
    after = path.read_bytes()
    assert [len(source.start) for source in vertical.sources.values()] == [2, 1]
    assert after.replace(f'  "{PAPER}sport/",\r\n'.encode(), b"").startswith(before)
    assert after.count(b"\n") == after.count(b"\r\n")


@pytest.mark.parametrize(
    "text",
    [
        '[sources.paper]\nstart = "paper.example"  # mine\n[sources.paper.select]\nbody = "p"',
        '[sources]\npaper = { start = "paper.example" }  # mine',
        'sources = { paper = { start = ["paper.example"] } }  # mine',
        'sources.paper.start = "paper.example"  # mine',
        '[sources.paper]\nstart = "paper.example"  # mine\n[scrapy]\n[sources.last]\nstart = "last.example"',
    ],
)
def test_any_way_of_writing_sources_can_be_extended(add, path, text):
    path.write_text(text, encoding="utf-8")
    sources = add(publisher(PAPER + "sport/", [PAPER + "a"]), Findings("https://other.example/")).sources
    assert (len(sources["paper"].start), len(sources["paper"].feeds), len(sources["other"].start)) == (2, 1, 1)
    assert "# mine" in path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://www.daily.co.uk/", "daily"),
        ("https://docs.tool.example/3/", "docs-tool"),
        ("https://taken.example/sport/", "taken-sport"),
        ("https://taken.example/", "taken-2"),
        ("http://127.0.0.1:8000/", "local"),
    ],
)
def test_a_source_is_named_for_its_host(url, name):
    assert source_name(url, {"taken"}) == name
