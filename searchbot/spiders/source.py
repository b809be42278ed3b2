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
from scrapy.utils.misc import arg_to_iter
from twisted.python.failure import Failure

from search import urls
from search.causes import Cause
from search.model import Lease, Link, Outcome, Result, Role, Verdict
from search.vertical import Source
from searchbot import scrapy_internals
from searchbot.items import DocumentItem, edit
from searchbot.leases import outcomes
from searchbot.links import NOFOLLOW, PageLinks, SourceLinkExtractor, absolute
from searchbot.middlewares.errors import Abandoned, NotFetched, status_reason
from searchbot.spiders import steps
from searchbot.spiders.leased import LeasedSpider, PageReader, links_of
from searchbot.spiders.steps import Step

MAX_EXTRA_REQUESTS = 50

_NOT_FOLLOWED = Cause("no_rule", "The spider does not follow links from the page that links to it.")
_NO_RULE = Cause("no_rule", "No Rule of the source's spider matches the link to it.")
_PAST_LIMIT = Cause("scrapy_limit", "It is past the %(setting)s of %(limit)s.")
_OUT_OF_SCOPE = Cause("out_of_scope", "%(url)s is out of the vertical's scope.")


class SourceSpider(LeasedSpider, PageReader, CrawlSpider):
    """With no `rules` it follows every link that the source's `include` and `exclude` admit.

    A subclass gives its own `rules` and callbacks. A callback may yield:

    - one item for the page, whose fields replace the extracted ones;
    - items with a `text` and another `url`, which are documents of their own;
    - other items, which go to the item pipelines and `-O` but not into the vertical;
    - Requests, which join the URL table with their callback, cb_kwargs and meta. One that a table cannot hold (a POST,
      `dont_filter=True`, values that are not JSON) is fetched at once as a part of the page that yielded it.
    """

    source: Source
    _default_rules: tuple[Rule, ...] = ()

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        if not spider.rules:
            spider.rules = spider._default_rules = (Rule(SourceLinkExtractor(cls.scope, cls.source.name), follow=True),)
            scrapy_internals.compile_rules(spider)
        return spider

    @classmethod
    def handles_request(cls, request: Request) -> bool:
        try:
            return cls.scope.decide(urls.normalise(request.url)).source == cls.source.name
        except urls.BadURLError:
            return False

    def reader(self, source: str) -> Self:
        return self

    async def read(self, response: Response, outcome: Outcome, found: PageLinks | None) -> list[Any]:
        """Put the page's links on its outcome. Returns its document's item, then the callback's other items."""
        lease = outcome.lease
        if lease.role is Role.PROBE:
            return [DocumentItem(outcome)]
        step = self._step(lease)
        if found:
            response.meta["found"] = found
            # Not `replace`, which would work out the encoding once more before it takes ours.
            response = HtmlResponse(
                **{name: getattr(response, name) for name in Response.attributes}, encoding=found.encoding
            )
            scrapy_internals.set_base_url(response, found.base)
        items, requests = await self._results(response, step, lease) if step.callback else ([], [])
        links = self._rule_links(response, found, follow=step.follow) if found else []
        if requests or self.rules is not self._default_rules:
            links = _first_for_each_url([*map(self._link, requests), *links])
        outcome.links = self._within_limits(links, lease)
        return _with_documents(items, outcome)

    def has_callback(self, lease: Lease) -> bool:
        return self._step(lease).callback is not None

    def tell_errback(self, lease: Lease, failed: Response | Failure) -> None:
        if errback := self._step(lease).errback:
            if isinstance(failed, Response):
                request, failed = failed.request, Failure(HttpError(failed))  # type: ignore[no-untyped-call]
                failed.request = request  # type: ignore[attr-defined]
            list(arg_to_iter(errback(failed)))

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
            item.fill(edit(reading, item, self.vertical.fields))
            yield dict(item)
        else:
            self.logger.info("%s is no document: %s", url, reading.reason)
        for other in (*map(dict, item.embedded), *others):
            yield other
        admitted = SourceLinkExtractor(self.scope, self.source.name).matches
        for link in (*([] if reading.nofollow else outcome.links), *reading.links):
            if not link.refused and admitted(link.url):
                yield Request(link.url)

    def _step(self, lease: Lease) -> Step:
        if step := steps.recorded(self, scrapy_internals.compiled_rules(self), lease.rule):
            return step
        if lease.root:
            is_overridden = type(self).parse_start_url is not CrawlSpider.parse_start_url
            return Step(self.parse_start_url if is_overridden and lease.role is Role.PAGE else None)
        return steps.matching(scrapy_internals.compiled_rules(self), lease.url)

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
        request.meta.update(source=lease.source, dont_cache=True)
        try:
            if not SourceLinkExtractor(self.scope, lease.source).matches(request.url):
                raise NotFetched(Result.REFUSED, _OUT_OF_SCOPE(url=request.url))
            response = await self.crawler.engine.download_async(request)
            if response.status >= 300 and not request.meta.get("handle_httpstatus_all"):
                raise HttpError(response, status_reason(response.status))
        except Exception as error:
            if isinstance(error, Abandoned) or not request.errback:
                raise
            failure = Failure(error)  # type: ignore[no-untyped-call]
            failure.request = request  # type: ignore[attr-defined]
            for result in arg_to_iter(request.errback(failure)):
                yield result
        else:
            async for result in self.parse_with_rules(response, request.callback, request.cb_kwargs, follow=False):
                yield result

    def _link(self, request: Request) -> Link:
        return Link(request.url, str(request.meta.get("link_text", "")), rule=steps.record(self, request) or None)

    def _rule_links(self, response: Response, found: PageLinks, *, follow: bool) -> list[Link]:
        if not follow:
            return _refused(found.links, _NOT_FOLLOWED())
        if self.rules is self._default_rules:
            extracted = {link.url for link in self.rules[0].link_extractor.extract_links(cast(HtmlResponse, response))}
            return [link for link in found.links if link.url in extracted]
        nofollow = {_key(link.url) for link in found.links if link.refused}
        links = [
            dataclasses.replace(link, refused=NOFOLLOW) if _key(link.url) in nofollow else link
            for position, rule in enumerate(scrapy_internals.compiled_rules(self))
            for link in self._links_by_rule(cast(HtmlResponse, response), position, rule)
        ]
        return links + _refused(found.links, _NO_RULE())

    def _links_by_rule(self, response: HtmlResponse, position: int, rule: Rule) -> list[Link]:
        process_links, process_request = cast(Any, rule.process_links), cast(Any, rule.process_request)
        is_processed = self.rules[position].process_request is not _UNPROCESSED
        links = []
        for link in process_links(rule.link_extractor.extract_links(response)):
            url, recorded = link.url, cast(int | str, position)
            if is_processed:
                if (request := process_request(scrapy_internals.rule_request(self, position, link), response)) is None:
                    continue
                url, recorded = request.url, steps.record(self, request) or position
            links.append(Link(url, " ".join(link.text.split())[:200], rule=recorded))
        return links

    def _within_limits(self, links: list[Link], lease: Lease) -> list[Link]:
        depth, length = self.settings.getint("DEPTH_LIMIT"), self.settings.getint("URLLENGTH_LIMIT")
        if 0 < depth <= lease.depth:
            return _refused(links, _PAST_LIMIT(setting="DEPTH_LIMIT", limit=depth))
        if 0 < length < urls.MAX_URL_LENGTH:
            too_long = _PAST_LIMIT(setting="URLLENGTH_LIMIT", limit=length)
            return [_refused([link], too_long)[0] if len(link.url) > length else link for link in links]
        return links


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


def _with_documents(items: list[Any], outcome: Outcome) -> list[Any]:
    """The page's DocumentItem, which takes in the items that are documents, and then the other items."""
    own, embedded, others, lease = [], [], [], outcome.lease
    for item in items:
        fields = ItemAdapter(item) if is_item(item) else None
        url = fields is not None and absolute(lease.url, str(next(iter(arg_to_iter(fields.get("url"))), "")))
        if url and outcomes.is_same_page(lease, url):
            own.append(item)
        elif url and fields and (fields.get("text") or fields.get("body")):
            embedded.append(DocumentItem.embedded_in(outcome, url, fields.asdict()))
        else:
            others.append(item)
    page = DocumentItem(outcome, ItemAdapter(own.pop()).asdict() if len(own) == 1 else None)
    page.embedded = embedded
    return [page, *own, *others]
