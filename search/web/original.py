"""A stored page as its site sent it, served so that it can run nothing and load nothing."""

import contextlib
from functools import partial
from urllib.parse import quote, unquote, urljoin, urlsplit

import lxml.html
import nh3
from fastapi import Response

from search.extract import tree
from search.extract.text import decode
from search.filetypes import TYPES
from search.model import Page
from search.web.display import is_web_url

_SANDBOX = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "form-action 'none'; base-uri 'none'; frame-ancestors 'none'",
    "X-DNS-Prefetch-Control": "off",
    "X-Robots-Tag": "noindex, nofollow",
    "Referrer-Policy": "no-referrer",
    "Vary": "Accept-Language",
}
_TAGS = nh3.ALLOWED_TAGS | {"address", "button", "font", "label", "main", "section", "style", "tfoot", "title"}
_ATTRIBUTES = {**nh3.ALLOWED_ATTRIBUTES, "*": {"class", "dir", "hidden", "id", "lang", "name", "style", "title"}}


def respond(page: Page, type: str, banner: str) -> Response:
    """HTML is shown under the banner. Any other file is a download, which no browser takes for a page."""
    if type == "html":
        return Response(f"<!doctype html>{banner.strip()}{_sanitised(page)}", media_type="text/html", headers=_SANDBOX)
    name = unquote(urlsplit(page.url).path.rpartition("/")[2])[:100] or "copy"
    endings = tuple(f".{extension}" for extension in TYPES[type].extensions) if type in TYPES else ()
    name += endings[0] if endings and not name.lower().endswith(endings) else ""
    headers = {**_SANDBOX, "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(page.body, media_type="application/octet-stream", headers=headers)


def _sanitised(page: Page) -> str:
    """The sandbox alone would still let a page reach out, for example by rel=preconnect."""
    root = tree.parse(decode(page))
    base = _absolute(page.url, root.xpath("string(//base/@href)")) or page.url
    return nh3.clean(
        # The parser has bounded the depth of the tree. nh3 takes time in proportion to its square.
        lxml.html.tostring(root, encoding="unicode"),
        tags=_TAGS,
        clean_content_tags={"script", "iframe", "noscript", "svg"},
        attributes=_ATTRIBUTES,
        attribute_filter=partial(_attribute, base),
        url_schemes={"http", "https", "data"},
    ).strip()


def _attribute(base: str, _tag: str, name: str, value: str) -> str | None:
    """Only embedded images stay, and only links to the web or within the page."""
    if name == "src":
        return value if value.startswith("data:image/") else None
    return _absolute(base, value) if name == "href" and not value.startswith("#") else value


def _absolute(base: str, reference: str) -> str | None:
    with contextlib.suppress(ValueError):
        return url if is_web_url(url := urljoin(base, reference.strip())) else None
    return None
