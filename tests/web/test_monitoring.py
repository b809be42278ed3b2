import threading
import time

import pytest

from search.admin.import_ import Importer
from search.document import Document
from search.index.indexer import Indexer, catch_up
from search.store.database import Database
from search.store.sources import SourceRow, SourceTable
from search.web import reloading
from tests.site import status
from tests.web.reading import OWNER, samples, visit

SOURCES = {"site": {"start": "https://a.example/"}}
TIDE = (Document("https://a.example/1", "Tide tables"), "site")


def test_health_and_metrics_tell_when_the_crawl_or_the_indexer_has_stalled(write_vertical, store, serve, monkeypatch):
    vertical, now = write_vertical(sources=SOURCES), time.time()
    store(vertical, [TIDE])
    client = serve()
    with Database(vertical.data) as db:
        with db.transaction():
            SourceTable(db).save(SourceRow("site", fetches=7, errors=2, heartbeat=now))
        Importer(vertical, db).add_documents([(Document("https://a.example/2", "Ferry sails"), "site", now)], now)
        assert client.get("/health").json() == {"status": "ok", "documents": 2}

        monkeypatch.setattr(time, "time", lambda: now + 3600)
        answer = client.get("/health")
        assert (answer.status_code, answer.json()["stalled"]) == (503, ["crawl", "indexer"])
        assert client.get("/health?stalls=false").status_code == 200
        figures = {name: value for (name, _), value in samples(client.get("/metrics", headers=OWNER)).items()}
        names = ("fetches_total", "fetch_errors_total", "crawl_stalled", "documents", "index_lag_documents")
        assert [figures[f"searchbot_{name}"] for name in names] == [7, 2, 1, 1, 1]
        assert figures["searchbot_index_lag_seconds"] > 3000

        catch_up(vertical, db)
        assert client.get("/health").json()["stalled"] == ["crawl"]


def test_while_a_lost_index_is_built_again_a_search_gets_a_503(write_vertical, serve, monkeypatch):
    vertical, may_build, update = write_vertical(sources=SOURCES), threading.Event(), Indexer.update
    with Database(vertical.data, create=True) as db:
        Importer(vertical, db).add_documents([(*TIDE, time.time())], time.time())
    monkeypatch.setattr(Indexer, "update", lambda *args, **options: may_build.wait(60) and update(*args, **options))
    monkeypatch.setattr(reloading, "_REBUILD_SECONDS", 0)
    client = serve()
    answer = client.get("/api/search?q=tide")
    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "10")
    assert "index is being built" in answer.json()["error"]
    client.headers["Accept-Language"] = "de"
    assert "Suchindex wird gerade aufgebaut" in visit(client, "/search", q="tide").text
    monkeypatch.setattr(reloading, "_REBUILD_SECONDS", 60)
    may_build.set()
    assert client.get("/api/search?q=tide").json()["total"] == 1


def test_a_machine_without_the_store_makes_none_and_names_no_cluster_to_readers(site, write_vertical, serve):
    pytest.importorskip("opensearchpy")
    site.fallback = status(503)
    vertical = write_vertical(engine="opensearch", opensearch={"url": site.url()}, sources=SOURCES)
    client = serve()
    for path in ("/search?q=tide", "/api/search?q=tide", "/feed.atom", "/health"):
        answer = client.get(path)
        assert (answer.status_code, "OpenSearch" in answer.text, str(site.port) in answer.text) == (503, True, False)
    answer = client.get("/indexnow?url=https://a.example/1&key=0a1b2c3d4e5f")
    assert (answer.status_code, "only the search index" in answer.text) == (409, True)
    assert (client.get("/submit").status_code, vertical.data.exists()) == (404, False)
