"""A source's headers, password and certificates, and where they may go."""

import base64
import re
import ssl
from collections.abc import Iterable

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from search import urls
from search.errors import VerticalError
from search.scope import Scope
from search.vertical import Source, Vertical, with_secrets
from searchbot.middlewares.context import Component

_HARMLESS = {"accept", "accept-language", "from", "user-agent"}
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class CredentialsMiddleware(Component):
    """A Request holds secrets only while the handler has it, so no redirect, cache or callback gets them."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        _check(self.context.vertical, self.context.sources)

    def process_request(self, request: Request) -> None:
        if headers := headers_for(self.context.url(request), self.context.source(request), self.context.scope):
            request.meta["own_headers"] = request.headers.copy()
        for name, value in headers.items():
            cookies = request.headers.get("Cookie") if name.lower() == "cookie" else None
            request.headers[name] = value.encode() + b"; " + cookies if cookies else value

    def process_response(self, request: Request, response: Response) -> Response:
        self.process_exception(request, None)
        return response

    def process_exception(self, request: Request, exception: Exception | None) -> None:
        request.headers = request.meta.pop("own_headers", request.headers)


def _check(vertical: Vertical, sources: Iterable[str]) -> None:
    """Find a missing secret or a bad certificate file before anything is fetched."""
    for source in map(vertical.source, sources):
        place = f"{vertical.path}: sources.{source.name}"
        for name, value in _all_headers(source).items():
            if not _TOKEN.fullmatch(name) or not value.isprintable():
                raise VerticalError(f'{place}.headers: "{name}" needs a name with no spaces and a value on one line.')
        try:
            if source.ca_file:
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(source.ca_file)
        except OSError as error:
            problem = "holds no certificate in PEM format" if isinstance(error, ssl.SSLError) else "cannot be read"
            raise VerticalError(f"{place}.ca_file: {source.ca_file} {problem}. Check the file.") from None


def headers_for(url: str, source: Source, scope: Scope) -> dict[str, str]:
    """Any header might be a secret, so all but a harmless few go only to the servers that the source spells out."""
    if not (source.headers or source.auth):
        return {}
    if source.name and scope.names_server(url, source.name) and not _is_downgrade(url, source):
        return _all_headers(source)
    return {name: value for name, value in source.headers.items() if name.lower() in _HARMLESS and "${" not in value}


def _all_headers(source: Source) -> dict[str, str]:
    headers = {name: with_secrets(value).strip() for name, value in source.headers.items()}
    if source.auth:
        pair = f"{with_secrets(source.auth.user)}:{with_secrets(source.auth.password)}"
        headers["Authorization"] = "Basic " + base64.b64encode(pair.encode()).decode()
    return headers


def _is_downgrade(url: str, source: Source) -> bool:
    """Whether a secret would travel unencrypted to a server that the source does not name with http://."""
    site = re.escape(urls.site(url))
    named = (*source.start, *source.feeds, *source.sitemaps, *source.include)
    return url.startswith("http:") and not any(re.match(rf"http://(www\.)?{site}(/|$)", text) for text in named)
