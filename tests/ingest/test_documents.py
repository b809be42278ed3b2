"""What is stored of a page beside its text: publishers' rules, versions, fields and further documents."""

import time
from email.utils import formatdate

import pytest

import search
from search.document import Document
from search.vertical.keys import DAY
from tests.listings import sitemap
from tests.site import Reply, article, prose


def stored(url):
    with search.open("test") as vertical:
        return vertical._stored(url).document


def with_rules(rules):
    return Reply(article("Harbour"), headers={"ETag": '"1"', "X-Robots-Tag": rules})


def test_the_rules_of_a_304_hold_and_can_be_lifted(site, quick_crawl):
    site["/"] = with_rules("all")
    quick_crawl()
    site["/"] = with_rules("noarchive, nosnippet, max-snippet:20")
    quick_crawl()
    assert site.page_requests[-1].headers["If-None-Match"]
    document = stored(site.url("/"))
    assert (document.noarchive, document.nosnippet, document.max_snippet) == (True, True, 20)
    site["/"] = with_rules("all")
    quick_crawl(), quick_crawl()
    document = stored(site.url("/"))
    assert (document.noarchive, document.nosnippet, document.max_snippet) == (False, False, None)
    with search.open("test") as vertical:
        assert len(vertical.history(site.url("/"))) == 1


def test_a_page_expires_with_no_crawl_and_comes_back_with_a_later_date(site, quick_crawl, find, why, monkeypatch):
    now = time.time()
    site["/"] = with_rules("all")
    quick_crawl()
    site["/"] = with_rules(f"unavailable_after: {formatdate(now + DAY, usegmt=True)}")
    quick_crawl()
    assert find("harbour") == [site.url("/")]
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + 2 * DAY)
    assert find("harbour") == []
    assert "unavailable_after" in why(site.url("/")).reason
    site["/"] = with_rules(f"unavailable_after: {formatdate(now + 9 * DAY, usegmt=True)}")
    quick_crawl()
    assert find("harbour") == [site.url("/")]


def test_a_changed_byline_or_date_is_a_version_and_numbers_stay(site, quick_crawl, command):
    for author, day in [("Ann Lee", 1), ("Bo Kim", 1), ("Cy Roe", 1), ("Cy Roe", 2)]:
        head = f'<meta name="author" content="{author}">'
        head += f'<meta property="article:published_time" content="2025-03-0{day}T12:00:00Z">'
        site["/"] = article("Harbour", head=head)
        quick_crawl(keep_versions=3)
    shown = command("history", "test", site.url("/")).stdout
    assert [line[:2] for line in shown.splitlines() if line[0] != " "] == ["2.", "3.", "4."]
    assert "[-Bo Kim-]{+Cy Roe+}" in shown
    assert "{+2025-03-0" in shown


def test_a_changed_field_is_stored_and_is_no_version(site, write_vertical, quick_crawl):
    write_vertical(fields={"desk": "keyword"}, sources={"site": {"start": site.url("/")}})
    for desk in ("sport", "local"):
        site["/"] = article("Harbour", head=f'<meta name="desk" content="{desk}">')
        quick_crawl()
    with search.open("test") as vertical:
        assert vertical.document(site.url("/")).fields == {"desk": "local"}
        assert len(vertical.history(site.url("/"))) == 1
        assert b"local" in vertical.stored_copy(site.url("/")).body


@pytest.fixture
def api(site, quick_crawl):
    """Crawls a start URL whose response holds a record for each URL that is given."""
    site["/"] = Reply("{}", type="application/json")

    def crawl(records, **keys):
        def add_records(outcome):
            if outcome.lease.url == site.url("/") and outcome.status == 200:
                outcome.documents = [Document(url, prose(title), title) for url, title in records.items()]

        return quick_crawl(alter=add_records, **keys)["site"]

    return crawl


def test_one_response_gives_several_documents_that_follow_it(site, api, find, why):
    one, two = site.url("/1"), site.url("/2")
    summary = api({one: "Harbour", two: "Ferry", "https://elsewhere.example/3": "Tram"})
    assert (find("harbour"), find("ferry"), find("tram"), site.paths) == ([one], [two], [], ["/"])
    assert "left out" in summary.notes[0]
    assert site.url("/") in why(one).reason
    api({one: "Bus"})
    assert (find("harbour"), find("bus"), find("ferry")) == ([], [one], [])
    assert why(two).state == "gone"


def test_an_embedded_document_is_fetched_only_through_its_carrier(site, api, command, find):
    one = site.url("/1")
    site.pages["/"].headers["ETag"], site["/1"], site["/map.xml"] = '"1"', article("Shell"), sitemap({one: None})
    api({one: "Harbour"})
    command("submit", "test", one)
    api({one: "Ferry"}, sitemaps=site.url("/map.xml"))
    assert find("ferry") == [one]
    command("remove", "test", one), command("remove", "test", one, "--lift")
    api({one: "Ferry"})
    assert find("ferry") == [one]
    assert "/1" not in site.paths


def test_embedded_documents_keep_to_max_documents(site, api, write_vertical):
    write_vertical(max_documents=2, sources={"site": {"start": site.url("/")}})
    assert api({site.url(f"/{title}"): title for title in ("Harbour", "Ferry", "Tram")}).documents == 2
