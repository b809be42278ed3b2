"""From a lease to a request, and from its response or error to the outcome."""

import time

from scrapy import Request
from scrapy.http import Response

from search import urls
from search.causes import INCOMPLETE, Cause, joined
from search.discovery.parameters import adds_session_id
from search.ingest.moves import MAX_REDIRECTS
from search.model import Lease, Outcome, Page, Result, Role
from search.scope import Scope
from searchbot.links import REDIRECTS, redirect_target
from searchbot.middlewares.errors import status_reason

_NOT_ARCHIVED = {b"set-cookie", b"set-cookie2", b"transfer-encoding", b"content-encoding", b"content-length"}
_START_OF_A_RECORDING = 8192
_LONG_CHAIN = Cause("redirect_chain", "It is part of a redirect chain that is longer than the limit of %(limit)s.")
_BAD_TARGET = Cause("bad_redirect", "It redirects to something that is not an http or https address.")
_NOT_THE_PAGE = (202, 204, 205, 206)


def request_for(lease: Lease, url: str | None = None) -> Request:
    """A request whose every answer comes back to the spider, since each is an outcome."""
    validators = {"If-None-Match": lease.etag, "If-Modified-Since": lease.last_modified}
    meta = {
        "lease": lease,
        "source": lease.source,
        "depth": lease.depth,
        "dont_redirect": True,
        "dont_cache": True,
        "handle_httpstatus_all": True,
        "verbatim_url": url is None,
    }
    if lease.role is Role.RECORDING:
        meta["first_bytes"] = _START_OF_A_RECORDING
    headers = {name: value for name, value in validators.items() if value and value.isprintable()}
    return Request(url or lease.url, headers=headers, meta=meta, dont_filter=True)


def of_response(lease: Lease, response: Response) -> Outcome:
    status, address = response.status, response.ip_address
    outcome = Outcome(
        lease, Result.FAILED, time.time(), status, status_reason(status), str(address) if address else None
    )
    if status in _NOT_THE_PAGE:
        outcome.reason = joined(outcome.reason, INCOMPLETE() if status == 206 else "")
    elif 200 <= status < 300:
        outcome.result, outcome.reason = Result.PAGE, ""
        outcome.page = Page(lease.url, response.body, _archived_headers(response), status)
    elif status == 304 and (lease.etag or lease.last_modified):
        outcome.result, outcome.reason = Result.NOT_MODIFIED, ""
        outcome.page = Page(lease.url, b"", _archived_headers(response), status)  # Its headers may bring new rules.
    elif status in (404, 410):
        outcome.result = Result.GONE
    elif target := redirect_target(response):
        outcome.result, outcome.target, outcome.permanent = Result.MOVED, target, REDIRECTS[status]
    elif status in REDIRECTS:
        outcome.reason = joined(outcome.reason, _BAD_TARGET())
    return outcome


def media_redirect(moved: Outcome, hops: int, scope: Scope) -> Outcome:
    """The same outcome if the redirect may be followed. The frontier does not get to judge its target."""
    lease = moved.lease
    if hops >= MAX_REDIRECTS:
        return Outcome(lease, Result.FAILED, moved.fetched, moved.status, _LONG_CHAIN(limit=MAX_REDIRECTS))
    try:
        reason = scope.decide(urls.normalise(moved.target or ""), lease.source, lease.role).reason
    except urls.BadURLError:
        reason = _BAD_TARGET()
    return Outcome(lease, Result.REFUSED, moved.fetched, moved.status, reason) if reason else moved


def is_same_page(lease: Lease, url: str) -> bool:
    try:
        normal = urls.normalise(url)
        return urls.key(normal) == urls.key(lease.url) or adds_session_id(lease.url, normal)
    except urls.BadURLError:
        return False


def _archived_headers(response: Response) -> tuple[tuple[str, str], ...]:
    return tuple(
        (name.decode("latin-1"), value.decode("latin-1"))
        for name, values in response.headers.items()
        if name.lower() not in _NOT_ARCHIVED
        for value in values
    )
