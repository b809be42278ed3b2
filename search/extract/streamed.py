"""React's streamed pages, put together as their inline scripts would do it in a browser.

The server sends a placeholder such as "Loading..." first, and each part of the page later, in a hidden element at the
end of the body. A call such as $RC("B:0", "S:0") then moves the part S:0 to the place marked B:0.
"""

import re
from itertools import chain

from lxml import etree

_CALL = re.compile(r'\$R([CRS])\(\s*"([^"]+)"\s*,\s*"([^"]+)"')
_PART = re.compile(r".*S:[0-9a-f]+")
_BOUNDARY = re.compile(r"<!--(/?)\$[?!~]?-->")
_DEPTH = "data-boundary"


def is_streamed(text: str) -> bool:
    return "$RC(" in text or 'S:0"' in text


def with_boundaries(text: str) -> str:
    """Comments mark where a placeholder starts and ends. The parser drops comments, so they become elements."""
    return _BOUNDARY.sub(lambda match: f"<template {_DEPTH}={-1 if match[1] else 1}></template>", text)


def assemble(root: etree._Element) -> None:
    by_id = {element.get("id"): element for element in root.iterfind(".//*[@id]")}
    for script in list(root.iter("script")):
        for kind, first, second in _CALL.findall(script.text or ""):
            # $RS fills a gap, and names the part first. $RC and $RR replace a placeholder.
            place, part = (by_id.pop(name, None) for name in ((second, first) if kind == "S" else (first, second)))
            if place is not None and part is not None and part not in chain([place], place.iterancestors()):
                _move(part, place, replaces=kind != "S")
    for name, part in by_id.items():  # A part with no call is the page's text all the same.
        if _PART.fullmatch(name or ""):
            part.attrib.pop("hidden", None)


def _move(part: etree._Element, place: etree._Element, *, replaces: bool) -> None:
    if (parent := place.getparent()) is None:
        return
    after = place.tail or ""
    if replaces:
        after = ""
        for element in _placeholder(place):
            parent.remove(element)
    place.tail, part.text, last = part.text, None, place
    for child in list(part):
        last.addnext(child)
        last = child
    last.tail = (last.tail or "") + after


def _placeholder(place: etree._Element) -> list[etree._Element]:
    """The elements from the mark to the end of its boundary. With no end, nothing is known to be a placeholder."""
    elements: list[etree._Element] = []
    depth = 1
    for element in place.itersiblings():
        depth += {"1": 1, "-1": -1}.get(element.get(_DEPTH, ""), 0)
        if not depth:
            return elements
        elements.append(element)
    return []
