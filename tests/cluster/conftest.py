"""A cluster on loopback: the coordinator works in `home`, and each worker in a folder that has only the file."""

import json
import shutil
from urllib.parse import urlsplit

import pytest
import tomlkit

from searchbot.cluster.registry import Registry
from searchbot.cluster.status import cluster_status
from tests.cluster.servers import Library, RedisServer, until

_local_crawl = {}


@pytest.fixture
def make_redis(tmp_path):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    servers = []

    def make(*options, **keywords):
        servers.append(RedisServer(tmp_path, *options, **keywords))
        return servers[-1]

    yield make
    for server in servers:
        server.stop()


@pytest.fixture
def server(make_redis):
    return make_redis()


@pytest.fixture
def registry(server):
    return Registry(server.client, "test")


@pytest.fixture
def worker_file(home):
    """Copies the vertical to a machine of that name, whose requests carry the name as their User-Agent."""

    def copy(name, scrapy=(), **keys):
        file = tomlkit.parse((home / "verticals" / "test.toml").read_text(encoding="utf-8")).unwrap()
        path = home / name / "verticals" / "test.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(tomlkit.dumps(file | keys | {"scrapy": {"USER_AGENT": name, **dict(scrapy)}}), encoding="utf-8")
        return path

    return copy


@pytest.fixture
def workers(start, server, worker_file):
    """Starts a worker for each name, and waits until all are there."""

    def start_workers(*names, options=(), **keys):
        started = [start("worker", worker_file(name, **keys), "--redis", server.url, *options) for name in names]
        pids = {str(process.pid) for process in started}
        until(lambda: pids <= {each.name.rpartition(":")[2] for each in cluster_status("test", server.url).workers})
        return started

    return start_workers


@pytest.fixture
def coordinator(start, server):
    return lambda *options: start("crawl", "test", "--redis", server.url, *options)


@pytest.fixture
def library(site, write_vertical):
    write_vertical(sources={"site": {"start": site.url("/"), "per_host": 16}})
    library = Library(site, wait=0.02)
    yield library
    library.go()


@pytest.fixture
def stored(searchbot):
    """What a vertical holds, whatever the port of its site: each searchable document, and each URL's state."""

    def read(name="test"):
        lines = map(json.loads, searchbot("export", name).stdout.splitlines())
        documents = {urlsplit(line["url"]).path: (line["title"], line["text"], line["language"]) for line in lines}
        return documents, json.loads(searchbot("status", name, "--json").stdout)["sources"][0]["states"]

    return read


@pytest.fixture
def local_crawl(make_site, write_vertical, searchbot, stored):
    """What one machine makes of the library."""
    if not _local_crawl:
        site = make_site()
        Library(site)
        write_vertical("local", sources={"site": {"start": site.url("/")}})
        searchbot("crawl", "local")
        _local_crawl["stored"] = stored("local")
    return _local_crawl["stored"]
