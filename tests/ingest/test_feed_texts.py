from dataclasses import replace
from html import escape

import pytest

import search
from search.causes import JAVASCRIPT_SHELL
from search.model import Reading, Verdict
from search.store.database import Database
from tests.site import Reply, article, page, prose, redirect

SHELL = '<!doctype html><html><head><title>App</title>%s</head><body><div id="root"></div><script src="/a.js"></script>'


def feed(*items):
    xml = '<rss xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel>%s</channel></rss>'
    return Reply(xml % "".join(items), type="application/rss+xml")


def item(word, link=None, title="Harbour news", guid=None):
    text = f"<content:encoded>{escape(f'<p>About {word}.</p><p>{prose(guid or word)}</p>')}</content:encoded>"
    link = f"<link>{link}</link>" if link else ""
    return f'<item><title>{title}</title><guid isPermaLink="false">{guid or word}</guid>{link}{text}</item>'


@pytest.fixture
def poll(site, write_vertical, quick_crawl, clock):
    """Serves a feed of these items and crawls what is due some hours later."""

    def poll(*items, all=False, **keys):
        site["/feed?key=secret"] = feed(*items)
        write_vertical(sources={"site": {"feeds": site.url("/feed?key=secret"), **keys}})
        clock.advance(3600)
        return quick_crawl(all=all)

    return poll


@pytest.mark.parametrize("kind", ["site", "news"])
@pytest.mark.parametrize(
    "reply",
    [
        SHELL % "",
        page("Episode 1", '<audio src="1.mp3"></audio>'),
        "<html><body>",
        Reply(b"ID3\x04", type="audio/mpeg"),
    ],
    ids=["shell", "player", "empty", "audio"],
)
def test_a_page_with_no_text_is_found_by_the_text_of_its_entry(site, poll, find, why, reply, kind):
    site["/a"] = reply
    poll(item("dredging", site.url("/a")), kind=kind)
    assert find("dredging") == find("title:harbour") == [site.url("/a")]
    assert "text that its feed gives" in why(site.url("/a")).reason


def test_a_pages_own_text_wins_and_stays_when_the_page_turns_into_a_shell(site, poll, find):
    entry = item("dredging", site.url("/a"))
    for reply, found in ((SHELL % "", "dredging"), (article("Ferries"), "ferries"), (SHELL % "", "ferries")):
        site["/a"] = reply
        poll(entry, all=True)
        assert [word for word in ("dredging", "ferries") if find(word)] == [found]


def test_an_edited_entry_is_taken_up_behind_a_redirect_and_outlives_the_feeds_window(site, poll, find):
    site["/r"], site["/a"] = redirect("/a"), SHELL % ""
    poll(item("dredging", site.url("/r")))
    assert find("dredging") == [site.url("/a")]
    poll(item("ferries", site.url("/r")))
    assert (find("dredging"), find("ferries")) == ([], [site.url("/a")])
    poll(all=True)
    assert find("ferries") == [site.url("/a")]


def test_a_shell_that_was_fetched_before_its_feed_listed_it_gets_the_text(site, poll, find):
    site["/"], site["/a"] = article("Home", links=["/a"]), SHELL % ""
    poll(start=site.url("/"))
    poll(item("dredging", site.url("/a")), start=site.url("/"))
    assert find("dredging") == [site.url("/a")]


def test_an_entry_does_not_overrule_noindex_a_404_or_types(site, poll, find):
    site["/hidden"], site["/a"] = SHELL % '<meta name="robots" content="noindex">', SHELL % ""
    poll(item("dredging", site.url("/hidden")), item("ferries", site.url("/gone")))
    poll(item("pilots", site.url("/a")), item("buoys"), types=["pdf"])
    assert find("dredging OR ferries OR pilots OR buoys") == []


def test_notes_with_no_link_are_documents_that_are_never_fetched_and_outlive_the_feeds_window(site, poll, find):
    poll(item("dredging", guid="1"), item("ferries", title=""))
    [url] = find("dredging")
    poll(item("pilots", guid="1"), all=True)
    poll(all=True)
    assert (find("dredging"), find("pilots"), len(find("ferries"))) == ([], [url], 1)
    assert "secret" not in url and not any("feed-entry" in path for path in site.paths)


def test_episodes_that_all_link_to_the_shows_page_are_each_a_document(site, poll, find):
    site["/show"] = article("The show")
    poll(*(item(word, site.url("/show"), title=word) for word in ("dredging", "ferries", "pilots")))
    assert len({*find("dredging"), *find("ferries"), *find("pilots"), site.url("/show")}) == 4


def test_remove_erases_a_feeds_text_for_good(site, poll, find, searchbot):
    site["/a"] = SHELL % ""
    poll(item("dredging", site.url("/a")))
    searchbot("remove", "test", site.url("/a"))
    poll(item("dredging", site.url("/a")))
    assert find("dredging") == []
    with Database(search.vertical.load("test").data) as db:
        assert db.column("SELECT content FROM feed_texts") == []


def test_a_text_that_arrives_while_its_page_is_being_fetched_is_taken_up(site, quick_crawl, find):
    def too_early(outcome):
        if outcome.lease.feed_text and site.paths.count("/a") == 1:
            outcome.lease = replace(outcome.lease, feed_text=None)
            outcome.reading = Reading(Verdict.OBSTACLE, JAVASCRIPT_SHELL())

    site["/a"], site["/feed"] = SHELL % "", feed(item("dredging", site.url("/a")))
    quick_crawl(feeds=site.url("/feed"), alter=too_early)
    assert (find("dredging"), site.paths.count("/a")) == ([site.url("/a")], 2)


def test_a_date_from_a_feed_is_shown_in_the_publishers_zone(site, poll):
    site["/a"], site["/b"] = page("Ferries", f"<p>{prose(1)}"), SHELL % ""
    entries = (item("dredging", site.url("/a")), item("ferries", site.url("/b")), item("pilots"))
    poll(*(entry.replace("</item>", "<pubDate>Tue, 14 Jul 2020 00:30 CEST</pubDate></item>") for entry in entries))
    with search.open("test") as vertical:
        assert [hit.published.isoformat() for hit in vertical.search("*").hits] == ["2020-07-14T00:30:00+02:00"] * 3


def test_an_episode_that_shares_its_link_opens_that_page(site, poll):
    poll(*(item(word, site.url("/show"), title=word) for word in ("dredging", "ferries", "pilots")))
    with search.open("test") as vertical:
        assert [hit.link for hit in vertical.search("dredging").hits] == [site.url("/show")]
