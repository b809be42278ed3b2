"""The spider of one source: a CrawlSpider whose links go into the URL table instead of Scrapy's queue."""

import asyncio
import dataclasses
import time
from collections.abc import AsyncIterator
from typing import Any, Self, cast

from itemadapter import ItemAdapter, is_item
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.spiders import CrawlSpider, Rule
from scrapy.utils.response import _baseurl_cache
from twisted.python.failure import Failure

from search import urls
from search.model import Lease, Link, Outcome, Result, Role, Verdict
from search.vertical import Source
from searchbot.items import DocumentItem, edited
from searchbot.leases import outcomes
from searchbot.links import NOFOLLOW, Found, SourceLinkExtractor
from searchbot.middlewares.errors import Abandoned, NotFetched
from searchbot.spiders import steps
from searchbot.spiders.leased import LeasedSpider, links_of
from searchbot.spiders.steps import Step

MAX_EXTRA_REQUESTS = 50


class SourceSpider(LeasedSpider, CrawlSpider):
    """With no `rules` it follows every link that the source's `include` and `exclude` admit.

    A subclass gives its own `rules` and callbacks. A callback may yield:

    - one item for the page, whose title, text, published, authors, language and description replace the extracted ones;
    - other items, which go to the item pipelines and `-O` but not into the vertical;
    - Requests, which join the URL table with their callback, cb_kwargs and meta. One that a table cannot hold (a POST,
      `dont_filter=True`, values that are not JSON) is fetched at once as a part of the page that yielded it.
    """

    source: Source

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        if not spider.rules:
            spider.rules = (Rule(SourceLinkExtractor(cls.scope, cls.source.name), follow=True),)
            spider._compile_rules()
        return spider

    @classmethod
    def handles_request(cls, request: Request) -> bool:
        try:
            return cls.scope.decide(urls.normalise(request.url)).source == cls.source.name
        except urls.BadURLError:
            return False

    def reader(self, source: str) -> Self:
        return self

    async def read(self, response: Response, outcome: Outcome, found: Found | None) -> list[Any]:
        """Put the page's links on its outcome. Returns its document's item, then the callback's other items."""
        lease = outcome.lease
        if lease.role is Role.PROBE:
            return [DocumentItem(outcome)]
        step = self._step(lease)
        if found and (step.callback or not self._has_plain_rule):
            response = response.replace(cls=HtmlResponse, encoding=found.encoding)
            _baseurl_cache[response] = found.base  # Scrapy looks for <base> only in the first 4 KB.
        items, requests = await self._results(response, step, lease) if step.callback else ([], [])
        links = self._rule_links(response, found, follow=step.follow) if found else []
        if requests or not self._has_plain_rule:
            links = _first_for_each_url([*map(self._link, requests), *links])
        outcome.links = self._within_depth_limit(links, lease)
        own = [item for item in items if _is_about(item, lease)]
        if len(own) != 1:
            return [DocumentItem(outcome), *items]
        return [DocumentItem(outcome, ItemAdapter(own[0]).asdict()), *(item for item in items if item is not own[0])]

    def tell_errback(self, lease: Lease, failed: Response | Failure) -> None:
        if errback := self._step(lease).errback:
            if isinstance(failed, Response):
                request, failed = failed.request, Failure(HttpError(failed))  # type: ignore[no-untyped-call]
                failed.request = request  # type: ignore[attr-defined]
            for _ in self._handle_failure(failed, errback):
                pass

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:  # type: ignore[override, unused-ignore]
        """What a crawl would make of a page, for `scrapy parse`: its document, and a Request for each link followed."""
        url = urls.normalise(response.url)
        if "lease" in response.meta:
            return
        outcome = outcomes.of_response(Lease(0, 0, url, self.source.name, root=url in self.source.start), response)
        if outcome.result is not Result.PAGE or outcome.page is None:
            return
        response.meta["lease"] = outcome.lease
        item, *others = await self.read(response, outcome, await links_of(outcome.page))
        reading = await asyncio.wrap_future(
            self.extractor.submit(outcome.page, outcome.lease, self.source, time.time())
        )
        if reading.verdict is Verdict.DOCUMENT and reading.document:
            item.fill(edited(reading.document, item))
            yield dict(item)
        else:
            self.logger.info("%s is no document: %s", url, reading.reason)
        for other in others:
            yield other
        admitted = SourceLinkExtractor(self.scope, self.source.name).matches
        for link in (*([] if reading.nofollow else outcome.links), *reading.links):
            if not link.refused and admitted(link.url):
                yield Request(link.url)

    @property
    def _has_plain_rule(self) -> bool:
        return not type(self).rules and isinstance(self._rules[0].link_extractor, SourceLinkExtractor)

    def _step(self, lease: Lease) -> Step:
        if step := steps.recorded(self, self._rules, lease.rule):
            return step
        if lease.root:
            is_overridden = type(self).parse_start_url is not CrawlSpider.parse_start_url
            return Step(self.parse_start_url if is_overridden and lease.role is Role.PAGE else None)
        return Step() if self._has_plain_rule else steps.matching(self._rules, lease.url)

    async def _results(self, response: Response, step: Step, lease: Lease) -> tuple[list[Any], list[Request]]:
        """Run the callback, and those of the requests that are part of this page."""
        response.meta.update(step.meta)
        response.cb_kwargs.update(step.cb_kwargs)
        items, requests, extra = [], [], 0
        pending = [self.parse_with_rules(response, step.callback, step.cb_kwargs, follow=False)]
        while pending:
            async for result in pending.pop(0):
                if not isinstance(result, Request):
                    items += [] if result is None else [result]
                elif steps.record(self, result) is not None:
                    requests.append(result)
                elif (extra := extra + 1) > MAX_EXTRA_REQUESTS:
                    raise ValueError(f"A page may need at most {MAX_EXTRA_REQUESTS} requests of its own.")
                else:
                    pending.append(self._fetch_now(result, lease))
        return items, requests

    async def _fetch_now(self, request: Request, lease: Lease) -> AsyncIterator[Any]:
        request.meta.pop("lease", None)
        request.meta["source"] = lease.source
        try:
            if not SourceLinkExtractor(self.scope, lease.source).matches(request.url):
                raise NotFetched(Result.REFUSED, f"{request.url} is out of the vertical's scope.")
            response = await self.crawler.engine.download_async(request)
            if response.status >= 300 and not request.meta.get("handle_httpstatus_all"):
                raise HttpError(response, outcomes.status_reason(response.status))
        except (NotFetched, HttpError) as error:
            if isinstance(error, Abandoned) or not request.errback:
                raise
            failure = Failure(error)  # type: ignore[no-untyped-call]
            failure.request = request  # type: ignore[attr-defined]
            for result in self._handle_failure(failure, request.errback):
                yield result
        else:
            async for result in self.parse_with_rules(response, request.callback, request.cb_kwargs, follow=False):
                yield result

    def _link(self, request: Request) -> Link:
        return Link(request.url, str(request.meta.get("link_text", "")), rule=steps.record(self, request) or None)

    def _rule_links(self, response: Response, found: Found, *, follow: bool) -> list[Link]:
        if follow and self._has_plain_rule:
            return found.links  # The frontier applies the scope, and keeps its reasons for `why`.
        if not follow:
            return _refused(found.links, "The spider does not follow links from the page that links to it.")
        nofollow = {_key(link.url) for link in found.links if link.refused}
        links = [
            dataclasses.replace(link, refused=NOFOLLOW) if _key(link.url) in nofollow else link
            for position, rule in enumerate(self._rules)
            for link in self._links_by_rule(cast(HtmlResponse, response), position, rule)
        ]
        return links + _refused(found.links, "No Rule of the source's spider matches the link to it.")

    def _links_by_rule(self, response: HtmlResponse, position: int, rule: Rule) -> list[Link]:
        process_links, process_request = cast(Any, rule.process_links), cast(Any, rule.process_request)
        is_processed = self.rules[position].process_request is not _UNPROCESSED
        links = []
        for link in process_links(rule.link_extractor.extract_links(response)):
            url, recorded = link.url, cast(int | str, position)
            if is_processed:
                if (request := process_request(self._build_request(position, link), response)) is None:
                    continue
                url, recorded = request.url, steps.record(self, request) or position
            links.append(Link(url, " ".join(link.text.split())[:200], rule=recorded))
        return links

    def _within_depth_limit(self, links: list[Link], lease: Lease) -> list[Link]:
        limit = self.settings.getint("DEPTH_LIMIT")
        return _refused(links, f"It is past the DEPTH_LIMIT of {limit}.") if 0 < limit <= lease.depth else links


_UNPROCESSED = Rule().process_request


def _key(url: str) -> str:
    try:
        return urls.key(urls.normalise(url))
    except urls.BadURLError:
        return url


def _first_for_each_url(links: list[Link]) -> list[Link]:
    first: dict[str, Link] = {}
    for link in links:
        first.setdefault(_key(link.url), link)
    return list(first.values())


def _refused(links: list[Link], reason: str) -> list[Link]:
    return [link if link.refused else dataclasses.replace(link, refused=reason) for link in links]


def _is_about(item: Any, lease: Lease) -> bool:
    if not is_item(item):
        return False
    url = ItemAdapter(item).get("url") or lease.url
    return outcomes.is_same_page(lease, str(url[0] if isinstance(url, list) else url))
