"""What the fork server does once, so that no fork has to. None of it may start a thread or read a fork's settings."""

import importlib
import pkgutil
import sys
import tempfile
import threading
from pathlib import Path

import search
from search.admin.import_ import Importer
from search.index.indexer import catch_up
from search.store.database import Database
from search.vertical import load
from tests.extract.bodies import NOW, framed, news, reading
from tests.site import prose

MODULES = (
    "fastapi",
    "feedparser",
    "htmldate",
    "jinja2",
    "rich.progress",
    "scrapy.cmdline",
    "scrapy.core.downloader.handlers.http11",
    "scrapy.core.engine",
    "scrapy.logformatter",
    "scrapy.pqueues",
    "scrapy.squeues",
    "search.extract.files.pdf",
    "search.semantic.embedder",
    "searchbot.cluster.coordinator",
    "searchbot.cluster.worker",
    "searchbot.pipelines",
    "searchbot.runner.launch",
    "trafilatura",
)
PACKAGES = (
    "scrapy.commands",
    "scrapy.downloadermiddlewares",
    "scrapy.extensions",
    "scrapy.spidermiddlewares",
    "searchbot.adding",
    "searchbot.cli",
    "searchbot.leases",
    "searchbot.middlewares",
    "searchbot.rendering",
)


def warm_up():
    _import_modules()
    _read_index_and_search()
    assert threading.active_count() == 1
    assert {"twisted.internet.reactor", "prometheus_client"}.isdisjoint(sys.modules)


def _import_modules():
    for name in MODULES:
        importlib.import_module(name)
    for package in map(importlib.import_module, PACKAGES):
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            try:
                importlib.import_module(module.name)
            except ImportError:  # It needs an extra.
                continue


def _read_index_and_search():
    """That loads the language model, compiles patterns, and builds the vertical file's validators."""
    page = framed(f"<article><h1>Harbour reopens</h1><p>3 March 2026, 10:00</p><p>{prose(0)}</p></article>")
    documents = [read(page).document for read in (reading, news)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "warm.toml")
        path.write_text('[sources.daily]\nstart = "https://daily.example/"', encoding="utf-8")
        vertical = load(path)
        with Database(vertical.data, create=True) as db:
            Importer(vertical, db).add_documents([(each, None, None) for each in documents], NOW)
            catch_up(vertical, db)
        with search.open(path) as opened:
            assert opened.search("harbour").hits
