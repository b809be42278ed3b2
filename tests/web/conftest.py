"""A real server on loopback, and a small newsroom's documents to serve."""

import threading
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

import httpx
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright
from scrapy.settings import Settings

from search import vertical as verticals
from search.admin.import_ import Importer
from search.document import Document
from search.index.indexer import catch_up
from search.web.app import create_app
from search.web.options import ServerOptions
from searchbot.rendering.installed import browser_path
from searchbot.runner.fetch import fetch
from searchbot.service.listening import listen
from tests.empty_store import open_store
from tests.site import prose
from tests.web.reading import MARKUP, PATIENCE, TOKEN

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser():
    chromium = browser_path(Settings()) or pytest.skip("there is no Chromium on the PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=QUIET) as browser:
        yield browser


@contextmanager
def _serving(names, scratch, **options):
    files = tuple(verticals.path_of(name).absolute() for name in names)
    app = create_app(ServerOptions(files, fetch, TOKEN, scratch, frozenset({"localhost"}), **options))
    with listen("127.0.0.1", 0) as listener:
        server = uvicorn.Server(uvicorn.Config(app, ws="none", log_config=None))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(30)


def _client(address):
    return httpx.Client(base_url=address, timeout=120, follow_redirects=True, trust_env=False, verify=False)


@pytest.fixture
def serve(tmp_path_factory):
    """serve(name, ...) serves verticals as if bound to loopback, and gives a client for them."""
    with ExitStack() as stack:

        def serve(*names, **options):
            address = stack.enter_context(_serving(names or ["test"], tmp_path_factory.mktemp("scratch"), **options))
            return stack.enter_context(_client(address))

        yield serve


def _store(vertical, documents, now=1_780_000_000):
    with open_store(vertical.data) as db:
        Importer(vertical, db).add_documents([(*pair, now) for pair in documents], now)
        catch_up(vertical, db)


@pytest.fixture
def store():
    """store(vertical, [(Document, source), ...]) makes the documents searchable."""
    return _store


@pytest.fixture(scope="session")
def newsroom(tmp_path_factory):
    """The path of a vertical that no test changes."""
    path = tmp_path_factory.mktemp("newsroom") / "news.toml"
    path.write_text('title = "Harbour News"', encoding="utf-8")

    def story(url, title, source, month=6, day=1, text=None, **fields):
        published = datetime(2025, month, day, 12, tzinfo=UTC).timestamp()
        fields = {"text": text or f"{title}. {prose(title)}", "language": "en", **fields}
        return Document(url, title=title, published=published, **fields), source

    wire = "The lighthouse keeper retires. " + prose("wire", 240)
    documents = [
        *(story(f"https://daily.example/{n}", f"Harbour report {n}", "daily", 1 + n % 3, n) for n in range(1, 19)),
        *(story(f"https://post.example/{n}", f"Harbour ferries {n}", "The Post", 4, n) for n in range(1, 6)),
        story("https://daily.example/keeper", "Keeper retires", "daily", text=wire),
        story("https://post.example/keeper", "Keeper retires", "The Post", text=wire),
        story("https://daily.example/caf%C3%A9", "Hospital café opens", "daily", 7, authors=["Ada Lund"]),
        story("https://bote.example/hafen", "Häuser am Hafen", "bote", language="de", type="pdf"),
        story("https://daily.example/private", "Members only", "daily", noarchive=True),
        story("https://daily.example/x?a=1&b=%22", f"Markup {MARKUP}\x0b", MARKUP, authors=[MARKUP]),
    ]
    _store(verticals.load(path), documents)
    return path


@pytest.fixture(scope="module")
def news_address(newsroom, tmp_path_factory):
    with _serving([newsroom], tmp_path_factory.mktemp("scratch")) as address:
        yield address


@pytest.fixture
def news(news_address):
    """A new client of the module's server."""
    with _client(news_address) as client:
        yield client
