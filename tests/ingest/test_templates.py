"""What a host repeats around its pages is no part of their own text."""

import gzip
import json
import re
import sqlite3
from contextlib import closing

import pytest
import zstandard

from search import vertical as verticals
from search.dedup.fingerprint import digest
from search.store.database import Database
from search.store.documents import Documents
from tests.fixtures.stores import FOLDER
from tests.site import prose

TOPICS = ["anchors", "buoys", "cranes", "docks", "ferries", "gulls"]
MENU = "".join(f'<li><a href="/{topic}">{topic}</a>' for topic in TOPICS)
SIDE = f"<ul>{MENU}</ul><p>Ring the helpdesk at any hour.</p>"
LAYOUTS = {
    "landmarks": f"<header>Acme</header><main><nav>{SIDE}</nav><article>%s</article></main><footer>Imprint</footer>",
    "boxes": f"<div id=w><div><h1>Acme</h1></div><div class=l>{SIDE}</div><div>%s</div><div>Imprint</div></div>",
    "table": f"<b>Acme</b><table><tr><td>{SIDE}<td>%s<td><p>Imprint</p></table>",
    "flat": f"<p>Acme</p>{SIDE}%s<hr>Imprint",
}


def stored_by_path():
    with Database(verticals.load("test").data) as db:
        return {stored.document.url.rpartition("/")[2]: stored for stored in Documents(db).each()}


def words(text):
    return re.findall(r"\w+", re.sub("<[^>]*>", " ", text))


def content(topic):
    """With a heading and a sentence that every page has, and that are its own all the same."""
    return f"<h1>All about {topic}</h1><h2>Summary</h2><p>{prose(topic, 30)}</p><p>Ring the helpdesk at any hour.</p>"


def publish(site, layout, content=content):
    for topic in ("", *TOPICS):
        site[f"/{topic}"] = f"<html><title>All about {topic or 'us'} - Acme</title>{layout % content(topic or 'us')}"


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_page_keeps_just_its_own_words(site, quick_crawl, name):
    publish(site, LAYOUTS[name])
    quick_crawl()
    stored = stored_by_path()
    assert {path: words(each.document.own_text) for path, each in stored.items()} == {
        topic: words(content(topic or "us")) for topic in ("", *TOPICS)
    }
    assert quick_crawl(all=True)["site"].changed == 0
    assert stored_by_path()["gulls"].change == stored["gulls"].change
    assert not stored["gulls"].edited


def test_a_heading_that_all_pages_have_over_words_of_their_own_stays(site, quick_crawl):
    def reference(topic):
        return (
            f"<div><h1>All about {topic}</h1><p>{topic}</p></div><div><h2>Synopsis</h2><p>{prose(topic, 20)}</p></div>"
        )

    publish(site, LAYOUTS["boxes"], reference)
    quick_crawl()
    assert words(stored_by_path()["gulls"].document.own_text) == words(reference("gulls"))


def test_words_come_back_when_the_other_pages_stop_repeating_them(site, quick_crawl):
    publish(site, LAYOUTS["boxes"])
    quick_crawl()
    publish(site, LAYOUTS["boxes"].replace("Imprint", "Legal"))
    site["/gulls"] = f"<html><title>All about gulls - Acme</title>{LAYOUTS['boxes'] % content('gulls')}"
    quick_crawl(all=True)
    stored = stored_by_path()
    assert "Imprint" in stored["gulls"].document.own_text
    assert "Legal" not in stored["docks"].document.own_text


def test_a_store_of_format_1_gains_sections_and_template_with_no_edit(tmp_path):
    body = (
        '<html><div>Acme menu</div><div><h1 id="t">Page %d<a class="headerlink" href="#t">¶</a></h1><p>Own words.</div>'
    )
    (tmp_path / "store.sqlite").write_bytes(gzip.decompress((FOLDER / "format-1" / "store.sqlite.gz").read_bytes()))
    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as old, old:
        query = "SELECT id, change, content FROM documents JOIN contents ON id = document_id WHERE searchable"
        rows = old.execute(query).fetchall()
        for number, _, packed in rows:
            text = f"Acme menu\nPage {number}¶\nOwn words."
            fields = json.dumps(json.loads(zstandard.decompress(packed)) | {"text": text, "main": ""})
            old.execute(f"UPDATE documents SET type = 'html', url = 'http://a.example/{number}' WHERE id = {number}")
            old.execute(
                f"UPDATE contents SET content = ? WHERE document_id = {number}", [zstandard.compress(fields.encode())]
            )
            copy = [zstandard.compress(text.encode()), zstandard.compress((body % number).encode())]
            old.execute(f"UPDATE versions SET text = ?, body = ?, headers = '[]' WHERE document_id = {number}", copy)
    assert len(rows) >= 3
    with Database(tmp_path) as db:
        for number, change, _ in rows:
            stored = Documents(db).get(number)
            document = stored.document
            assert document.own_text.strip() == f"Page {number}\nOwn words."
            assert document.sections[-1][2:] == ("t", (f"Page {number}",))
            assert (stored.change, stored.digest) == (change, digest(document.title, document.text))
            assert Documents(db).versions(number)[-1].text == document.text
