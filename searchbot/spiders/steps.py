"""What a hand-written spider does with a URL, in the form that the URL table keeps for a later run or a worker.

The table holds the position of the Rule that found the URL or, for a Request that a callback made, a line of JSON.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from scrapy import Request, Spider
from scrapy.spiders import CrawlSpider, Rule

from searchbot.scrapy_internals import is_rule_method

MAX_RECORD = 4096

# What Scrapy and the downloader put in `meta`, which comes along when a callback passes on `response.meta`.
_TRANSIENT = {
    *("lease", "source", "depth", "rule", "link_text", "self_redirects", "crawl_delay", "robots", "began"),
    *("dont_redirect", "handle_httpstatus_all", "verbatim_url", "download_latency", "download_timeout", "proxy"),
    *("address", "received", "first_try", "retry_times", "dont_retry", "dont_cache", "standard_proxy", "_auth_proxy"),
    *("download_slot", "download_maxsize", "found", "any_type", "is_name_only"),
}


@dataclass(frozen=True, slots=True)
class Step:
    callback: Callable[..., Any] | None = None
    errback: Callable[..., Any] | None = None
    cb_kwargs: dict[str, Any] = field(default_factory=dict)
    meta: dict[str, Any] = field(default_factory=dict)
    follow: bool = True


def record(spider: CrawlSpider, request: Request) -> str | None:
    """None for a request that the table cannot hold, and "" for one that is nothing but its URL."""
    if request.method != "GET" or request.body or request.dont_filter:
        return None
    fields: dict[str, Any] = {
        "cb_kwargs": request.cb_kwargs,
        "meta": {key: value for key, value in request.meta.items() if key not in _TRANSIENT},
    }
    for role, method in (("callback", request.callback), ("errback", request.errback)):
        name = getattr(method, "__name__", "")
        if method and getattr(spider, name, None) != method:
            return None
        fields[role] = "" if is_rule_method(spider, method) else name
    if is_rule_method(spider, request.callback):
        fields["rule"] = str(request.meta["rule"])
    fields = {key: value for key, value in fields.items() if value}
    try:
        text = json.dumps(fields)
    except (TypeError, ValueError):
        return None
    return None if len(text) > MAX_RECORD or json.loads(text) != fields else text if fields else ""


def recorded(spider: Spider, rules: Sequence[Rule], kept: int | str | None) -> Step | None:
    """None if nothing was kept, or if the spider has since lost that Rule or method."""
    if kept is None:
        return None
    fields: dict[str, Any] = json.loads(kept) if isinstance(kept, str) else {"rule": kept}
    cb_kwargs, meta = fields.get("cb_kwargs", {}), fields.get("meta", {})
    if "rule" in fields:
        position = int(fields["rule"])
        return _of_rule(rules, position, cb_kwargs, meta) if position < len(rules) else None
    callback, errback = (getattr(spider, fields.get(role, ""), None) for role in ("callback", "errback"))
    # As in Scrapy, the rules do not apply to a page that has a callback of its own.
    return Step(callback, errback, cb_kwargs, meta, follow=callback is None)


def matching(rules: Sequence[Rule], url: str) -> Step:
    """For a URL that no Rule found, such as a feed's entry: the first Rule that names such URLs by a pattern."""
    for position, rule in enumerate(rules):
        if getattr(rule.link_extractor, "allow_res", None) and rule.link_extractor.matches(url):
            return _of_rule(rules, position, {}, {})
    return Step()


def _of_rule(rules: Sequence[Rule], position: int, cb_kwargs: dict[str, Any], meta: dict[str, Any]) -> Step:
    rule: Any = rules[position]
    return Step(rule.callback, rule.errback, rule.cb_kwargs | cb_kwargs, {"rule": position, **meta}, rule.follow)
