"""Several sites and one vertical, so that one crawl can serve a whole module of tests."""

import itertools
import os
import socket
import ssl
import subprocess
import time

import tomlkit

import search
from tests import preloaded
from tests.conftest import ROOT
from tests.site import Reply, Site, article

STAND_IN_DNS = {"SPIDER_MODULES": ["tests.crawl.resolver"]}


class World:
    def __init__(self, home):
        self.home = home
        self.path = home / "verticals" / "test.toml"
        self.path.parent.mkdir()
        self.sites, self.sources = {}, {}
        kept = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        self.environment = {**kept, "SEARCHBOT_HOME": str(home), "PYTHONPATH": str(ROOT)}

    def __getitem__(self, name):
        return self.sites[name]

    def site(self, name, pages=(), robots=None, *, tls=None, source=True, **keys):
        """A site whose front page links to `pages`, each an article, and a source that starts there."""
        site = self.sites[name] = Site(tls=tls)
        site["/"] = article(f"{name} home", links=pages)
        for path in pages:
            site[path] = article(f"{name} {path}")
        if robots is not None:
            site["/robots.txt"] = Reply(robots, type="text/plain") if isinstance(robots, str) else robots
        if source:
            self.sources[name] = {"start": site.url("/"), **keys}
        return site

    def write(self, **keys):
        self.path.write_text(tomlkit.dumps({"delay": 0, **keys, "sources": self.sources}), encoding="utf-8")

    def start(self, *arguments, program="searchbot", **options):
        return preloaded.start(program, *arguments, cwd=self.home, env=self.environment, **options)

    def run(self, *arguments, code=0, program="searchbot"):
        done = preloaded.run(program, *arguments, cwd=self.home, env=self.environment)
        assert done.returncode == code, done.stderr
        return done

    def scrapy(self, *arguments, code=0):
        (self.home / "scrapy.cfg").write_bytes((ROOT / "scrapy.cfg").read_bytes())
        return self.run(*arguments, code=code, program="scrapy")

    def why(self, url):
        with search.open(self.path) as vertical:
            return vertical.why(url)

    def state(self, name, path):
        return self.why(self[name].url(path)).state

    def document(self, url):
        with search.open(self.path) as vertical:
            return vertical.document(url)

    def find(self, query):
        with search.open(self.path) as vertical:
            return sorted(hit.url for hit in vertical.search(query, limit=1000).hits)

    def close(self):
        for site in self.sites.values():
            site.close()


def ended(process, code=0):
    try:
        stdout, stderr = process.communicate(timeout=150)
    finally:
        process.kill()
    assert process.returncode == code, stderr
    return subprocess.CompletedProcess(process.args, code, stdout, stderr)


def gaps(seen):
    return [later - earlier for earlier, later in itertools.pairwise(sorted(request.time for request in seen))]


def in_turn(*replies):
    """Gives the replies one after another, and then the last one again."""
    left = list(replies)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


def until(condition, seconds=90):
    """A condition that is dear to test, such as a search, is tested less often."""
    deadline, spent = time.monotonic() + seconds, time.thread_time()
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(min(max(20 * (time.thread_time() - spent), 0.02), 0.25))
        spent = time.thread_time()


def served_by(authority, name="127.0.0.1"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name).configure_cert(context)
    return context


def refusing_socket():
    """It is bound and does not listen, so its port refuses connections and nobody else can take it."""
    bound = socket.socket()
    bound.bind(("127.0.0.1", 0))
    return bound
