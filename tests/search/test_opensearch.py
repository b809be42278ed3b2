"""The OpenSearch engine, on one real node. All its tests are in this file, so that a run starts only one."""

import base64
import http.client
import json
import ssl
import threading
import uuid
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

import search
from search import vertical as verticals
from search.document import Section
from search.errors import IndexRefusedError, IndexUnavailableError, NotCrawledError
from search.index import background, entries
from search.index.backends import open_engine
from search.index.background import BackgroundIndexer
from search.index.indexer import compare, rebuild
from search.rank.federated import MetaSearch
from search.store.database import Database
from tests.opensearch_node import Node, installed
from tests.search import test_contract, test_indexer, test_parser, test_reference, test_results
from tests.search.test_indexer import until
from tests.site import page, prose
from tests.web.conftest import serve  # noqa: F401

PASSWORD = "pässword-51"

# What every engine must do.
shop, pages, town = test_parser.shop, test_reference.pages, test_results.town
for module, names in {
    test_contract: "",
    test_parser: "test_tags_and_declared",
    test_reference: "test_an_example",
    test_results: (
        "test_counts",
        "test_pages_of",
        "test_a_suggestion",
        "test_completions",
        "test_similar",
        "test_the_copies",
    ),
    test_indexer: ("test_compare", "test_searches_use_the_old", "test_an_index_ahead", "test_an_index_of_another_an"),
}.items():
    globals().update({name: test for name, test in vars(module).items() if name.startswith(names or "test_")})


@pytest.fixture(scope="module")
def node():
    pytest.importorskip("opensearchpy")
    source = installed() or pytest.skip("there is no opensearch on the PATH, and no OPENSEARCH_HOME")
    with closing(Node(source)) as node:
        node.start()
        node.wait()
        yield node


@pytest.fixture(scope="module")
def engine():
    return "opensearch"


@pytest.fixture(scope="module")
def engine_settings(node):
    return lambda: settings(node.url)


def settings(url, **keys):
    keys = {"url": url, "index": uuid.uuid4().hex, **keys}
    return "".join(f"opensearch.{name} = {json.dumps(value)}\n" for name, value in keys.items())


class Proxy(ThreadingHTTPServer):
    """Stands before the node. `fault` may answer a request, or change it, in the node's place."""

    def __init__(self, node, tls=None):
        super().__init__(("127.0.0.1", 0), Forwarding)
        self.node, self.fault = node, lambda request: None
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class Forwarding(BaseHTTPRequestHandler):
    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, content = self.server.fault(self) or self.forward(self.body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def forward(self, body):
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.node.port)) as connection:
            connection.request(self.command, self.path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, json.load(response)

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(node):
    with closing(Proxy(node)) as proxy:
        yield proxy


@pytest.fixture
def shelf_at(make_shelf):
    return lambda url, **keys: make_shelf("opensearch", "", lambda: settings(url, **keys))


def indexes(node, shelf):
    return list(node.ask("GET", f"/{shelf.vertical.opensearch.index}*/_alias"))


def test_a_machine_with_only_the_vertical_file_searches_and_serves(node, home, site, write_vertical, searchbot, serve):  # noqa: F811
    site["/"] = page("Harbour news", f"The harbour reopens. {prose(1)}", ["/ferry"])
    site["/ferry"] = page("Ferry", f"A ferry leaves the harbour. {prose(2)}")
    cluster = {"url": node.url, "index": "town", "shards": 2}
    write_vertical(engine="opensearch", opensearch=cluster, sources={"site": {"start": site.url("/")}})
    searchbot("crawl", "test")
    searchbot("check", "test")
    assert site.url("/ferry") in searchbot("export", "test", "--query", "ferry").stdout
    with search.open("test") as crawler:
        expected = crawler.search("harbor", match="best", counts=True)
    (home / "data").rename(home / "elsewhere")

    with search.open("test") as vertical:
        assert vertical.search("harbor", match="best", counts=True) == expected and expected.total == 2
        assert vertical.document(site.url("/ferry")).title == "Ferry"
        assert [hit.title for hit in vertical.similar(site.url("/ferry")).hits] == ["Harbour news"]
        for needs_store in (vertical.why, vertical.history, vertical.stored_copy):
            with pytest.raises(NotCrawledError, match="on the machine that crawls"):
                needs_store(site.url("/"))
    client = serve()
    for path in ("/?q=ferry", "/api/search?q=ferry", "/feed.atom?q=ferry", "/api/passages?q=ferry"):
        assert site.url("/ferry") in client.get(path).text, path
    assert client.post("/submit", data={"url": site.url("/new")}).status_code != 500
    assert "belongs to another store" in searchbot("crawl", "test", code=1).stderr
    assert site.url("/ferry") in searchbot("search", "test", "ferry").stdout


def test_an_index_of_another_store_or_program_is_refused_and_left_alone(node, shelf_at):
    first, second = (shelf_at(node.url, index="shared") for _ in range(2))
    first.fill(a="harbour")
    second.store("b", "ferry")
    for attempt in (second.index, lambda: rebuild(second.vertical, second.db), lambda: second.search("harbour")):
        with pytest.raises(IndexRefusedError, match="belongs to another store"):
            attempt()
    assert first.found("*") == {"a"}
    node.ask("PUT", "/logs/_doc/1?refresh", {"line": "kept"})
    with pytest.raises(IndexRefusedError, match="another program"):
        shelf_at(node.url, index="logs").fill(a="harbour")
    assert node.ask("GET", "/logs/_count")["count"] == 1


def test_a_rebuild_swaps_the_alias_and_leaves_one_index(node, shelf):
    shelf.fill(a="harbour")
    (old,) = indexes(node, shelf)
    open_engine(shelf.vertical, shelf.db).start_afresh()  # As a rebuild that was killed leaves it.
    assert rebuild(shelf.vertical, shelf.db) == 1
    (new,) = indexes(node, shelf)
    assert new != old
    node.ask("DELETE", f"/{new}")
    assert shelf.found("harbour") == {"a"}


def test_a_late_write_does_not_undo_a_newer_one(shelf):
    shelf.fill(a="harbour", b="island")
    old = [shelf.stored("a"), shelf.stored("b")]
    shelf.delete("b")
    shelf.fill(a="ferry")
    engine = open_engine(shelf.vertical, shelf.db)
    state = engine.resume()
    engine.write([entries.entry(each, [], 0.0, shelf.vertical) for each in old], {each.id: each.change for each in old})
    engine.publish(state)
    assert compare(shelf.vertical, shelf.db) == [] and shelf.found("ferry") == {"a"}


def test_writes_that_are_rejected_in_whole_or_in_part_are_sent_again(proxy, shelf_at, monkeypatch):
    monkeypatch.setattr("search.index.engines.opensearch.bulk._PAUSES", (0, 0))
    rejected = {"index": {"status": 429, "error": {"type": "rejected_execution_exception", "reason": "queue full"}}}

    def all_but_the_first(request):
        items = request.forward(request.body.split(b"\n", 2)[2])[1].get("items", [])
        return 200, {"items": [rejected, *items]}

    faults = [lambda _: (429, {}), all_but_the_first, lambda _: None, lambda _: (413, {})]
    proxy.fault = lambda request: faults.pop(0)(request) if faults and "_bulk" in request.path else None
    shelf = shelf_at(proxy.url)
    shelf.fill(a="one", b="two")
    shelf.fill(c="three", d="four")
    assert not faults and shelf.found("*") == set("abcd")
    faults += [all_but_the_first] * 3
    with pytest.raises(IndexUnavailableError, match="queue full"):
        shelf.fill(e="five")
    shelf.index()
    assert shelf.found("*") == set("abcde")


def test_an_outage_delays_indexing_and_is_shown(proxy, shelf_at, serve, monkeypatch):  # noqa: F811
    shelf = shelf_at(proxy.url)
    shelf.fill(a="harbour one")
    client = serve(shelf.path)
    proxy.fault = lambda _: (503, {})
    with closing_indexer(shelf) as indexer:
        shelf.store("b", "harbour two")
        until(indexer.hurry)  # The crawl does not wait.
        assert "Indexing waits" in indexer.keep_running()[0]
        with search.open(shelf.path) as vertical:
            status = vertical.status()
        assert status.unindexed == 1 and "HTTP 503" in status.warnings[0]
        answer = client.get("/api/search?q=harbour")
        assert answer.status_code == 503 and "OpenSearch is not available" in answer.text
        proxy.fault = lambda _: None
        until(lambda: shelf.found("harbour") == {"a", "b"})
        proxy.fault = lambda _: (503, {})
        monkeypatch.setattr(background, "_LAST_TIMEOUT", 0)
        with pytest.raises(IndexUnavailableError, match="All pages are stored"):
            indexer.finish()


@contextmanager
def closing_indexer(shelf):
    indexer = BackgroundIndexer(shelf.vertical)
    indexer.start()
    try:
        yield indexer
    finally:
        indexer.abort()


@pytest.mark.parametrize("partial", [{"_shards": {"total": 2, "successful": 1, "failed": 1}}, {"timed_out": True}])
def test_an_answer_from_some_of_the_shards_is_no_answer(proxy, shelf_at, partial):
    shelf = shelf_at(proxy.url)
    shelf.fill(a="harbour")
    proxy.fault = lambda request: (
        (200, request.forward(request.body)[1] | partial) if "_search" in request.path else None
    )
    with pytest.raises(IndexUnavailableError, match="Only a part"):
        shelf.search("harbour")


def test_tls_and_a_password(node, shelf_at, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(ca_file := str(tmp_path / "ca.pem"))
    right = "Basic " + base64.b64encode(f"ann:{PASSWORD}".encode()).decode()
    monkeypatch.setenv("RIGHT", PASSWORD)
    monkeypatch.setenv("WRONG", f"not-{PASSWORD}")
    with closing(Proxy(node, tls)) as proxy:
        proxy.fault = lambda request: None if request.headers["Authorization"] == right else (401, {})
        shelf = shelf_at(proxy.url, user="ann", password="${RIGHT}", ca_file=ca_file)
        shelf.fill(a="harbour")
        assert shelf.found("harbour") == {"a"}
        for keys, advice in (({"ca_file": ca_file}, "opensearch.password"), ({}, "opensearch.ca_file")):
            with pytest.raises(IndexRefusedError, match=advice) as raised:
                BackgroundIndexer(shelf_at(proxy.url, user="ann", password="${WRONG}", **keys).vertical).start()
            assert PASSWORD not in str(raised.value)


def test_verticals_on_one_cluster_are_searched_as_one(node, shelf_at):
    whole, north, south = shelf_at(node.url, shards=3), shelf_at(node.url), shelf_at(node.url)
    for number in range(12):
        host, part = ("north", north) if number < 8 else ("south", south)
        words = "harbour " * (1 + number % 4) + "ferry " * (number in (0, 8, 9, 10, 11)) + "filler " * (3 - number % 4)
        for shelf in (whole, part):
            shelf.store(f"https://{host}.example/{number}", f"{words} {prose(number, 60)}")
    for shelf in (whole, north, south):
        shelf.index()
    for query in ("harbour OR ferry", '"harbour ferry"', "ferry"):
        one = whole.search(query, limit=20, counts=True)
        merged = MetaSearch([north.searcher, south.searcher]).search(query, limit=20, counts=True)
        assert (merged.total, merged.counts) == (one.total, one.counts)
        scores = {hit.url: hit.score for hit in merged.hits}
        assert scores == pytest.approx({hit.url: hit.score for hit in one.hits}, rel=0.03)
        assert list(scores.values()) == sorted(scores.values(), reverse=True)


def test_more_matches_or_endings_than_one_request_holds(shelf, monkeypatch):
    monkeypatch.setattr("search.index.engines.opensearch.snapshot._WINDOW", 3)
    shelf.fill(**{str(number): f"harbour {prose(number, 24)}" for number in range(7)})
    shelf.fill(many=" ".join(f"old word{number}" for number in range(1500)))
    assert len(shelf.found("harbour")) == len(set(shelf.ranked("harbour"))) == 7
    assert shelf.found("old-word*") == {"many"}


def test_a_long_question_in_two_languages_stays_within_the_clusters_limit(shelf):
    question = " ".join(f"{a}{b}{c}ing" for a in "bdfgklmnpr" for b in "aiou" for c in "lmp")
    for language in ("en", "de"):
        shelf.store(language, question, title=question, language=language)
    shelf.index()
    assert shelf.search(question).total == shelf.search(question, match="best").total == 2


def test_a_dotted_name_is_completed(shelf):
    shelf.store("text", "Call os.pardir, or os pathlib.")
    shelf.add("api", "join", sections=[Section(0, 4, "os.path.join", ("join",))])
    assert shelf.searcher.complete("os.pa") == ["os.pardir", "os.path.join"]
    assert shelf.ranked("path.jo", prefix=True) == ["api"]


def test_the_index_is_named_after_the_vertical_by_default(node, tmp_path):
    (path := tmp_path / "Town News.toml").write_text(f'engine = "opensearch"\nopensearch.url = "{node.url}"', "utf-8")
    with search.open(path) as vertical, pytest.raises(IndexUnavailableError, match=r"is missing.*searchbot crawl"):
        vertical.search("harbour")
    with Database(verticals.load(path).data, create=True) as db:
        rebuild(verticals.load(path), db)
    assert node.ask("GET", "/town-news/_count")["count"] == 0
