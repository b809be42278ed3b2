import lxml.html

from search.document import Document
from search.model import Page
from search.web import archived, original
from tests.site import Reply, article, prose, status
from tests.web.reading import visit


def test_noarchive_hides_the_copy_and_the_history_everywhere(news):
    url = "https://daily.example/private"
    assert visit(news, "/search", q="members").texts(".hit .more > a") == ["Similar pages"]
    for path in ("/cached?", "/cached?view=original&", "/history?", "/api/history?"):
        assert news.get(f"{path}url={url}").status_code == 403
    assert news.get(f"/api/document?url={url}").json()["text"] == ""


def test_copies_outlast_edits_deletions_and_outages_but_not_noindex(site, crawl, serve):
    site["/"] = article("Front", links=["/edited", "/gone", "/withdrawn", "/steady", "/notes.txt"])
    site["/edited"] = article("Mayor admits error", prose(1))
    site["/notes.txt"] = Reply("Minutes <script>alert(1)</script>. " + prose(2), type="text/plain")
    for name in ("gone", "withdrawn", "steady"):
        site[f"/{name}"] = article(f"Story {name}")
    crawl()
    site["/edited"] = article("Mayor denies error", prose(1))
    site["/withdrawn"] = article("Story withdrawn", head='<meta name="robots" content="noindex">')
    del site["/gone"]
    crawl(all=True)
    client = serve()

    history = visit(client, "/search", q="mayor").click("History")
    assert history.texts("h3") == ["Mayor [Removed: admits][Added: denies] error"]
    first = history.click("Stored copy", ".versions li:last-child")
    assert (first.texts("h1"), "A newer version" in first.text) == (["Mayor admits error"], True)
    markup = client.get(first.click("Original page").url)
    assert "<h1>Mayor admits error</h1>" in markup.text
    assert markup.headers["content-security-policy"].startswith("sandbox; default-src 'none'")

    assert "has since gone" in visit(client, "/cached", url=site.url("/gone")).text
    assert visit(client, "/cached", url=site.url("/withdrawn")).status == 404
    file = client.get("/cached", params={"url": site.url("/notes.txt"), "view": "original"})
    assert (file.text, file.headers["content-disposition"][:10]) == (site.pages["/notes.txt"].body, "attachment")

    assert visit(client, "/search", q="steady").links(".hit a")[0] == site.url("/steady")
    site["/"] = status(500)
    crawl(code=1)
    shown = visit(client, "/search", q="steady")
    assert shown.texts(".hit a")[0] == "Read the stored copy"
    assert shown.click("Read the stored copy").texts("h1") == ["Story steady"]


def test_an_original_keeps_its_text_and_web_links_and_nothing_that_reaches_out():
    markup = """<head><base href="/docs/"><meta charset="iso-8859-1"><link rel="preconnect" href="//cdn.example">
        <meta http-equiv="refresh" content="0;url=/away"></head><body onload="go()">Grüße <img src="a.png" alt="Pier">
        <script>go()</script><iframe src="/ad"></iframe><a href="next">on</a><a href=" javascript:go()">off</a>"""
    response = original.respond(Page("https://a.example/x", markup.encode("latin-1")), "html", "<div>Stored.</div>")
    root = lxml.html.fromstring(response.body.decode())
    assert root.text_content().split() == ["Stored.Grüße", "onoff"]
    assert [link for _, _, link, _ in root.iterlinks()] == ["https://a.example/docs/next"]
    assert b"go()" not in response.body


def test_the_history_of_a_page_that_never_changed_says_so_and_shows_how_it_begins(news):
    shown = visit(news, "/history", url="https://daily.example/keeper")
    assert "has not changed" in shown.text
    assert shown.root.cssselect(".lines")[0].text.startswith("The lighthouse keeper retires.")


def test_long_unchanged_stretches_fold_away_and_lose_nothing():
    before, after = prose("before", 600), prose("after", 600)
    pieces = list(archived.changes(f"{before} old {after}", f"{before} new {after}"))
    assert [kind for kind, text in pieces if text] == ["skipped", "same", "removed", "added", "same", "skipped"]
    assert "".join(text for kind, text in pieces if kind != "removed") == f"{before} new {after}"


def test_a_changed_byline_is_a_version_and_an_older_copy_keeps_its_own(write_vertical, store, serve):
    vertical, url, text = write_vertical(), "https://a.example/1", prose(1, 240)
    store(vertical, [(Document(url, text, "Not very happy", authors=["Ada"], published=1_700_000_000), "daily")])
    store(vertical, [(Document("https://b.example/1", text, "Not very happy"), "post")])
    edited = Document(url, text, "Not very happy", authors=["Bo"], published=1_710_000_000)
    store(vertical, [(edited, "daily")], 1_780_000_100)
    client = serve()
    assert visit(client, "/cached", url=url, version=1).texts("article .facts > *")[1:3] == ["Ada", "14 Nov 2023"]
    assert "Still the same" not in visit(client, "/cached", url=url).text
    assert visit(client, "/history", url=url).texts(".diff .facts")[0] == "Author: [Removed: Ada][Added: Bo]"
    assert visit(client, "/search", source="daily").texts(".hit .tag") == ["Edited"]
    assert visit(client, "/search", q="happy").click("History", ".copies").status == 200


def test_only_the_words_that_changed_are_marked():
    marked = [(kind, text.strip()) for kind, text in archived.changes("not very happy", "very happy indeed")]
    assert marked == [("removed", "not"), ("same", "very happy"), ("added", "indeed")]
