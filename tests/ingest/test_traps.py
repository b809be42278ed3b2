import itertools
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


def filters_in_the_path(path):
    """Each single filter shows something new, and the products stand on one line."""
    steps = path.split("/")[2:-1]
    listed = ", ".join(random.Random(path).sample([product[:20] for product in PRODUCTS], 6))
    links = [f"{path}{value}/" for values in FILTERS.values() for value in values]
    return page("Shop", f"{prose(path, 12) if len(steps) == 1 else ''}<p>{listed}", links)


def stamped(path):
    number = int(path.rpartition("=")[2])
    return page("Nothing here", f"Request {random.Random(path).getrandbits(128):032x}", [f"?n={number + 1}"])


@pytest.mark.parametrize(
    ("entrance", "trap"),
    [
        ("/trap?day=2026-01-01", calendar),
        ("/trap/", growing_path),
        ("/trap", filters),
        ("/trap/", filters_in_the_path),
        ("/trap?n=0", stamped),
    ],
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


def test_real_pages_below_a_trap_are_crawled_whole(site, quick_crawl, find):
    site["/"] = page("Home", "Welcome.", ["/trap/"])
    site["/trap/"] = article("Gate", links=["loop/", "step0"])
    for step in range(12):  # By the end of this chain the trap is closed.
        site[f"/trap/step{step}"] = article(f"Step {step}", links=[f"step{step + 1}" if step < 11 else "shelf/"])
    books = [prose(number, 12).replace(" ", "-")[:20] for number in range(30)]
    site["/trap/shelf/"] = article("Shelf", links=books)
    site.pages |= {f"/trap/shelf/{book}": article("Book", prose(book, 24)) for book in books}
    site.fallback = lambda seen: growing_path(seen.path) if "loop" in seen.path else status(404)
    assert "trap" in quick_crawl(at_once=48)["site"].notes[0]
    assert len(find("title:book")) == 30


def test_a_session_id_under_any_name_is_learned_and_stays_known(site, quick_crawl, find):
    ids = itertools.count(10_000)

    def item(seen):
        number = int(urlsplit(seen.path).path[1:] or 0) if "no-such" not in seen.path else None
        if number is None:
            return status(404)
        return article(f"Item {number}", links=[f"/{n % 60}?visit={next(ids)}" for n in (1, 2, number + 1, 2 * number)])

    site.fallback = item
    summary = quick_crawl()["site"]
    assert '"visit"' in summary.notes[0]
    assert summary.added == 60
    assert len(find("item")) == 60
    assert len(site.paths) < 85
    site.seen.clear()
    quick_crawl()
    assert site.paths == ["/"]


def test_a_parameter_that_only_some_pages_ignore_is_kept(site, quick_crawl, find):
    def editions(name):
        return [f"/{name}?edition={year}01" for year in range(2010, 2016)]

    site["/"] = page("Home", "Welcome.", [link for name in "abc" for link in editions(name)])
    site.pages |= {link: article(name, links=editions("d")) for name in "abc" for link in editions(name)}
    site.pages |= {link: article("Report", prose(link)) for link in editions("d")}
    quick_crawl()
    assert len(find("title:report")) == 6
