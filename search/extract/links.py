"""URLs that a response names in other places than an <a href>."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from lxml import etree

from search.extract.text import absolute
from search.model import Page

_HEADER_LINK = re.compile(r'<([^<>]*)>((?:[^,"<]|"[^"]*")*)')  # RFC 8288
_PARAMETER = re.compile(r';\s*([\w*-]+)\s*=\s*(?:"([^"]*)"|([^\s;]*))')
_ADDRESS = {"embed": "src", "object": "data", "iframe": "src", "frame": "src", "a": "href"}
_PDF = re.compile(r"[^?#]*\.pdf([?#]|$)", re.IGNORECASE)
_VIEWER = re.compile(r"viewer|pdf-?js|gview", re.IGNORECASE)
_VIEWED = re.compile(r"[?&](file|url|src)=([^&#]+)")


def header_links(page: Page, relation: str) -> Iterator[str]:
    """The targets of the Link headers with this relation, such as "canonical"."""
    for header in page.header_values("Link"):
        for target, rest in _HEADER_LINK.findall(header):
            parameters = {name.lower(): quoted or bare for name, quoted, bare in reversed(_PARAMETER.findall(rest))}
            # A link with an anchor is about another resource.
            is_wanted = relation in parameters.get("rel", "").lower().split() and "anchor" not in parameters
            if is_wanted and (url := absolute(page.url, target)):
                yield url


def embedded_pdfs(root: etree._Element, base: str) -> Iterator[tuple[etree._Element, str]]:
    """The PDFs that a page shows in an <embed> or <object>, or hands to a viewer: viewer.html?file=report.pdf."""
    for element in root.iter(*_ADDRESS):
        address = element.get(_ADDRESS[element.tag], "")
        url = _viewed(element, absolute(base, address) or "") if _VIEWED.search(address) else None
        if url is None and element.tag in ("embed", "object"):
            inner = (each.get("value") for each in element.iter("param") if each.get("name", "").lower() == "src")
            address = address or next(inner, "") or ""
            url = absolute(base, address) if _PDF.match(address) or "pdf" in element.get("type", "").lower() else None
        if url and url.startswith(("http://", "https://")):
            yield element, url.partition("#")[0]


def _viewed(element: etree._Element, url: str) -> str | None:
    """A link such as download.php?file=report.pdf is no viewer: it gives the file itself."""
    is_viewer = _VIEWER.search(url.partition("?")[0]) is not None
    for name, value in _VIEWED.findall(url):
        if (is_viewer and name == "file") or _PDF.match(unquote(value)):
            return absolute(url, unquote(value)) if is_viewer or element.tag in ("iframe", "frame") else None
    return None
