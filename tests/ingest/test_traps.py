import random
from datetime import date, timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from tests.site import article, page, prose, status

PRODUCTS = [prose(number, 12) for number in range(60)]
FILTERS = {name: [f"{name}{letter}" for letter in "abcde"] for name in ("colour", "size", "brand", "cloth", "fit")}


def calendar(path):
    day = date.fromisoformat(path.rpartition("=")[2])
    links = [f"/trap?day={day + timedelta(days=step)}" for step in (-30, -1, 1, 30)]
    return page(f"Events on {day:%A %d %B %Y}", "No events are planned for this day.", links)


def growing_path(path):
    return page("Folder", f"You are in {path}", ["more/", "other/"])


def filters(path):
    chosen = dict(parse_qsl(urlsplit(path).query))
    links = [f"/trap?{urlencode(chosen | {name: value})}" for name in FILTERS for value in FILTERS[name]]
    listed = "".join(f"<li>{product}</li>" for product in random.Random(path).sample(PRODUCTS, 6))
    return page("Shop", f"Showing {' '.join(chosen.values())}<ul>{listed}</ul>", links)


@pytest.mark.parametrize(
    ("entrance", "trap"), [("/trap?day=2026-01-01", calendar), ("/trap/", growing_path), ("/trap", filters)]
)
def test_a_trap_costs_few_fetches_and_no_real_page(site, quick_crawl, find, why, entrance, trap):
    site["/"] = page("Home", "Welcome.", [entrance, "/a"])
    site["/a"] = article("Harbour reopens")
    site.fallback = lambda seen: trap(seen.path) if seen.path.startswith("/trap") else status(404)
    summary = quick_crawl(at_once=16)["site"]
    assert len(site.paths) < 300
    assert find("harbour") == [site.url("/a")]
    assert any("trap" in note for note in summary.notes)
    site.seen.clear()
    quick_crawl()
    assert site.paths == ["/"]


def test_why_names_the_trap(site, quick_crawl, why):
    site["/"] = page("Home", "Welcome.", ["/n/0"])
    site.fallback = lambda seen: (
        page("Count", seen.path, [str(int(seen.path[3:]) + 1)]) if seen.path.startswith("/n/") else status(404)
    )
    quick_crawl()
    answer = why(site.url(f"/n/{len(site.paths) - 1}"))
    assert answer.state == "rejected"
    assert "trap" in answer.reason
    assert answer.referrer == site.url(site.paths[-1])


def test_an_archive_behind_numbered_lists_is_crawled_whole_beside_a_trap(site, quick_crawl, find):
    site["/"] = page("Home", "Welcome.", ["/trap?page=0", "/trap?day=2026-01-01"])
    for number in range(200):
        site[f"/trap?page={number}"] = page(f"Page {number}", "", [f"?page={min(number + 1, 199)}", f"?id={number}"])
        site[f"/trap?id={number}"] = article("Report", prose(number, 24))
    site.fallback = lambda seen: calendar(seen.path) if "day=" in seen.path else status(404)
    quick_crawl(at_once=16)
    assert len(find("title:report")) == 200
    assert sum("day=" in path for path in site.paths) < 500
