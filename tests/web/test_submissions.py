import json

from search.submissions import intake
from tests.site import Reply, article, redirect
from tests.web.reading import Shown, visit


def suggest(client, url):
    return Shown(client, client.post("/submit", data={"url": url})).texts("#receipt")[0]


def test_scope_and_block_list_come_before_any_fetch(site, make_site, write_vertical, serve):
    elsewhere = make_site()
    write_vertical(block=["*/spam*"], sources={"site": {"start": site.url()}})
    client = serve()
    assert "outside the sites" in suggest(client, elsewhere.url("/a"))
    assert suggest(client, site.url("/spam")) == "This address is blocked in this search."
    assert "not a web address" in suggest(client, "javascript:alert(1)")
    assert "not a web address" in suggest(client, "")
    assert site.seen == elsewhere.seen == []


def test_the_visitor_learns_why_a_page_cannot_be_fetched(site, make_site, write_vertical, serve):
    elsewhere = make_site()
    site["/robots.txt"] = Reply("User-agent: *\nDisallow: /secret", type="text/plain")
    site["/away"] = redirect(elsewhere.url())
    write_vertical(sources={"site": {"start": site.url()}})
    client = serve()
    assert "HTTP 404" in suggest(client, site.url("/missing"))
    assert "robots.txt" in suggest(client, site.url("/secret"))
    assert "outside the sites" in suggest(client, site.url("/away"))
    assert ("/secret" in site.paths, elsewhere.seen) == (False, [])


def test_on_the_open_web_a_visitor_cannot_have_a_private_address_fetched(site, make_site, write_vertical, serve):
    private = make_site("127.0.0.2")
    write_vertical(sources={"web": {"start": site.url(), "include": ["*"]}})
    assert "outside the sites" in suggest(serve(), private.url("/admin"))
    assert private.seen == []


def test_a_submission_is_crawled_only_once_approved(
    site, write_vertical, serve, searchbot, crawl, find, why, monkeypatch
):
    site["/"], site["/good"], site["/poor"] = article("Front"), article("Good tip"), article("Poor tip")
    site["/feed"] = Reply('<feed xmlns="http://www.w3.org/2005/Atom"></feed>', type="application/atom+xml")
    write_vertical(sources={"site": {"start": site.url(), "feeds": site.url("/feed")}})
    client = serve()
    for path in ("/good", "/poor", "/good?utm_source=mail"):
        assert "waits for the owner" in suggest(client, site.url(path))
    monkeypatch.setattr(intake, "MAX_WAITING", 2)
    full = Shown(client, client.post("/submit", data={"url": site.url("/third")}))
    assert (full.status, "Too many suggestions" in full.text) == (429, True)
    assert why(site.url("/good")).state == "unknown"

    good, poor = json.loads(searchbot("submissions", "test", "list", "--json").stdout)
    assert (good["title"], poor["url"]) == ("Good tip", site.url("/poor"))
    assert 'No submission "99"' in searchbot("submissions", "test", "approve", good["id"], 99, code=2).stderr
    assert searchbot("submissions", "test", "approve", good["url"]).stdout == f"Queued {good['url']}\n"
    assert searchbot("submissions", "test", "reject", "--all").stdout == f"Rejected {poor['url']}\n"
    crawl()
    assert find("tip") == [site.url("/good")]
    assert "in the search already" in suggest(client, site.url("/good"))
    assert "already reads this page" in suggest(client, site.url("/feed"))


def test_open_submissions_are_queued_at_once(site, write_vertical, serve, why):
    site["/tip"] = article("Tip")
    write_vertical(submissions="open", sources={"site": {"start": site.url()}})
    assert "next crawl" in suggest(serve(), site.url("/tip"))
    assert why(site.url("/tip")).state == "queued"


def test_off_hides_the_form(site, write_vertical, serve):
    write_vertical(submissions="off", sources={"site": {"start": site.url()}})
    client = serve()
    assert "Suggest a page" not in visit(client, "/help").text
    assert client.get("/submit").status_code == client.post("/submit", data={"url": site.url()}).status_code == 404


def test_the_form_is_limited_in_rate_and_size(write_vertical, serve):
    write_vertical()
    client = serve()
    assert client.post("/submit", data={"url": "x" * 140_000}).status_code == 413
    assert [client.post("/submit", data={"url": ""}).status_code for _ in range(11)] == [422] * 10 + [429]
