import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pytest

import search
from search import vertical as verticals
from searchbot.demo import sites
from searchbot.demo.setup import running_demo
from tests import preloaded
from tests.conftest import ROOT

SHIPPED = (ROOT / "verticals" / "newsseeker.toml").read_text(encoding="utf-8")


@dataclass
class Demo:
    home: Path
    shown: str


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo, run once in an empty folder and behind a proxy that leads nowhere."""
    home = tmp_path_factory.mktemp("empty")
    environment = {
        name: value for name, value in os.environ.items() if name.lower() not in ("searchbot_home", "no_proxy")
    }
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        environment["http_proxy"] = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        command = [sys.executable, "-m", "searchbot", "demo", "--no-serve"]
        run = subprocess.run(command, cwd=home, env=environment, capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stderr
    return Demo(home, run.stdout)


@pytest.fixture(scope="module")
def news(demo):
    with search.open(demo.home / "verticals" / "newsseeker.toml") as news:
        yield news


def at(news, source, path):
    return news.settings.sources[source].start[0] + path.removeprefix("/")


def get(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60) as response:
        return response.read().decode()


def read_until(stream, pattern):
    lines = []
    for line in stream:
        lines.append(line)
        if match := re.search(pattern, line):
            return match
    raise AssertionError("".join(lines))


def test_every_listed_article_and_the_pdf_are_searchable_and_nothing_else(news):
    assert {source.name: source.documents for source in news.status().sources} == {
        "newsatonce": 9,
        "worldwidenews": 10,
        "newsnow": 9,
    }


@pytest.mark.parametrize(
    ("path", "state"),
    [
        ("/", "hub"),
        ("/sport/", "hub"),
        ("/feed.atom", "hub"),
        ("/drafts/brewery-sale.html", "robots"),
        ("/local/readers-letters.html", "noindex"),
        ("/print/local/harbour-bridge-repairs.html", "duplicate"),
        ("/local/lighthouse-keeper.html", "unknown"),
        ("/media/bearings.gif", "out_of_scope"),
        ("/media/late-header.mpg", "out_of_scope"),
    ],
)
def test_what_must_stay_out_of_the_results_has_its_reason(news, path, state):
    assert news.why(at(news, "newsatonce", path)).state == state


def test_the_outside_link_is_never_fetched(news):
    outside = news.why("https://www.brennmouth.example/bridge")
    assert (outside.state, outside.last_fetch) == ("out_of_scope", None)


def test_the_wire_story_is_one_hit_across_all_three_publishers(news):
    results = news.search('"climate summit" Selvane')
    assert (results.total, [len(hit.copies) for hit in results.hits]) == (3, [2])


def test_the_sitemap_is_read_and_the_pdf_has_its_title_and_date(news):
    assert news.why(at(news, "worldwidenews", "/sitemap-news.xml")).state == "hub"
    [hit] = news.search("type:pdf").hits
    assert hit.title.startswith("Living with a higher sea")
    assert 0 < time.time() - hit.published.timestamp() < 3 * 86400


def test_an_article_is_stored_without_the_page_around_it(news):
    article = news.document(at(news, "newsnow", "/leben/biber-bauen-hochwasserschutz-2196.html"))
    assert article.title == "Biber bauen den Damm, den die Gemeinde seit Jahren plant"
    assert (article.language, article.authors) == ("de", ("Theda Rosenkötter",))
    assert "Libellenarten" in article.text
    assert "Meistgelesen" not in article.text


def test_the_callback_of_a_hand_written_spider_corrects_the_author(news):
    article = news.document(at(news, "worldwidenews", "/story/4809/sea-level-report"))
    assert article.authors == ("Leocadia Brandt",)


def test_the_edited_headline_has_two_versions(news):
    assert [version.title for version in news.history(at(news, "newsatonce", sites.EDITED_PATH))] == [
        "Mayor knew of harbour bridge cracks for two years",
        "Harbour bridge cracks were first reported two years ago",
    ]


def test_every_search_that_it_shows_has_a_result(demo):
    shown = demo.shown.split("\n$ searchbot ")[1:]
    assert "hub: It is a feed" in demo.shown
    assert "hub: It is a sitemap" in demo.shown
    assert sum(command.startswith("search") for command in shown) == 4
    assert all(len(search.strip().splitlines()) >= 3 for search in shown)


def test_dates_follow_the_day_and_addresses_do_not():
    today, tomorrow = (sites.site("newsatonce", "http://a.example", date(2030, 5, day), edited=True) for day in (7, 8))
    assert today.keys() == tomorrow.keys()
    assert b"2030-05-06T21:00" in today[sites.EDITED_PATH].body
    assert b"2030-05-07T21:00" in tomorrow[sites.EDITED_PATH].body


def test_the_file_in_the_clone_is_the_demos_own(home):
    (home / "verticals" / "newsseeker.toml").write_bytes(SHIPPED.replace("\n", "\r\n").encode("utf-8-sig"))
    with running_demo() as running:
        assert running.name == "newsseeker"


def test_a_users_own_file_is_left_alone(home):
    own = home / "verticals" / "newsseeker.toml"
    own.write_text(SHIPPED + "# Mine now.\n", encoding="utf-8")
    for _ in range(2):
        with running_demo() as running:
            assert running.name == "newsseeker-2"
    assert own.read_text(encoding="utf-8") == SHIPPED + "# Mine now.\n"


def test_a_publisher_whose_port_is_taken_moves_and_the_file_follows(home):
    with running_demo() as before:
        before.edit_headline()
    with socket.create_server(("127.0.0.1", before.ports[0])), running_demo() as running:
        assert running.ports[0] not in before.ports
        [start] = verticals.load("newsseeker").sources["newsatonce"].start
        assert "Mayor knew" in get(start)


def test_a_second_demo_in_one_folder_shares_the_running_publishers(home):
    with running_demo() as first, running_demo() as second:
        assert second == first


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
def test_scrapy_crawls_the_publishers_of_sites_and_ctrl_c_ends_them(home, start):
    (home / "scrapy.cfg").write_bytes((ROOT / "scrapy.cfg").read_bytes())
    publishers = start("demo", "--sites")
    read_until(publishers.stderr, "scrapy crawl newsseeker")
    preloaded.run("scrapy", "crawl", "newsseeker", cwd=home, env=os.environ, fresh=True).check_returncode()
    with search.open("newsseeker") as news:
        assert news.search("Straßenbahn").total == 1
    publishers.send_signal(signal.SIGINT)
    assert publishers.wait(60) == 0
    assert "Traceback" not in publishers.stderr.read()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
def test_a_second_run_a_day_later_changes_nothing_and_serves_until_sigterm(demo, home, start, clock):
    shutil.copytree(demo.home, home, dirs_exist_ok=True)
    clock.advance(86400)
    again = start("demo")
    page = read_until(again.stdout, r"is at (http://\S+)")[1]
    [link] = set(re.findall(r'href="(http://[^"]*/sport/rovers[^"]*)"', get(page + "search?q=goalkeeper")))
    assert "Saltings Park" in get(link)
    again.terminate()
    assert again.wait(60) == 0
    progress = again.stderr.read()
    assert progress.count("documents in all") == 3
    assert not re.search(r"Traceback|[1-9]\d* (added|changed|removed|failed)", progress)
