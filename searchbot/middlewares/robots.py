"""robots.txt by RFC 9309. Scrapy's own middleware allows everything when the file cannot be fetched."""

import asyncio
import math
import time
from dataclasses import dataclass

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.datatypes import LocalCache

from search import robots, urls
from search.causes import Cause
from search.model import Result
from search.vertical import Source
from searchbot.links import absolute, redirect_target
from searchbot.middlewares import politeness
from searchbot.middlewares.context import Component
from searchbot.middlewares.errors import NETWORK, Abandoned, Fault, NotFetched, explained, status_reason
from searchbot.middlewares.servers import OUTAGE_PAUSE

KEPT_FOR = 3600.0
MAX_REDIRECTS = 5
MAX_ORIGINS = 5000

_UNREACHABLE = Cause("no_robots", "robots.txt is unreachable, so nothing is fetched from the host. %(reason)s")


@dataclass(slots=True)
class _CachedRules:
    answer: asyncio.Task[robots.Rules | NotFetched]
    expires: float = math.inf


class RobotsMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._entries: LocalCache[tuple[str, str], _CachedRules] = LocalCache(MAX_ORIGINS)
        own = self.settings["ROBOTSTXT_USER_AGENT"]
        self._agents = [own] if own else [self.settings["USER_AGENT"] or "", robots.TOKEN]

    async def process_request(self, request: Request) -> None:
        if request.meta.get("is_robots_txt"):
            return
        url, source = self.context.url(request), self.context.source(request)
        is_ignored = source.robots == "ignore" or request.meta.get("dont_obey_robotstxt")
        if is_ignored and source.name and self.context.scope.names_host(url, source.name):
            return
        with self.context.cancellable(request):
            rules = await self._rules(urls.origin(url), source)
        request.meta.update(crawl_delay=min(rules.crawl_delay, politeness.MAX_CRAWL_DELAY), robots=rules)
        if reason := rules.refusal(request.url):
            self.crawler.stats.inc_value("robotstxt/forbidden")
            raise NotFetched(Result.DISALLOWED, reason)

    async def _rules(self, origin: str, source: Source) -> robots.Rules:
        # A source with credentials may be shown another file than one without.
        key = (origin, source.name if source.auth or source.headers or source.ca_file else "")
        entry = self._entries.get(key)
        is_first = entry is None or entry.expires <= time.time()
        if entry is None or is_first:
            entry = self._entries[key] = _CachedRules(asyncio.create_task(self._ask(origin, source, key)))
        answer = entry.answer.result() if entry.answer.done() else await asyncio.shield(entry.answer)
        if isinstance(answer, robots.Rules):
            return answer
        if isinstance(answer, Abandoned):
            raise Abandoned
        # One URL bears the failure of a dead host, and the others wait for a later crawl at no cost.
        is_spared = not is_first and self.context.servers[urls.server(origin)].postponement()
        raise NotFetched(Result.POSTPONED if is_spared else answer.result, answer.reason, answer.status)

    async def _ask(self, origin: str, source: Source, key: tuple[str, str]) -> robots.Rules | NotFetched:
        answer: robots.Rules | NotFetched
        try:
            answer, expires = await self._download(origin, source), time.time() + KEPT_FOR
        except Abandoned as error:
            answer, expires = error, 0.0
        except NotFetched as error:
            answer, expires = self._unreachable(origin, source, error)
        if entry := self._entries.get(key):
            entry.expires = expires
        return answer

    def _unreachable(self, origin: str, source: Source, error: NotFetched) -> tuple[NotFetched, float]:
        """The end of each of the origin's requests, and until when."""
        server = self.context.servers[urls.server(origin)]
        if error.result is Result.REFUSED:
            return error, time.time() + OUTAGE_PAUSE
        if self._other_scheme_works(origin):
            # http and https share a server's pause, and a closed port 80 must not stop a site.
            return NotFetched(Result.FAILED, error.reason, error.status), time.time() + OUTAGE_PAUSE
        if not server.postponement():
            self.context.servers.give_up(server, source, error.reason)
        return error, server.pause.until if server.pause else 0.0

    def _other_scheme_works(self, origin: str) -> bool:
        other = ("http://" if origin.startswith("https:") else "https://") + urls.server(origin)
        answers = (entry.answer for (known, _), entry in self._entries.items() if known == other)
        return any(answer.done() and isinstance(answer.result(), robots.Rules) for answer in answers)

    async def _download(self, origin: str, source: Source) -> robots.Rules:
        url = f"{origin}/robots.txt"
        for hop in range(MAX_REDIRECTS + 1):
            response = await self._get(url, source, is_redirect=hop > 0)
            if response.status >= 500 or response.status == 429:
                raise _postponed(status_reason(response.status), response.status)
            if 200 <= response.status < 300:
                rules = await asyncio.to_thread(robots.Rules, response.body, *self._agents)
                rules.sitemaps = [found for line in rules.sitemaps if (found := absolute(url, line))]
                return rules
            target = redirect_target(response)
            if target is None:
                break
            url = target
        return robots.Rules(b"")

    async def _get(self, url: str, source: Source, *, is_redirect: bool) -> Response:
        meta = {
            "is_robots_txt": True,
            "source": source.name,
            "dont_redirect": True,
            "dont_cache": True,
            "verbatim_url": True,
            "first_bytes": robots.MAX_BYTES + 1,
            "download_timeout": _time_limit(self.crawler),
        }
        request = Request(url, meta=meta)
        self.crawler.stats.inc_value("robotstxt/request_count")
        try:
            if is_redirect and (block := self.context.scope.blocks(urls.normalise(url))):
                raise NotFetched(Result.REFUSED, block.reason)
            return await self.crawler.engine.download_async(request)
        except Abandoned:
            raise
        except Exception as raised:
            error = explained(raised, request)
            is_about_host = error is raised or error.fault in (Fault.SETUP, Fault.CONNECTION)
            if is_about_host and not is_redirect:
                raise error from None
            raise _postponed(error.reason, is_network=error.fault is not None) from None


def _postponed(reason: str, status: int | None = None, *, is_network: bool = False) -> NotFetched:
    cause = Cause(NETWORK.name, _UNREACHABLE.template) if is_network else _UNREACHABLE
    return NotFetched(Result.POSTPONED, cause(reason=reason), status)


def _time_limit(crawler: Crawler) -> float:
    """Short, so that a dead host costs little, unless the owner has set a limit for slow servers."""
    limit = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
    return min(limit, max(politeness.RETRY_WINDOW, limit / 6))
