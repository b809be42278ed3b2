from concurrent.futures import ThreadPoolExecutor

from search.vertical import parse
from searchbot.runner.fetch import fetch
from tests.ingest.test_feed_texts import feed, item
from tests.site import article, redirect, status


def test_preview_shows_the_document_and_each_links_fate_and_stores_nothing(world):
    site = world.site("site", exclude="*.gif")
    site["/old"] = redirect("/new")
    site["/new"] = article("Harbour \x1b[31mreopens", links=["/next", "/logo.gif", "http://elsewhere.test/"])
    world.write()
    shown = world.run("preview", "test", site.url("/old")).stdout
    followed, dropped = shown.split("Links followed")[1].split("Links dropped")
    assert "Title      Harbour" in shown
    assert "\x1b" not in shown
    assert followed.split()[2:] == [site.url("/next")]
    assert 'exclude pattern "*.gif"' in dropped
    assert "No source includes it" in dropped
    assert site.paths == ["/old", "/new"]
    assert not (world.home / "data").exists()


def test_preview_fetches_nothing_out_of_scope(world):
    site = world.site("site", exclude="*/private")
    world.write()
    assert "exclude" in world.run("preview", "test", site.url("/private"), code=2).stderr
    assert site.seen == []


def test_fetch_gives_an_outcome_for_each_url_from_any_thread_with_no_file(home, site):
    site["/"], site["/away"], site["/denied"] = article("Home"), redirect("http://elsewhere.test/"), status(403)
    site["/ping"], site["/pong"] = redirect("/pong"), redirect("/ping")
    vertical = parse(f'delay = 0\n[sources.a]\nstart = "{site.url("/")}"', home / "verticals" / "new.toml")
    with ThreadPoolExecutor(1) as thread:
        urls = [site.url(path) for path in ("/away", "/", "/denied", "/ping")]
        outcomes = thread.submit(fetch, vertical, urls, "a").result()
    assert [outcome.result for outcome in outcomes] == ["moved", "page", "failed", "failed"]
    assert (outcomes[1].reading.document.title, outcomes[1].ip) == ("Home", "127.0.0.1")


def test_preview_shows_fields_and_media_and_takes_a_feeds_note_for_no_link(world):
    site = world.site("site", media=True)
    site["/"] = article("Home", '<img src="/heron.jpg" alt="Heron">', head='<meta name="desk" content="Sport">')
    site["/feed"] = feed(item("terns", title="A note"))
    world.write(fields={"desk": "keyword"})
    page, notes = (world.run("preview", "test", site.url(path)).stdout for path in ("/", "/feed"))
    assert "desk       Sport" in page and f"image  {site.url('/heron.jpg')}" in page
    assert "Documents in it: 1" in notes and "Links followed: 0" in notes
