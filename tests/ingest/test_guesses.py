"""Each guess is listed, can be overruled, and gives way to evidence."""

import itertools
import json
import random
import tomllib
from datetime import date, timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest

import search
from search.discovery import traps
from search.store.site_keys import SiteKeys
from search.store.submissions import Submissions
from tests.site import Reply, article, page, prose, status


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(traps, "FAMILY_LIMIT", 12)


def in_force():
    with search.open("test") as vertical:
        return vertical.guesses()


@pytest.fixture
def diary(site, small_limit):
    """Thirty empty days, and then one that links to a report."""
    days = [f"/diary?day={date(2026, 1, 1) + timedelta(number)}" for number in range(30)]
    site["/"] = page("Home", "Welcome.", days[:1])
    for day, following in itertools.pairwise([*days, "/report"]):
        site[day] = page(f"Diary for {day[-10:]}", "Nothing is planned.", [following])
    site["/report"] = article("Harbour")


def test_a_trap_is_listed_and_its_line_overrules_it(site, diary, quick_crawl, command, find, why):
    quick_crawl()
    (guess,) = json.loads(command("guesses", "test", "--json").stdout)
    assert (guess["kind"], guess["urls"]) == ("trap", 1)
    assert guess["overrule"] in command("guesses", "test").stdout
    assert guess["overrule"] in why(guess["examples"][0]).reason
    assert "crawler trap" in why(site.url("/report")).reason
    quick_crawl(**tomllib.loads(guess["overrule"]))
    assert (find("harbour"), in_force()) == ([site.url("/report")], [])


@pytest.mark.parametrize("everything", [False, True])
def test_a_trap_is_tried_again(site, diary, quick_crawl, clock, find, everything):
    quick_crawl(revisit={"max": "7d"})
    assert not find("harbour")
    clock.advance(0 if everything else 7 * 86400)
    quick_crawl(all=everything)
    assert find("harbour") == [site.url("/report")]


def test_unreadable_files_that_share_a_name_are_no_duplicates_and_no_trap(site, small_limit, quick_crawl, find):
    site["/"] = page("Home", "Welcome.", ["/box/0"])
    for number in range(30):
        site[f"/box/{number}"] = page(f"Box {number}", "", [f"/box/{min(number + 1, 29)}", f"/{number}/plan.dwg"])
        site[f"/{number}/plan.dwg"] = Reply(b"AC1032\0" + random.Random(number).randbytes(99), type="application/acad")
    quick_crawl()
    with search.open("test") as vertical:
        assert {vertical.why(site.url(f"/{number}/plan.dwg")).state for number in range(30)} == {"indexed"}
        assert vertical.guesses() == []


@pytest.fixture
def visits(site):
    """Every link has a fresh `visit`. On /talk it chooses the page."""
    ids, extra = itertools.count(10_000), []

    def reply(seen):
        parts, visit = urlsplit(seen.path), next(ids)
        if parts.path == "/talk":
            return article("Talk", prose(parts.query), []) if dict(parse_qsl(parts.query)) else article("Programme")
        if not parts.path[1:].isdigit() and parts.path != "/":
            return status(404)
        number = int(parts.path[1:] or 0)
        links = [f"/{n % 20}?visit={visit}" for n in (1, 2, 3, number + 1)]
        return article(f"Item {number}", links=[*links, *(extra if number == 19 else ())])

    site.fallback = reply
    return extra


def test_keep_params_overrules_a_session_id(site, visits, quick_crawl, why):
    quick_crawl()
    (guess,) = in_force()
    assert (guess.kind, len(guess.examples), guess.overrule) == ("session_id", 3, 'keep_params = ["visit"]')
    assert guess.overrule in why(site.url("/19?visit=77777")).reason
    site.seen.clear()
    quick_crawl(keep_params=["visit"], max_pages=40)
    assert sum("visit=" in path for path in site.paths) > 20
    assert in_force() == []


def test_a_sample_that_gives_another_page_withdraws_a_session_id(site, visits, quick_crawl, why):
    visits.append("/talk?visit=55501")
    quick_crawl(max_pages=80)
    assert why(site.url("/talk?visit=55501")).state == "indexed"


def test_two_missing_pages_with_status_200_both_stay_out_until_written(site, quick_crawl, find, why):
    site["/"] = page("Start", "Willkommen.", ["/eins", "/zwei", "/hafen"])
    site["/hafen"] = article("Hafen")
    site.fallback = page("Fehler", "Diese Seite gibt es nicht")
    quick_crawl()
    assert find("seite") == []
    assert [(guess.kind, guess.urls) for guess in in_force()] == [("soft_404", 2)]
    site["/eins"] = article("Leuchtturm")
    quick_crawl(all=True)
    assert find("leuchtturm") == [site.url("/eins")]
    quick_crawl(trust=["*/zwei"])
    assert find("seite") == [site.url("/zwei")]


def test_a_picture_is_content_where_missing_pages_are_blank(site, quick_crawl, find):
    site["/"] = page("Start", "Welcome.", ["/harbour", "/photo", "/unwritten"])
    site["/harbour"] = article("Harbour")
    site["/photo"] = "<title>Wiki</title><img src=/logo.png alt=Logo><h1>photo</h1><img src=/1.jpg alt='A heron'>"
    site.fallback = lambda seen: f"<title>Wiki</title><img src=/logo.png alt=Logo><h1>{seen.path[1:]}</h1>"
    quick_crawl()
    assert find("heron") == [site.url("/photo")]
    assert find("unwritten url:unwritten") == []


def test_why_promises_no_crawl_in_a_full_vertical(site, write_vertical, quick_crawl, why):
    site["/"] = page("Home", "Welcome.", ["/a"])
    site["/a"] = article("Harbour")
    write_vertical(max_documents=1, sources={"site": {"start": site.url("/")}})
    quick_crawl()
    answer = why(site.url("/a"))
    assert (answer.state, answer.next_fetch) == ("queued", None)
    assert "max_documents" in answer.reason


def test_why_names_what_a_url_waits_for(site, quick_crawl, why):
    site["/"] = article("Home")
    quick_crawl()
    with search.open("test") as vertical, vertical.db.transaction():
        Submissions(vertical.db).add(site.url("/suggested"), "", 0)
        keys = SiteKeys(vertical.db)
        keys.hold(keys.add(site.url("/key.txt"), "0123456789abcdef", 0), [site.url("/announced")])
    assert "searchbot submissions test" in why(site.url("/suggested")).reason
    assert site.url("/key.txt") in why(site.url("/announced")).reason
