"""The user's own fields and documents, and `reextract`, which runs the user's code again."""

import json

import pytest

from tests.ingest.test_feed_texts import SHELL, feed, item
from tests.site import Reply, article, prose

OWN = "tests.crawl.own_code"
FIELDS = {"price": "number", "desk": "keyword"}
GERMAN = "Die Schraube ist aus Stahl und hält auch bei starkem Wind, wenn man sie richtig in die Wand dreht."


@pytest.fixture(scope="module")
def web(shared_world):
    web = shared_world
    shop = web.site("shop", ["/api", "/part/1", "/part/2", "/long"], spider=f"{OWN}.ShopSpider")
    records = [
        {"url": "/record/1", "title": "Bolt", "text": prose(1), "price": 2, "published": "2026-03-01T00:30+02:00"},
        {"url": shop.url("/record/2"), "title": "Schraube", "body": GERMAN, "price": "on request"},
        {"url": "/record/3", "title": "An advert", "text": prose(3)},
        {"url": "/teaser", "title": "No text"},
        {"url": "http://elsewhere.test/", "title": "Outside", "text": prose(4)},
    ]
    shop["/api"] = Reply(json.dumps(records), headers={"ETag": '"1"'}, type="application/json")
    shop["/rest"] = Reply("part two")
    plain = web.site("plain", ["/edit", "/full"])
    plain["/full"] = article("A full disk")
    (web.home / "full").touch()
    web.pipelines = {f"{OWN}.EditingPipeline": 300, f"{OWN}.DeskPipeline": 400}
    web.write(fields=FIELDS, scrapy={"ITEM_PIPELINES": web.pipelines})
    web.log = web.run("crawl", "test").stderr
    return web


def test_callbacks_and_pipelines_set_declared_fields(web):
    assert web.document(web["shop"].url("/part/1")).fields == {"price": 1299.5, "desk": ["dear", "shop"]}


def test_an_undeclared_field_or_an_unreadable_value_gets_one_warning(web):
    [undeclared] = [line for line in web.log.splitlines() if "not declared" in line]
    assert undeclared.endswith('fields = { colour = "keyword" }')
    assert web.log.count('The field "price" is left empty') == 1


def test_a_callback_yields_several_documents_which_pass_the_pipelines_and_are_not_fetched(web):
    bolt, screw = (web.document(web["shop"].url(f"/record/{number}")) for number in (1, 2))
    assert (bolt.title, bolt.type, bolt.fields) == ("Bolt", "html", {"price": 2, "desk": ["cheap", "shop"]})
    assert bolt.published.timestamp() == 1772317800
    assert screw.language == "de"
    assert web.find("schrauben") == [screw.url]
    assert web.find("advert OR outside OR teaser") == []
    assert not [path for path in web["shop"].paths if "record" in path]
    assert "http://elsewhere.test/" in web.log


def test_the_text_of_a_feeds_entries_passes_the_pipelines(world):
    blog = world.site("blog", ["/feed"])
    blog["/shell"], blog["/1.mp3"] = Reply(SHELL % ""), Reply(b"ID3\x04" + bytes(20_000), type="audio/mpeg")
    blog["/feed"] = feed(
        item("gannets", blog.url("/shell"), title="To edit"),
        item("puffins", blog.url("/1.mp3"), title="An episode to edit"),
        item("terns", title="A note to edit"),
        item("skuas", title="An advert"),
    )
    world.write(scrapy={"ITEM_PIPELINES": {f"{OWN}.EditingPipeline": 300}})
    world.run("crawl", "test")
    found = {word: len(world.find(f"{word} zeppelin")) for word in ("gannets", "puffins", "terns")}
    assert (found, world.find("skuas")) == ({"gannets": 1, "puffins": 1, "terns": 1}, [])


def test_a_full_disk_in_a_pipeline_is_not_the_pages_fault(web):
    assert web.state("plain", "/full") == "queued"
    (web.home / "full").unlink()
    web.run("crawl", "test.plain")
    assert web.state("plain", "/full") == "indexed"


def test_reextract_runs_callbacks_and_pipelines_again_and_leaves_to_a_crawl_what_needs_a_fetch(web):
    shop, plain = web["shop"], web["plain"]
    shop.seen.clear()
    plain.seen.clear()
    assert "Changed: 0" in web.run("reextract", "test").stdout
    web.write(fields=FIELDS | {"colour": "keyword"}, scrapy={"ITEM_PIPELINES": {f"{OWN}.EditingPipeline": 300}})
    assert "need a fetch: 3" in web.run("reextract", "test").stdout
    assert shop.seen == plain.seen == []
    part = web.document(shop.url("/part/1"))
    assert (part.title, part.fields) == ("Part shop /part/1", {"price": 1299.5, "colour": "red"})
    assert web.document(plain.url("/edit")).text.count("zeppelin") == 1
    assert web.find('"part one and part two"') == [shop.url("/long")]

    web.run("crawl", "test.shop")
    assert web.document(shop.url("/record/1")).fields == {"price": 2}
    assert web.document(shop.url("/long")).fields == {}
