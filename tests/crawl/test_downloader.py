"""Scrapy's own downloader does the work, so its signals, settings and handlers hold."""

import json
import ssl

import pytest
import trustme

from tests.crawl.own_code import SIGNALS
from tests.crawl.world import STAND_IN_DNS, served_by
from tests.site import Reply, article, redirect, status

LONG = "/" + "long" * 30
SETTINGS = {
    "EXTENSIONS": {"tests.crawl.own_code.SignalCounter": 500},
    "AUTOTHROTTLE_DEBUG": True,
    "RETRY_TIMES": 10,
    "RETRY_EXCEPTIONS": [],
    "RETRY_HTTP_CODES": [503, 418],
    "USER_AGENT": "mybot",
    "ROBOTSTXT_USER_AGENT": "mybot",
    "HTTPCACHE_ENABLED": True,
    "URLLENGTH_LIMIT": 100,
    "DOWNLOAD_FAIL_ON_DATALOSS": False,
    "DOWNLOAD_TLS_MIN_VERSION": "TLSv1.3",
    "DNS_TIMEOUT": 1,
    "JOBDIR": "job",
}


def hang_up(_):
    raise ConnectionError


@pytest.fixture(scope="module")
def web(shared_world):
    web = shared_world
    rules = "User-agent: searchbot\nDisallow: /open\n\nUser-agent: mybot\nDisallow: /private"
    site = web.site("site", ["/open", "/private", "/busy", "/short", "/hangs-up", "/broken", LONG], rules)
    site["/busy"], site["/broken"], site["/hangs-up"] = status(503, Retry_After=0.01), status(500), hang_up
    site["/short"] = Reply(article("Short"), headers={"Content-Length": 10**5, "Connection": "close"})
    authority = trustme.CA()
    authority.cert_pem.write_to_path(web.home / "ca.pem")
    old = served_by(authority)
    old.maximum_version = ssl.TLSVersion.TLSv1_2
    web.site("old", tls=old, ca_file="ca.pem")
    web.site("new", tls=served_by(authority), ca_file="ca.pem")
    web.sources["slow"] = {"start": "http://slow.test/"}
    web.write(scrapy=SETTINGS | STAND_IN_DNS)
    web.log = web.scrapy("crawl", "test").stderr
    web.paths = list(site.paths)
    return web


@pytest.mark.parametrize("signal", SIGNALS)
def test_the_downloaders_signals_fire(web, signal):
    assert json.loads((web.home / "signals.json").read_text(encoding="utf-8"))[signal] >= len(web.paths) - 2


def test_autothrottle_logs_each_response(web):
    assert f"slot: 127.0.0.1:{web['site'].port} | conc:" in web.log


def test_the_retry_settings_hold(web):
    assert (web.paths.count("/busy"), web.paths.count("/broken")) == (11, 1)
    assert web.paths.count("/hangs-up") <= 2  # aiohttp itself asks again if a reused connection is closed.
    assert web.state("site", "/hangs-up") == "failing"


def test_robots_txt_is_read_for_the_agent_that_the_settings_name(web):
    assert (web.state("site", "/open"), web.state("site", "/private")) == ("indexed", "robots")


def test_the_limits_of_urls_bodies_tls_and_dns_hold(web):
    assert "URLLENGTH_LIMIT of 100" in web.why(web["site"].url(LONG)).reason
    assert web.state("site", "/short") == "indexed"
    assert web.state("new", "/") == "indexed"
    assert web["old"].seen == []
    assert "DNS gave no answer" in web.why("http://slow.test/").reason


def test_a_setting_with_no_effect_is_named_once_and_the_http_cache_hides_no_change(web):
    assert sorted(line.split()[0] for line in web.log.splitlines() if "has no effect" in line) == [
        "HTTPCACHE_ENABLED",
        "JOBDIR",
    ]
    web["new"]["/"] = article("Changed")
    web.run("crawl", "test.new", "--all")
    assert web.find("changed") == [web["new"].url("/")]


def test_a_target_concurrency_of_zero_turns_autothrottle_off_as_in_scrapy(world):
    world.site("site")
    world.write(scrapy={"AUTOTHROTTLE_TARGET_CONCURRENCY": 0})
    assert "must be higher than 0" in world.scrapy("crawl", "test").stderr
    assert world.state("site", "/") == "indexed"


@pytest.mark.parametrize("setting", [{"LOG_LEVEL": "quiet"}, {"TWISTED_REACTOR_ENABLED": False}])
def test_a_setting_that_scrapy_refuses_is_one_line(world, setting):
    world.site("site")
    world.write(scrapy=setting)
    [line] = world.run("crawl", "test", code=2).stderr.splitlines()
    assert "Check its [scrapy] table" in line


def test_secrets_and_the_address_guard_hold_under_another_handler_and_ca_file_says_that_it_cannot(world):
    trustme.CA().cert_pem.write_to_path(world.home / "ca.pem")
    other = world.site("other", source=False)
    keys = {"headers": {"X-Token": "t"}, "auth": {"user": "a", "password": "${WORD}"}, "ca_file": "ca.pem"}
    world.environment["WORD"] = "b"
    site = world.site("site", ["/away", unnamed := f"http://intranet.test:{other.port}/"], include="*", **keys)
    site["/away"] = redirect(other.url("/"))
    handlers = dict.fromkeys(("http", "https"), "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler")
    world.write(scrapy={"DOWNLOAD_HANDLERS": handlers, **STAND_IN_DNS})
    assert "sources.site.ca_file has no effect" in world.run("crawl", "test").stderr
    assert {(seen.headers["X-Token"], seen.headers["Authorization"]) for seen in site.seen} == {("t", "Basic YTpi")}
    assert {(seen.headers["X-Token"], seen.headers["Host"][:9]) for seen in other.seen} == {(None, "127.0.0.1")}
    assert "private address" in world.why(unnamed).reason


def test_only_so_many_idle_connections_stay_open(world):
    """Each name is a host of its own, with a connection of its own."""

    def count(_):
        counts.append(sum(connection.fileno() >= 0 for connection in site.connections))
        return status(404)

    site, counts = world.site("site", source=False), []
    site.fallback = site["/"] = count
    world.sources["many"] = {"start": [f"http://host{number}.test:{site.port}/" for number in range(60)]}
    world.sources["many"]["robots"] = "ignore"
    world.write(scrapy={"CONCURRENT_REQUESTS": 2, "SPIDER_MODULES": ["tests.crawl.resolver", "tests.crawl.few_idle"]})
    world.run("crawl", "test", code=1)
    assert len(counts) == 60
    assert 5 <= max(counts) < 30


def test_searchbot_joins_a_project_made_by_startproject(world):
    site = world.site("site", ["/a", "/advert"], delay=0.01)
    site["/advert"] = article("An advert")
    world.write()
    world.run("startproject", "shop", ".", program="scrapy")
    with (world.home / "shop" / "settings.py").open("a", encoding="utf-8") as settings:
        settings.write('SPIDER_LOADER_CLASS = "searchbot.loader.VerticalLoader"\n')
        settings.write('COMMANDS_MODULE = "searchbot.commands"\n')
        settings.write("DOWNLOAD_DELAY = 3600\nAUTOTHROTTLE_ENABLED = False\n")  # The source's delay wins.
        settings.write('ITEM_PIPELINES = {"tests.crawl.own_code.EditingPipeline": 300}\n')
    world.run("genspider", "plain", site.url("/a"), program="scrapy")
    assert (world.home / "shop" / "spiders" / "plain.py").exists()
    assert world.run("list", program="scrapy").stdout.split() == ["plain", "test", "test.site"]
    assert "has no effect" not in world.run("crawl", "test", program="scrapy").stderr
    assert world.find("site OR advert") == [site.url("/"), site.url("/a")]
    assert site.seen[0].headers["User-Agent"].startswith("searchbot/")
