import base64
import json

import pytest

from search.robots import MAX_BYTES, Rules
from tests.crawl.world import gaps, in_turn
from tests.site import Reply, article, redirect, status

FORBID = "User-agent: *\nDisallow: /private"
PAGES = ["/open", "/private"]


@pytest.fixture(scope="module")
def web(shared_world):
    web = shared_world
    web.site("plain", PAGES, "User-agent: *\nDisallow: /\n\nUser-agent: Searchbot\nDisallow: /private")
    web.site("missing", PAGES, Reply("User-agent: *\nDisallow: /", 404))
    web.site("forbidden", PAGES, status(403))
    web.site("broken", PAGES, status(503))
    web.site("busy", PAGES, status(429))
    web.site("silent", PAGES, Reply("", wait=40))
    web.site("recovers", PAGES, in_turn(status(500), Reply(FORBID)))
    web.site("huge", PAGES, "User-agent: *\n" + "# padding\n" * 50_000 + "Disallow: /private\n" + "#" * 2**21)
    web.site("ignored", PAGES, FORBID)
    web.sources["ignored"]["robots"] = "ignore"
    elsewhere = web.site("elsewhere", source=False)
    for hop in range(1, 5):
        elsewhere[f"/{hop}"] = redirect(f"/{hop + 1}")
    elsewhere["/5"] = Reply(FORBID)
    web.site("redirected", PAGES, redirect(elsewhere.url("/1")))
    web.site("looping", PAGES, redirect("/robots.txt"))
    web.site("slowed", ["/a", "/b", "/c"], "User-agent: *\nCrawl-delay: 0.6", per_host=4)
    web.site("absurd", ["/a"], "User-agent: *\nCrawl-delay: 1e9")
    mapped = web.site("mapped", robots="Sitemap: /map.txt")
    mapped["/map.txt"] = Reply(mapped.url("/unlinked"), type="text/plain")
    mapped["/unlinked"] = article("Unlinked")
    web.write()
    web.summary = web.run("crawl", "test").stderr
    return web


def test_the_group_that_names_us_holds_and_why_quotes_its_rule(web):
    assert web["plain"].paths == ["/", "/open"]
    why = web.why(web["plain"].url("/private"))
    assert why.state == "robots"
    assert "Disallow: /private" in why.reason


def test_a_disallowed_url_counts_as_neither_fetched_nor_failed(web):
    assert "test.plain: 2 fetched (2 added); 2 documents in all.\n" in web.summary


@pytest.mark.parametrize("name", ["missing", "forbidden", "looping", "ignored"])
def test_everything_is_allowed_without_rules(web, name):
    assert sorted(web[name].paths) == ["/", *PAGES]


@pytest.mark.parametrize("name", ["recovers", "huge", "redirected"])
def test_rules_hold_after_a_retry_500_kib_or_five_redirects(web, name):
    assert web[name].paths == ["/", "/open"]


@pytest.mark.parametrize(("name", "cause"), [("broken", "503"), ("busy", "429"), ("silent", "timed out")])
def test_an_unreachable_file_postpones_the_host_and_the_summary_says_why(web, name, cause):
    assert {seen.path for seen in web[name].seen} == {"/robots.txt"}
    assert len(web[name].seen) <= 4
    [line] = [line for line in web.summary.splitlines() if line.startswith(f"test.{name}:")]
    assert cause in line
    assert "robots.txt" in line
    assert web.summary.count(line.partition("not reached. ")[2]) == 1


def test_crawl_delay_holds_whatever_delay_and_per_host_say(web):
    assert len(web["slowed"].paths) == 4
    assert min(gaps(web["slowed"].seen)) > 0.4


def test_an_absurd_crawl_delay_pauses_the_host_and_not_the_crawl(web):
    assert web["absurd"].paths == ["/"]
    assert "Crawl-delay of 3600 s" in web.summary


def test_sitemap_lines_lead_to_pages(web):
    assert web.state("mapped", "/unlinked") == "indexed"


def test_why_quotes_the_rule_for_a_url_that_nothing_links_to(web):
    assert web.state("plain", "/private/unlinked") == "robots"
    assert web.state("ignored", "/private/unlinked") == "unknown"


def test_a_changed_file_takes_pages_out_and_lets_others_in_on_the_next_crawl(world):
    site = world.site("site", PAGES, "User-agent: *\nDisallow: /open")
    world.write()
    world.run("crawl", "test")
    site["/robots.txt"] = Reply(FORBID)
    site.seen.clear()
    world.run("crawl", "test")
    assert world.find("site") == [site.url("/"), site.url("/open")]
    assert site.paths == ["/", "/open"]


@pytest.mark.parametrize("agent", ["search", "bot", "searchbot-news", "mysearchbot", "Search/2.0"])
def test_a_robot_with_a_similar_name_is_another_robot(agent):
    assert not Rules(f"User-agent: {agent}\nDisallow: /".encode()).refusal("http://a.test/")


def test_a_rule_cut_by_the_size_limit_is_not_taken_for_a_shorter_one():
    head = b"User-agent: *\n".ljust(MAX_BYTES - len(b"\nDisallow: /"), b"#")
    assert not Rules(head + b"\nDisallow: /private\n").refusal("http://a.test/open")


def test_a_bom_and_a_version_after_our_name_change_nothing():
    rules = Rules(b"\xef\xbb\xbfUser-Agent: searchbot/0.1\r\nDisallow: /*.pdf$\r\n")
    assert "/*.pdf$" in rules.refusal("http://a.test/a.pdf")


@pytest.mark.parametrize(
    ("text", "refused", "allowed"),
    [
        (b"User-agent: searchbot/0.1 (+https://example.org/bot)\nDisallow: /a", "/a", "/b"),
        (b"User-agent: *\nDisallow: /\n\nUser-agent: SearchBot2\nDisallow: /a", "/a", "/b"),
        ("User-agent: *\nDisallow: /поиск".encode("cp1251"), "/%D0%BF%D0%BE%D0%B8%D1%81%D0%BA", "/news"),
        ("User-agent: *\nDisallow: /поиск".encode("cp1251"), "/%EF%EE%E8%F1%EA", "/"),
        ("User-agent: *\nDisallow: /über/".encode("latin-1"), "/%C3%BCber/uns", "/ber/uns"),
        (b"User-agent: *\nDisallow: /%C4%E0/", "/%c4%e0/x", "/%CD%E5/x"),
        (b"User-agent: *\nAllow: /*?\nDisallow: /shop", "/shop?p=2", "/news?p=2"),
        (b"User-agent: searchbot\nCrawl-delay: 1\nUser-agent: other\nDisallow: /a", "/a", "/b"),
        (b"User-agent: searchbot\nHost: a.test\nUser-agent: other\nDisallow: /a", "/a", "/b"),
    ],
)
def test_files_as_webmasters_write_them(text, refused, allowed):
    assert Rules(text).refusal(f"http://a.test{refused}")
    assert not Rules(text).refusal(f"http://a.test{allowed}")


def test_the_standard_cases_pass_but_three_that_contradict_the_rfc(shared_data):
    cases = json.loads((shared_data / "robots" / "cases.json").read_text(encoding="utf-8"))
    failed = [
        case["url"]
        for case in cases
        if not case["google_specific"]
        and case["allowed"] == bool(Rules(base64.b64decode(case["robots_b64"]), case["agent"]).refusal(case["url"]))
    ]
    assert len(failed) == 3
    assert all("/foo/bar/" in url for url in failed)
