import pytest

from search.store.database import Database
from search.store.submissions import Submissions
from tests.site import article, page
from tests.web.reading import OWNER, TOKEN, Shown, visit


def suggest(client, url):
    return Shown(client, client.post("/submit", data={"url": url}))


def test_before_the_first_crawl_the_owners_link_leads_to_the_owners_page(write_vertical, serve):
    write_vertical(sources={"site": {"start": "https://a.example/"}})
    client = serve()
    for shown in (visit(client, "/owner/login", token=TOKEN), visit(client, "/owner/")):
        assert (shown.url.path, shown.texts("h1")) == ("/owner", ["For the owner"])
        assert "searchbot crawl test" in shown.text


def test_deciding_twice_says_so_and_an_approved_page_waits_no_more(write_vertical, serve):
    vertical, url = write_vertical(sources={"site": {"start": "https://a.example/"}}), "https://a.example/tip"
    with Database(vertical.data, create=True) as db:
        Submissions(db).add(url, "Tip", 0)
        [waiting] = Submissions(db).all()
    client = serve()
    client.headers.update(OWNER)
    for action, message in (("approve", "Approved"), ("reject", "already been decided")):
        shown = Shown(client, client.post("/owner/submissions", data={"id": waiting.id, "action": action}))
        assert message in shown.texts("[role=status]")[0]
    assert "with the next crawl" in suggest(client, url).text
    assert not visit(client, "/owner").texts(".submission")


@pytest.mark.parametrize(
    ("source", "said"),
    [({"kind": "news"}, "this page is not one"), ({"headers": {"X-Key": "${UNSET_KEY}"}}, "not available just now")],
)
def test_a_visitor_is_told_of_a_page_that_is_no_article_and_not_of_the_owners_variables(
    site, write_vertical, serve, source, said
):
    site["/section"] = page("Sport", links=[f"/{n}" for n in range(30)])
    write_vertical(sources={"site": {"start": site.url(), **source}})
    shown = suggest(serve(), site.url("/section"))
    assert (said in shown.text, "UNSET_KEY" in shown.text) == (True, False)


def test_the_owner_sees_each_guess_with_its_examples_and_the_line_that_overrules_it(site, crawl, serve):
    site["/"], site.fallback = article("Front", links=["/old", "/older"]), page("Sorry", "No such page here.")
    crawl()
    client = serve()
    client.headers.update(OWNER)
    shown = visit(client, "/owner")
    assert shown.texts(".guess .tag, .guess .count") == ["Missing page", "2 URLs"]
    assert shown.texts(".guess code") == [f'trust = ["{site.address}:{site.port}/*"]']
    client.headers["Accept-Language"] = "de"
    assert "Fehlerseite mit Status 200" in shown.click(site.address, ".guess").texts("[role=status]")[0]
