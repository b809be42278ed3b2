"""The links of an HTML page, found quickly.

Scrapy's LinkExtractor resolves every href anew, drops documents by their extension, and misses a late <base>.
"""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from lxml import etree
from scrapy.http import Response, TextResponse
from scrapy.link import Link as ScrapyLink
from scrapy.linkextractors import LinkExtractor
from w3lib.url import safe_url_string

from search import urls
from search.causes import Cause
from search.extract import tree
from search.extract.links import embedded_pdfs
from search.extract.text import decode_body
from search.model import Link
from search.scope import Scope

MAX_LINKS = 50_000
MAX_REFRESH_SECONDS = 5  # A page that waits longer before it moves on is meant to be read.
NOFOLLOW = Cause("nofollow", 'The link to it is marked rel="nofollow".')()

REDIRECTS = {301: True, 302: False, 303: False, 307: False, 308: True}  # And whether each is permanent.

_MAX_TEXT = 200
_ATTRIBUTES = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""", re.I | re.S)


@dataclass(slots=True)
class PageLinks:
    base: str
    encoding: str = "utf-8"
    links: list[Link] = field(default_factory=list)
    refresh: str | None = None  # Where a prompt meta refresh leads.


def find_links(url: str, body: bytes, content_type: str | None, routes: bool = False) -> PageLinks:
    """One link for each URL, and at most one more than MAX_LINKS. With `routes`, each #/page is a URL of its own."""
    encoding, text = decode_body(content_type, body)
    root = tree.parse(text)
    named = next((href for element in root.iter("base") if (href := element.get("href")) is not None), "")
    base = (absolute(url, named) or url).partition("#")[0]
    return PageLinks(base, encoding, _links(root, base, encoding, routes), _refresh(root, base))


def absolute(base: str, href: str, encoding: str = "utf-8") -> str | None:
    """The http or https URL that an href means, with no fragment; None for any other or a malformed one."""
    href = href.partition("#")[0].strip()
    if not href:
        return base
    if href.startswith(("http://", "https://")) and href.isascii() and href.isprintable():
        return href
    # A page's neighbours hold the same hrefs, so resolving against the folder lets them share the cache.
    is_page_relative = href.startswith("?") or ":" in href[:6] or href.startswith(";")
    return _joined(base if is_page_relative else _folder(base), href, encoding)


def redirect_target(response: Response) -> str | None:
    """The valid http or https URL that a response redirects to, with its session id if it has one."""
    location = response.headers.get("Location")
    if response.status not in REDIRECTS or location is None:
        return None
    try:
        target = absolute(response.url, safe_url_string(location))
        return target if target and urls.normalise(target) else None
    except ValueError:
        return None


def refresh_target(content: str, base: str) -> str | None:
    """Where a Refresh header or meta tag leads, if it does so promptly."""
    match = _REFRESH.match(content)
    href = match and int(match[1]) <= MAX_REFRESH_SECONDS and (match[2] or match[3] or match[4])
    return absolute(base, href) if href else None


class SourceLinkExtractor(LinkExtractor):  # type: ignore[misc, valid-type, unused-ignore]
    """The links that a source's `include` and `exclude` admit.

    In a crawl it gives every link of the page, which is parsed already. The URL table then applies the same patterns,
    and records the reason for `why`.
    """

    def __init__(self, scope: Scope, source: str) -> None:
        super().__init__(deny_extensions=())
        self._scope, self._source = scope, source

    def matches(self, url: str) -> bool:
        try:
            return self._scope.decide(urls.normalise(url), self._source).source is not None
        except urls.BadURLError:
            return False

    def extract_links(self, response: TextResponse) -> list[ScrapyLink]:
        if found := response.request and response.request.meta.get("found"):
            links = found.links
        else:
            found = find_links(response.url, response.body, f"text/html; charset={response.encoding}")
            links = [link for link in found.links if self.matches(link.url)]
        return [ScrapyLink(link.url, link.text, nofollow=bool(link.refused)) for link in links]


def _links(root: Any, base: str, encoding: str, routes: bool) -> list[Link]:
    links: dict[str, Link] = {}
    settled: set[str] = set()
    for element in root.iter(*_ATTRIBUTES):
        href, _, fragment = element.get(_ATTRIBUTES[element.tag], "").partition("#")
        route = f"#{fragment}" if routes and fragment.startswith(("/", "!/")) else ""
        href += route
        if not href or href in settled or not (url := absolute(base, href, encoding)):
            continue
        url += route
        rel = element.get("rel")
        link = Link(url, _text(element), refused=NOFOLLOW if rel and "nofollow" in rel.lower() else "")
        known = links.get(url)
        if known is None or (bool(link.refused), not link.text) < (bool(known.refused), not known.text):
            links[url] = link
        if link.text and not link.refused:
            settled.add(href)
        if len(links) > MAX_LINKS:
            break
    for element, url in islice(embedded_pdfs(root, base), MAX_LINKS + 1 - len(links)):
        refused = NOFOLLOW if "nofollow" in element.get("rel", "").lower() else ""
        links.setdefault(url, Link(url, element.get("title") or _text(element), refused=refused))
    return list(links.values())


def _text(element: Any) -> str:
    text = etree.tostring(element, method="text", encoding="unicode", with_tail=False) if len(element) else element.text
    if not (text := " ".join((text or "")[: 10 * _MAX_TEXT].split())):
        text = next((alt for image in element.iter("img", "area") if (alt := image.get("alt"))), "")
    return str(text[:_MAX_TEXT])


def _refresh(root: Any, base: str) -> str | None:
    for element in root.iter("meta"):
        is_refresh = element.get("http-equiv", "").strip().lower() == "refresh"
        # One inside <noscript> sends browsers with no JavaScript to an apology, away from the real page.
        if is_refresh and next(element.iterancestors("noscript"), None) is None:
            return refresh_target(element.get("content", ""), base)
    return None


@lru_cache(maxsize=64)
def _folder(base: str) -> str:
    return _resolved(base, ".")


def _resolved(base: str, href: str) -> str:
    """urljoin would drop the empty steps of a path such as /x//y/, unless it is given the whole path."""
    parts = urlsplit(href)
    if parts.path and not (parts.scheme or href.startswith("/")):
        href = f"/.{urlsplit(base).path.rpartition('/')[0]}/{href}"
    return urljoin(base, href)


@lru_cache(maxsize=16384)
def _joined(base: str, href: str, encoding: str) -> str | None:
    path, mark, query = href.partition("?")
    if not query.isascii() and not encoding.startswith(("utf-16", "utf-32")):
        # Browsers send a query in the page's own encoding.
        query = quote(query, safe="%/:@!$&'()*+,;=?[]|", encoding=encoding, errors="replace")
    try:
        url = _resolved(base, path.replace("\\", "/") + mark + query)
    except ValueError:
        return None
    return url if url[:8].lower().startswith(("http://", "https://")) else None
