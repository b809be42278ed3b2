"""A stored page as its site sent it, served so that it can run nothing and load nothing."""

import contextlib
from urllib.parse import quote, unquote, urljoin, urlsplit

import lxml.html
from fastapi import Response
from lxml import etree
from w3lib.encoding import html_to_unicode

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
# The policy is the guard. These go as well because it does not cover all that reaches out, such as rel=preconnect.
_ACTIVE_ELEMENTS = ("script", "link", "meta", "base", "iframe", "frame", "object", "embed")
_LOADING_ATTRIBUTES = ("src", "srcset", "poster", "background", "ping", "action", "autofocus", "xlink:href")


def respond(page: Page, type: str, banner: str) -> Response:
    """HTML is shown under the banner. Any other file is a download, which no browser takes for a page."""
    if type == "html":
        return Response(_inert(page, banner), media_type="text/html", headers=_SANDBOX)
    name = unquote(urlsplit(page.url).path.rpartition("/")[2])[:100] or "copy"
    ending = ".txt" if type == "text" else f".{type}"
    disposition = f"attachment; filename*=UTF-8''{quote(name.removesuffix(ending) + ending, safe='')}"
    headers = {**_SANDBOX, "Content-Disposition": disposition}
    return Response(page.body, media_type="application/octet-stream", headers=headers)


def _inert(page: Page, banner: str) -> bytes:
    markup = html_to_unicode(page.header("Content-Type"), page.body)[1]
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    root = etree.fromstring(markup.encode(errors="replace"), parser)
    root = lxml.html.Element("html") if root is None else root
    base = _absolute(page.url, next(iter(root.xpath("//base/@href")), "")) or page.url
    etree.strip_elements(root, *_ACTIVE_ELEMENTS, with_tail=False)
    for element in root.iter(etree.Element):
        _disarm(element, base)
    body = root.find("body")
    body = etree.SubElement(root, "body") if body is None else body
    top = lxml.html.fragment_fromstring(banner.strip())
    top.tail, body.text = body.text, None
    body.insert(0, top)
    return bytes(lxml.html.tostring(root, doctype="<!doctype html>", encoding="utf-8"))


def _disarm(element: lxml.html.HtmlElement, base: str) -> None:
    for name, value in element.items():
        is_embedded_image = element.tag == "img" and name == "src" and value.startswith("data:image/")
        if name.startswith("on") or (name in _LOADING_ATTRIBUTES and not is_embedded_image):
            del element.attrib[name]
        elif name == "href" and not value.startswith("#"):
            del element.attrib[name]
            if element.tag in ("a", "area") and (target := _absolute(base, value)):
                element.set(name, target)


def _absolute(base: str, reference: str) -> str | None:
    with contextlib.suppress(ValueError):
        url = urljoin(base, reference.strip())
        return url if is_web_url(url) and url.isprintable() else None
    return None
