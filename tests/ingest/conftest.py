"""The frontier, driven in this process by a plain HTTP client: the whole loop but Scrapy, in a tenth of the time."""

import functools
import http.client
import time
from contextlib import ExitStack, closing
from urllib.parse import urljoin, urlsplit

import lxml.html
import pytest

from search import vertical as verticals
from search.extract.kinds import is_html
from search.extract.reading import read
from search.frontier.frontier import Frontier
from search.index.indexer import catch_up
from search.ingest.feed_texts import fill_in, pageless
from search.model import Link, Outcome, Page, Result
from search.store.database import Database
from tests.archive.conftest import command  # noqa: F401
from tests.empty_store import open_store

RESULTS = {304: Result.NOT_MODIFIED, 404: Result.GONE, 410: Result.GONE}


def _connect(host):
    return http.client.HTTPConnection(host, timeout=30)


def fetch(lease, source, now, connect=_connect):
    parts = urlsplit(lease.url)
    connection = connect(parts.netloc)
    path = parts.path + ("?" + parts.query if parts.query else "")
    connection.request("GET", path, headers={"If-None-Match": lease.etag} if lease.etag else {})
    response = connection.getresponse()
    page = Page(lease.url, response.read(), tuple(response.getheaders()), response.status)
    outcome = Outcome(lease, RESULTS.get(page.status, Result.FAILED), now, page.status, f"HTTP {page.status}.")
    if location := page.header("Location"):
        outcome.result, outcome.target = Result.MOVED, urljoin(lease.url, location)
        outcome.permanent = page.status in (301, 308)
    elif page.status == 304:
        outcome.page = page
    elif page.status < 300:
        outcome.result, outcome.page, outcome.reading = Result.PAGE, page, read(page, lease, source, now)
        anchors = lxml.html.fromstring(page.body).xpath("//a[@href]") if page.body and is_html(page) else []
        outcome.links = [Link(urljoin(lease.url, a.get("href")), a.text_content()) for a in anchors]
        outcome.documents = pageless(outcome.reading, source)
        fill_in(outcome)
    return outcome


@pytest.fixture
def quick_crawl(home, site, write_vertical, clock):
    """Like `crawl`, and gives the summaries by source. `alter` may change each outcome, as a pipeline would."""

    def crawl(*, all=False, at_once=4, alter=lambda outcome: None, **keys):
        if keys or not (home / "verticals" / "test.toml").exists():
            write_vertical(sources={"site": {"start": site.url("/"), **keys}})
        vertical = verticals.load("test")
        if not vertical.data.exists():
            open_store(vertical.data).close()

        def now():
            return time.time() + clock.offset

        @functools.cache
        def connect(host):
            return connections.enter_context(closing(_connect(host)))

        frontier, connections = Frontier(vertical, everything=all), ExitStack()
        try:
            frontier.begin(now())
            for _ in range(5000):
                leases = frontier.lease(50, lambda source, host: at_once, now())
                if not leases and frontier.wait(now()) is None:
                    break
                outcomes = [fetch(lease, vertical.sources[lease.source], now(), connect) for lease in leases]
                for outcome in outcomes:
                    alter(outcome)
                frontier.apply(outcomes, now())
            else:
                pytest.fail("the crawl does not end")
            summaries = frontier.finish(now())
        finally:
            connections.close()
            frontier.close()
        with Database(vertical.data) as db:
            catch_up(vertical, db)
        return {summary.source: summary for summary in summaries}

    return crawl
