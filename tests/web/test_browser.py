"""A reader and the owner, in the system's Chromium."""

import pytest
from playwright.sync_api import expect

from tests.site import article, prose
from tests.web.reading import PATIENCE, TOKEN


@pytest.fixture
def tab(browser):
    """tab(client) opens the front page. Any error on the console fails the test."""
    errors, contexts = [], []

    def tab(client, **options):
        contexts.append(browser.new_context(base_url=str(client.base_url), **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto("/")
        return page

    yield tab
    for context in contexts:
        context.close()
    assert errors == []


def test_a_reader_completes_searches_pages_and_filters(news, tab):
    page = tab(news)
    box = page.get_by_role("combobox", name="Search terms")
    box.fill("harbo")
    expect(page.get_by_role("option")).to_have_text(["harbour"])
    box.press("ArrowDown")
    box.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("23 results")
    page.get_by_role("link", name="Filters", exact=True).press("Enter")
    expect(page.get_by_role("complementary", name="Filters")).to_be_focused()
    page.get_by_role("link", name="Page 3").click()
    expect(page.locator(".hit")).to_have_count(3)
    page.get_by_role("link", name="The Post 5").click()
    expect(page.locator(".hit .source")).to_have_text(["The Post"] * 5)
    page.go_back()
    expect(page.locator(".hit")).to_have_count(3)


def test_a_german_phone_needs_no_javascript_and_no_sideways_scrolling(news, tab):
    page = tab(news, java_script_enabled=False, locale="de-DE", viewport={"width": 320, "height": 640})
    page.get_by_label("Suchbegriffe").fill("harbour")
    page.get_by_role("button", name="Suchen").click()
    page.get_by_role("link", name="Filter", exact=True).click()
    page.get_by_role("link", name="The Post 5").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("5 Treffer")
    for path in ("/", "/search?q=*&page=2", "/advanced", "/help", "/history?url=post.example/1"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path


def test_a_reader_sees_the_copy_and_the_edit_and_the_owner_approves_their_suggestion(
    site, make_site, crawl, serve, tab, why
):
    tracker = make_site()
    head = f'<link rel="stylesheet" href="{tracker.url("/s.css")}"><script src="{tracker.url("/s.js")}"></script>'
    text = f'{prose(1)}<img src="{tracker.url("/i.png")}"><script>document.title = "ran"</script>'
    site["/"], site["/tip"] = article("Mayor admits error", text, head=head), article("A reader's tip")
    crawl()
    site["/"] = article("Mayor denies error", text, head=head)
    crawl()
    page = tab(serve())

    page.goto("/search?q=mayor")
    page.get_by_role("link", name="Stored copy").click()
    expect(page.locator("h1 mark")).to_have_text("Mayor")
    page.get_by_role("link", name="Original page").click()
    expect(page).to_have_title("Mayor denies error")
    page.get_by_role("link", name="Back to the text").click()
    assert tracker.seen == []
    page.get_by_role("link", name="History").click()
    expect(page.locator("h3 del")).to_contain_text("admits")
    expect(page.locator("h3 ins")).to_contain_text("denies")

    page.get_by_role("link", name="Suggest a page").click()
    page.get_by_label("Address of the page").fill(site.url("/tip"))
    page.get_by_role("button", name="Suggest").click()
    expect(page.get_by_role("status")).to_contain_text("waits for the owner")
    page.goto(f"/owner/login?token={TOKEN}")
    expect(page.get_by_role("img", name="Pages per day")).to_be_visible()
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("status")).to_contain_text("Approved")
    assert why(site.url("/tip")).state == "queued"
