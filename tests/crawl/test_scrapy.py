"""What a Scrapy user expects: the commands, -s, -a and -O, and spiders and pipelines of their own."""

import json

import pytest

from tests.crawl.world import gaps
from tests.site import Reply, article, status

OWN = "tests.crawl.own_code"


@pytest.fixture(scope="module")
def web(shared_world):
    web = shared_world
    daily = web.site(
        "daily", ["/story/1", "/story/gone", "/section/a", "/section/old", "/about", "/list", "/long", "/bug"]
    )
    daily["/story/1"] = article("First", links=["/story/unfollowed"])
    daily["/story/gone"] = status(404)
    daily["/section/a"] = article("Section", links=["/story/2"])
    daily["/story/2"], daily["/hidden"], daily["/rest"] = article("Second"), article("Hidden"), Reply("part two")
    plain = web.site("plain", ["/edit", "/advert", "/crash", "/swallow", "/noindex", "/missing"], exclude="*.gif")
    plain["/"] = plain.pages["/"].replace("</ul>", '<a href="/logo.gif">logo</a></ul>')
    plain["/advert"] = article("An advert", links=["/behind"])
    plain["/behind"] = article("Behind")
    plain["/noindex"] = article("Shy", head='<meta name="robots" content="noindex">')
    del plain["/missing"]
    settings = {
        "SPIDER_MODULES": [OWN],
        "ITEM_PIPELINES": {f"{OWN}.EditingPipeline": 300},
        "SPIDER_MIDDLEWARES": {f"{OWN}.SwallowingMiddleware": 500},
        "USER_AGENT": "from the file",
    }
    web.write(scrapy=settings)
    # The first run fetches only the front page, so every rule is one that the URL table has kept.
    web.scrapy("crawl", "test.daily", "-a", "max_pages=1")
    assert daily.paths == ["/"]
    web.log = web.scrapy("crawl", "test", "-O", "items.jsonl", "-a", "edition=late", "-s", "USER_AGENT=typed").stderr
    web.items = [json.loads(line) for line in (web.home / "items.jsonl").read_text(encoding="utf-8").splitlines()]
    return web


def item(web, name, path):
    [found] = [item for item in web.items if item.get("url") == web[name].url(path)]
    return found


def test_scrapy_lists_the_vertical_and_its_sources_even_beside_a_broken_file(web):
    (web.home / "verticals" / "broken.toml").write_text("dealy = 1", encoding="utf-8")
    listed = web.scrapy("list")
    assert listed.stdout.split() == ["test", "test.daily", "test.plain"]
    assert 'Did you mean "delay"?' in listed.stderr


def test_the_verticals_settings_hold_and_the_command_line_wins(web):
    assert web["daily"].seen[0].headers["User-Agent"] == "from the file"
    assert web["plain"].seen[0].headers["User-Agent"] == "typed"


def test_the_log_has_no_warning_from_searchbots_own_setup(web):
    assert [line for line in web.log.splitlines() if "WARNING" in line and "middleware" in line] == []


def test_the_export_holds_readable_documents_only(web):
    exported = {item["url"] for item in web.items if item.get("source") == "plain"}
    assert exported == {web["plain"].url(path) for path in ("/", "/edit", "/behind")}
    assert item(web, "plain", "/behind")["title"] == "Behind"
    assert item(web, "plain", "/behind")["text"].startswith("Behind")


def test_callbacks_cb_kwargs_and_arguments_hold_after_a_resume(web):
    document = web.document(web["daily"].url("/story/1"))
    assert (document.title, document.published.isoformat()) == ("First (news, late)", "2026-01-02T02:04:05+00:00")
    assert item(web, "daily", "/story/2")["desk"] == "news"


def test_rules_choose_the_links(web):
    assert not {"/about", "/section/old", "/story/unfollowed"} & set(web["daily"].paths)
    assert "No Rule" in web.why(web["daily"].url("/about")).reason
    assert f"Missed {web['daily'].url('/story/gone')}" in web.log


def test_a_callbacks_request_keeps_its_callback_and_cb_kwargs(web):
    assert web.document(web["daily"].url("/hidden")).title == "Hidden (sport, late)"


def test_a_request_that_skips_the_filter_is_part_of_its_page(web):
    assert web.find('"part one and part two"') == [web["daily"].url("/long")]


def test_other_items_are_exported_as_they_are(web):
    assert sorted(item["row"] for item in web.items if "row" in item) == [1, 2]


def test_a_pipeline_edits_a_document_or_drops_it_and_its_links_still_count(web):
    assert web.find("zeppelin") == [web["plain"].url("/edit")]
    why = web.why(web["plain"].url("/advert"))
    assert (why.state, why.reason) == ("rejected", "An item pipeline dropped it: it is an advert.")
    assert web.state("plain", "/behind") == "indexed"


@pytest.mark.parametrize(
    ("name", "path", "reason"),
    [("daily", "/bug", "KeyError"), ("plain", "/crash", "RuntimeError"), ("plain", "/swallow", "dropped it")],
)
def test_a_url_gets_its_outcome_whatever_the_users_code_does(web, name, path, reason):
    assert reason in web.why(web[name].url(path)).reason


def test_scrapy_parse_shows_the_document_and_the_links_that_the_patterns_admit(web):
    shown = web.scrapy("parse", web["plain"].url("/"), "--nocolour", "--spider", "test").stdout
    assert "'title': 'plain home'" in shown
    assert f"<GET {web['plain'].url('/edit')}>" in shown
    assert "logo.gif" not in shown


def test_scrapy_shell_fetches_with_the_sources_spider(web):
    shown = web.scrapy("shell", web["daily"].url("/story/2"), "-c", "spider.name, response.css('h1::text').get()")
    assert shown.stdout.strip() == "('test.daily', 'Second')"


def test_scrapy_crawl_has_the_exit_codes_and_one_line_errors(world):
    world.site("site")["/"] = status(403)
    world.write()
    assert "No source could be reached" in world.scrapy("crawl", "test", code=1).stderr
    typo = world.scrapy("crawl", "test.sight", "--nolog", code=2).stderr
    assert typo.endswith('there is no source "sight". Did you mean "site"?\n')
    assert typo.count("\n") == 1


def test_scrapys_own_delay_and_page_count_settings_work(world):
    site = world.site("site", [f"/{number}" for number in range(30)])
    world.write()
    world.scrapy("crawl", "test", "-s", "DOWNLOAD_DELAY=0.5", "-s", "CLOSESPIDER_PAGECOUNT=4")
    assert 2 <= len(site.paths) < 8
    assert min(gaps(site.seen)) > 0.3
    assert site.url("/") in world.find("site")


def test_genspider_makes_a_source_spider_or_a_plain_one_and_both_run(world):
    site = world.site("site", ["/a"])
    world.write()
    (world.home / "mine").mkdir()
    (world.home / "mine" / "__init__.py").touch()
    mine = ["-s", "NEWSPIDER_MODULE=mine", "-s", "SPIDER_MODULES=mine"]
    world.scrapy("genspider", "test.site", site.url("/"), *mine)
    world.scrapy("genspider", "ordinary", site.url("/a"), *mine)
    assert "(SourceSpider)" in (world.home / "mine" / "test_site.py").read_text(encoding="utf-8")
    world.scrapy("crawl", "ordinary", *mine)
    assert site.paths == ["/a"]
    assert not (world.home / "data").exists()
    world.scrapy("crawl", "test.site", *mine)
    assert world.find("site") == [site.url("/"), site.url("/a")]


def test_outside_a_clone_genspider_writes_beside_the_verticals_and_says_how_to_use_it(world):
    world.site("site")
    world.write()
    said = world.scrapy("genspider", "test.site", "site.test").stdout
    assert 'spider = "test_site.TestSiteSpider"' in said
    assert "class TestSiteSpider(SourceSpider)" in (world.home / "test_site.py").read_text(encoding="utf-8")
