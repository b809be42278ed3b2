"""A vertical that tests fill through the store, on each engine."""

import time
from contextlib import ExitStack, closing

import pytest

from search import vertical as verticals
from search.admin.import_ import Importer
from search.document import Document
from search.index.indexer import catch_up
from search.rank.searcher import Searcher
from search.store.documents import Documents
from search.store.links import LinkTable
from search.store.urls import Origin
from search.store.writer import DocumentWriter
from tests.empty_store import open_store

HOST = "https://site.example/"


class Shelf:
    """Pages are named by their URL, or by their path on site.example."""

    def __init__(self, folder, engine, settings=""):
        self.path = folder / "shelf.toml"
        self.path.write_text(f'engine = "{engine}"\n{settings}', encoding="utf-8")
        self.vertical = verticals.load(self.path)
        self.db = open_store(self.vertical.data)
        self.searcher = Searcher(self.vertical, self.db)
        self.search = self.searcher.search

    def store(self, name, text, source=None, **fields):
        document = Document(url(name), text, **{"language": "en", **fields})
        Importer(self.vertical, self.db).add_documents([(document, source, None)], time.time())

    def add(self, name, text, **fields):
        self.store(name, text, **fields)
        self.index()

    def fill(self, language="en", **texts):
        for name, text in texts.items():
            self.store(name, text, language=language)
        self.index()

    def index(self):
        catch_up(self.vertical, self.db)

    def stored(self, name):
        return Documents(self.db).at_key(url(name))

    def hide(self, name):
        with self.db.transaction():
            DocumentWriter(self.db).hide(self.stored(name), None)

    def delete(self, name):
        with self.db.transaction():
            DocumentWriter(self.db).delete(self.stored(name).id)

    def link(self, page, anchors):
        """`page` needs no document, like a hub."""
        context = Importer(self.vertical, self.db)._context

        def row(name):
            context.store.urls.save(found := context.row_for(url(name), Origin.IMPORTED, None))
            return found

        with context.transaction(time.time()):
            LinkTable(self.db).replace(row(page), {row(name).id: text for name, text in anchors.items()})

    def ranked(self, query, **options):
        return [hit.url.removeprefix(HOST) for hit in self.search(query, **{"limit": 1000, **options}).hits]

    def found(self, query, **options):
        return {stored.document.url.removeprefix(HOST) for stored in self.searcher.matches(query, **options)}

    def close(self):
        self.searcher.close()
        self.db.close()


def url(name):
    return name if "://" in name else HOST + name


@pytest.fixture(scope="module", params=["whoosh", "tantivy"])
def engine(request):
    return request.param


@pytest.fixture(scope="module")
def engine_settings():
    """Gives the lines that each new vertical file needs for the engine under test."""
    return lambda: ""


@pytest.fixture(scope="module")
def make_shelf(tmp_path_factory, engine_settings):
    def make(engine, settings="", for_engine=engine_settings):
        return shelves.enter_context(closing(Shelf(tmp_path_factory.mktemp("shelf"), engine, for_engine() + settings)))

    with ExitStack() as shelves:
        yield make


@pytest.fixture
def shelf(tmp_path, engine, engine_settings):
    with closing(Shelf(tmp_path, engine, engine_settings())) as shelf:
        yield shelf
