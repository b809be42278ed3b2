"""From a lease to a request, and from its response or error to the outcome."""

import time
from http import HTTPStatus

from scrapy import Request
from scrapy.http import Response
from w3lib.url import safe_url_string

from search import urls
from search.model import Lease, Outcome, Page, Result
from searchbot.links import absolute
from searchbot.middlewares.errors import NotFetched

_REDIRECTS = {301: True, 302: False, 303: False, 307: False, 308: True}  # And whether each is permanent.
_NOT_ARCHIVED = {b"set-cookie", b"set-cookie2", b"transfer-encoding", b"content-encoding", b"content-length"}
_ADVICE = {
    401: " It asks for a log-in: set auth or headers for the source.",
    403: " It turns this crawler away.",
    407: " The proxy asks for a log-in.",
}


def request_for(lease: Lease, url: str | None = None) -> Request:
    """A request whose every answer comes back to the spider, since each is an outcome."""
    validators = {"If-None-Match": lease.etag, "If-Modified-Since": lease.last_modified}
    meta = {
        "lease": lease,
        "source": lease.source,
        "depth": lease.depth,
        "dont_redirect": True,
        "handle_httpstatus_all": True,
        "verbatim_url": url is None,
    }
    headers = {name: value for name, value in validators.items() if value and value.isprintable()}
    return Request(url or lease.url, headers=headers, meta=meta, dont_filter=True)


def of_response(lease: Lease, response: Response) -> Outcome:
    status, address = response.status, response.ip_address
    outcome = Outcome(
        lease, Result.FAILED, time.time(), status, status_reason(status), str(address) if address else None
    )
    if 200 <= status < 300:
        outcome.result, outcome.reason = Result.PAGE, ""
        outcome.page = Page(lease.url, response.body, _archived_headers(response), status)
    elif status == 304 and (lease.etag or lease.last_modified):
        outcome.result, outcome.reason = Result.NOT_MODIFIED, ""
        outcome.page = Page(lease.url, b"", _archived_headers(response), status)  # Its headers may bring new rules.
    elif status in (404, 410):
        outcome.result = Result.GONE
    elif target := redirect_target(response):
        outcome.result, outcome.target, outcome.permanent = Result.MOVED, target, _REDIRECTS[status]
    elif status in _REDIRECTS:
        outcome.reason += " It redirects to something that is not an http or https address."
    return outcome


def of_error(lease: Lease, error: BaseException) -> Outcome:
    if isinstance(error, NotFetched):
        return Outcome(lease, error.result, time.time(), error.status, error.reason)
    return Outcome(lease, Result.FAILED, time.time(), reason=f"Its download ended in {type(error).__name__}.")


def status_reason(status: int) -> str:
    phrase = f" {HTTPStatus(status).phrase}" if status in HTTPStatus._value2member_map_ else ""
    return f"The server answered HTTP {status}{phrase}.{_ADVICE.get(status, '')}"


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def redirect_target(response: Response) -> str | None:
    """The valid http or https URL that a response redirects to, with its session id if it has one."""
    location = response.headers.get("Location")
    if response.status not in _REDIRECTS or location is None:
        return None
    try:
        target = absolute(response.url, safe_url_string(location))
        return target if target and urls.normalise(target) else None
    except ValueError:
        return None


def is_same_page(lease: Lease, url: str) -> bool:
    try:
        return urls.key(urls.normalise(url)) == urls.key(lease.url)
    except urls.BadURLError:
        return False


def _archived_headers(response: Response) -> tuple[tuple[str, str], ...]:
    return tuple(
        (name.decode("latin-1"), value.decode("latin-1"))
        for name, values in response.headers.items()
        if name.lower() not in _NOT_ARCHIVED
        for value in values
    )
