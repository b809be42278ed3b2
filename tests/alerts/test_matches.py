"""Which stories an alert reports."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from search import alerts
from search.alerts import Channel
from search.errors import InputError
from tests.site import article, page, prose


@pytest.fixture
def reported(vertical, db, hook):
    """Runs the alerts, and gives the URLs that the webhook got."""

    def reported():
        hook.posts.clear()
        alerts.after_crawl(vertical)
        return [hit["url"].removeprefix("https://") for post in hook.posts for hit in post["hits"]]

    return reported


@pytest.fixture
def watch(vertical, db, hook):
    return lambda query, **options: alerts.add(vertical, db, query, Channel.WEBHOOK, hook.url, **options)


def test_a_new_alert_does_not_replay_the_past_even_when_the_past_is_edited(publish, watch, reported):
    publish("Harbour closes", "a.example/old")
    watch("harbour")
    assert reported() == []
    publish("Harbour closes at last", "a.example/old")
    publish("Harbour closes", "b.example/unrelated", text=prose("other"))
    publish("Tram stops", "a.example/tram")
    assert reported() == ["b.example/unrelated"]
    assert reported() == []


def test_a_story_is_reported_once_and_not_for_each_copy_or_edit(publish, watch, reported, hook):
    watch("harbour")
    publish("Harbour reopens", "a.example/1", "b.example/1")
    assert reported() == ["a.example/1"]
    assert hook.posts[0]["hits"][0]["copies"] == ["https://b.example/1"]
    publish("Harbour open again", "c.example/1", text=prose("Harbour reopens") + " Edited by the desk.")
    publish("Harbour reopens today", "a.example/1", text=prose("Harbour reopens") + " Updated.")
    assert reported() == []


def test_a_late_copy_of_a_story_from_before_the_alert_is_not_news(publish, watch, reported):
    publish("Harbour reopens", "a.example/1")
    watch("harbour")
    publish("Harbour reopens", "b.example/1")
    assert reported() == []


def test_a_page_that_is_edited_to_match_is_news(publish, watch, reported, hook):
    publish("Notices", "a.example/notices")
    watch("ferry tram", match="any")
    publish("Notices", "a.example/notices", text=f"{prose(1)} The ferry is cancelled. {prose(2)}")
    assert reported() == ["a.example/notices"]
    assert "ferry is cancelled" in hook.posts[0]["hits"][0]["snippet"]


def test_nosnippet_holds_in_an_alert(publish, watch, reported, hook):
    watch("harbour")
    publish("Harbour reopens", "a.example/1", nosnippet=True)
    reported()
    assert hook.posts[0]["hits"][0]["snippet"] == ""


def test_two_crawls_that_end_together_send_nothing_twice(vertical, publish, watch, hook):
    watch("harbour")
    publish("Harbour reopens", "a.example/1")
    hook.wait = 0.3
    with ThreadPoolExecutor() as pool:
        list(pool.map(alerts.after_crawl, [vertical] * 3))
    assert len(hook.posts) == 1


def test_adding_twice_makes_one_alert_and_removing_ends_it(vertical, db, publish, watch, reported):
    assert watch("harbour") == watch(" harbour ")
    alerts.remove(vertical, db, "harbour")
    publish("Harbour reopens", "a.example/1")
    assert reported() == []
    with pytest.raises(InputError, match="alerts test list"):
        alerts.remove(vertical, db, "1")


def test_a_damaged_store_does_not_fail_the_crawl(vertical, capsys):
    vertical.data.mkdir(parents=True)
    (vertical.data / "store.sqlite").write_bytes(b"not a database" * 100)
    alerts.after_crawl(vertical)
    assert "The alerts did not run" in capsys.readouterr().err


def test_add_takes_minus_words_and_saves_nothing_when_an_option_is_wrong(publish, searchbot, hook):
    publish("Harbour reopens", "a.example/1")
    assert "--emial" in searchbot("alerts", "test", "add", "tide", "--emial", "desk@a.example", code=2).stderr
    assert "'desk'" in searchbot("alerts", "test", "add", "tide", "--slack", hook.url, "--email", "desk", code=2).stderr
    assert "Matches so far: 1." in searchbot("alerts", "test", "add", "harbour", "-election").stderr
    assert searchbot("alerts", "test").stdout == "1  harbour -election  ->  stdout\n"


def test_a_crawl_reports_to_stdout_and_survives_a_failing_webhook(searchbot, site, crawl, write_vertical, hook):
    write_vertical(sources={"site": {"start": site.url("/")}})
    site["/"] = page("Home", "Welcome", links=["/a"])
    site["/a"] = article("Harbour reopens")
    searchbot("alerts", "test", "add", "harbour")
    searchbot("alerts", "test", "add", "harbour", "--webhook", hook.url)
    hook.status = 503

    crawled = crawl()
    assert crawled.stdout.count(site.url("/a")) == 1
    assert "answered 503" in crawled.stderr
    listed = searchbot("alerts", "test", "list", "--json").stdout
    assert [alert["waiting"] for alert in json.loads(listed)] == [0, 1]
    assert "s3cret" not in listed + crawled.stderr

    hook.status = 200
    assert searchbot("alerts", "test", "run").stdout == ""
    assert [post["hits"][0]["url"] for post in hook.posts] == [site.url("/a")] * 2
