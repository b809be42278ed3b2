"""The search box on another site's page, in the system's Chromium."""

import gzip
import time

import pytest
from playwright.sync_api import expect

from search.document import Document, Section
from search.querylog.report import report
from tests.site import Reply, prose
from tests.web.reading import MARKUP, OWNER, PATIENCE, TOKEN, visit

MOORING, FEES = f"Mooring needs a permit. {prose(1)}\n", f"The mooring fee is due in May. {prose(2)}"


@pytest.fixture
def vertical(site, write_vertical, store):
    sources = {"guide": {"start": site.url(), "tags": ["official"]}, "blog": {"start": "https://blog.example/"}}
    vertical = write_vertical(cors_origins=[site.url("")], query_log="30d", sources=sources)
    sections = [
        Section(0, len(MOORING), "permits", ("Harbour guide", "Permits")),
        Section(len(MOORING), len(MOORING + FEES), "fees", ("Harbour guide", "Fees")),
    ]
    guide = Document(site.url("/guide"), MOORING + FEES, "Harbour guide", language="en", sections=sections)
    post = Document("https://blog.example/1", f"My mooring and the ferry {MARKUP}", f"Diary {MARKUP}", language="en")
    store(vertical, [(guide, "guide"), (post, "blog")])
    return vertical


@pytest.fixture
def client(vertical, serve):
    return serve()


@pytest.fixture
def open_site(site, client, browser):
    """open_site(attributes) opens a page that has the script tag, under a strict Content-Security-Policy."""
    contexts, server = [], str(client.base_url).rstrip("/")

    def open_site(attributes="", **options):
        policy = {"Content-Security-Policy": f"default-src 'none'; script-src {server}; connect-src {server}"}
        tag = f'<script src="{server}/widget.js" {attributes} defer></script>'
        head = '<!doctype html><meta name="viewport" content="width=device-width">'
        site["/"] = site["/guide"] = Reply(f"{head}<body>{tag}<input aria-label=Comment>", headers=policy)
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE)
        page.goto(site.url())
        return page

    yield open_site
    for context in contexts:
        context.close()


def test_a_reader_finds_a_section_by_keyboard_and_only_the_finished_query_is_logged(open_site, site, vertical, client):
    page = open_site()
    page.get_by_label("Comment").press("/")
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.keyboard.press("Control+k")
    page.keyboard.type("moor")
    expect(page.get_by_role("status")).to_have_text("2 results")
    expect(page.get_by_role("group", name="Diary")).to_contain_text(MARKUP)
    everything = page.get_by_role("link", name="Show all results").get_attribute("href")
    page.keyboard.type("ing harbour")
    guide = page.get_by_role("group", name="Harbour guide")
    expect(guide.locator(".title mark")).to_have_text("Harbour")
    expect(guide.locator(".snippet mark")).to_have_text(["Mooring", "mooring"])
    expect(guide.locator(".path")).to_have_text(["Permits", "Fees"])
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("option", selected=True)).to_contain_text("Fees")
    with page.expect_response("**/api/opened?*"):
        page.evaluate("addEventListener('click', (event) => event.preventDefault(), { once: true })")
        page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.keyboard.press("Control+k")
    page.keyboard.press("Enter")
    expect(page).to_have_url(site.url("/guide#fees"))

    client.get("/owner", headers=OWNER)  # It writes the log out.
    assert [row.query for row in report(vertical, 10, time.time()).commonest] == ["mooring harbour"]
    assert visit(client, everything).texts("h1") == ["2 results"]


def test_a_late_answer_replaces_no_newer_one_and_an_unreachable_server_is_said_so(open_site):
    page, held = open_site(), []
    page.route("**/api/search?q=permit*", lambda route: held.append(route))
    page.get_by_role("button", name="Search").click()
    with page.expect_request("**/api/search?q=permit*"):
        page.get_by_role("combobox").fill("permit")
    page.get_by_role("combobox").fill("ferry")
    expect(page.locator(".title")).to_contain_text(["Diary"])
    held[0].continue_()

    page.context.set_offline(True)
    expect(page.locator(".title")).to_contain_text(["Diary"])
    page.get_by_role("combobox").fill("fee")
    expect(page.get_by_role("status")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".title")).to_have_text(["Harbour guide"])


def test_on_a_german_phone_it_fills_the_screen_and_keeps_to_its_tag(open_site):
    page = open_site('data-tag="official"', locale="de-DE", color_scheme="dark", viewport={"width": 320, "height": 640})
    page.get_by_role("button", name="Suchen").click()
    page.get_by_role("combobox", name="Suchbegriffe").fill("moorign ")
    expect(page.get_by_role("status")).to_contain_text("1 Treffer")
    expect(page.get_by_role("status")).to_contain_text("Treffer für „mooring")
    assert page.get_by_role("dialog").bounding_box() == {"x": 0, "y": 0, "width": 320, "height": 640}
    expect(page.get_by_role("dialog")).to_have_css("background-color", "rgb(29, 34, 33)")


def test_the_script_is_small_and_the_owner_sees_its_tag_and_which_sites_may_use_it(client, site):
    assert len(gzip.compress(client.get("/widget.js").content)) < 15_000
    shown = visit(client, "/owner/login", token=TOKEN)
    assert f'<script src="{client.base_url.join("/widget.js")}" defer></script>' in shown.texts("pre")
    assert shown.texts(".sites li") == [f"Allowed {site.url('')}", "Not allowed https://blog.example"]
