"""What a page's markup says about its site's template.

Only navigation is known to be template from one page alone. A side bar, header or footer may hold words of the page's
own, so these are its margins: search.index.templates decides on them by comparing the pages of a host.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from lxml import etree

from search.document import Span
from search.extract.blocks import HEADINGS, Element, lay_out, names
from search.extract.markup import Markup

_NAVIGATION = re.compile(
    r"(?<![a-z])(nav|navbar|navigation|breadcrumbs?|toc|(toc|sidebar-)tree|pagination|prev-next|related-pages)(?![a-z])",
    re.IGNORECASE,
)
_DOCBOOK_BARS = ("navheader", "navfooter")  # They name the neighbouring pages outside their links.
_UNQUOTABLE = etree.XPath("/descendant::*/@data-nosnippet/parent::*[not(ancestor::*[@data-nosnippet])]")
_ABOVE_HEADLINE = 2  # An element with more lines above the headline holds more than the content.
_FOOTER_TAGS = frozenset({"hr", "div", "address", "center", "footer", "aside"})


def template_and_margins(markup: Markup) -> tuple[list[Span], list[Span]]:
    """A margin is one box around the content, or one line of a menu."""
    template = set(_navigation(markup))
    settled = template | _surely_own(markup)
    boxes = {line: box for box in _boxes(markup) for line in box}

    def box_of(line: int) -> range | int:
        block = markup.blocks[line]
        return line if block.chrome or block.is_link else boxes.get(line, line)

    others = (line for line in range(len(markup.blocks)) if line not in settled)
    margins = [span for _, lines in groupby(others, box_of) for span in _spans(markup, lines)]
    return _spans(markup, sorted(template)), margins


def _boxes(markup: Markup) -> Iterator[range]:
    """The lines of the elements that stand beside the headline's, or side by side in a wrapper for the page."""
    lines, around = markup.layout.lines, set(markup.headline.lineage if markup.headline else ())
    waiting = list(markup.root)
    for element in waiting:
        held = lines.get(element)
        is_large = held is not None and len(held) > len(markup.blocks) / 2
        is_wrapper = is_large and next(element.iterchildren("p", *HEADINGS), None) is None
        if held is None or is_wrapper or element in around or element.tag == "body":
            waiting += element
        else:
            yield held


def _navigation(markup: Markup) -> Iterator[int]:
    """The lines of links in navigation bars. One that holds the headline was left unclosed, and is no evidence."""
    lines, blocks = markup.layout.lines, markup.blocks
    for chrome in markup.layout.chrome:
        for bar in chrome.iter("nav", "div", "ul", "ol", "table"):
            if bar.get("class") in _DOCBOOK_BARS:
                yield from lines.get(bar, ())
            elif _is_navigation(bar) and next(bar.iter("h1"), None) is None:
                yield from (line for line in lines.get(bar, ()) if blocks[line].is_link)


def _is_navigation(element: Element) -> bool:
    return "nav" in (element.tag, element.get("role", "")[:3]) or _NAVIGATION.search(names(element)) is not None


def _surely_own(markup: Markup) -> set[int]:
    """The headline with what follows it in its container, and the prose in <main>, however many pages repeat them."""
    run = _headline_run(markup)
    content = set(markup.content)
    return {
        line
        for line, block in enumerate(markup.blocks)
        if block is markup.headline
        or (block in content and (line in run or (line in markup.main and not block.is_link)))
    }


def _headline_run(markup: Markup) -> range:
    lines = markup.layout.lines
    if markup.headline is None:
        return range(0)
    start = markup.blocks.index(markup.headline)
    inner = markup.headline.element
    for outer in inner.iterancestors():
        if outer.tag == "td":  # A table lays the page out.
            end = max(lines[child].stop for child in outer.iter() if child in lines)
            return range(start, end)
        if outer in lines and lines[outer].stop > lines[inner].stop:
            is_whole_page = len(lines[outer]) == len(markup.blocks) or lines[outer].start < start - _ABOVE_HEADLINE
            return range(
                start, min(lines[outer].stop, _end_before_footer(markup, inner)) if is_whole_page else lines[outer].stop
            )
        inner = outer if outer in lines else inner
    return range(start, start + 1)


def _end_before_footer(markup: Markup, headline: Element) -> int:
    """Where no element encloses the content, it ends at the first rule or box after its first paragraph."""
    lines = markup.layout.lines
    for following in headline.itersiblings():
        if (held := lines.get(following)) is not None and held.start > lines[headline].stop:
            is_notice = bool(held) and "©" in markup.blocks[held.start].text
            if following.tag in _FOOTER_TAGS or names(following).strip() or is_notice:
                return held.start
    return len(markup.blocks)


def _spans(markup: Markup, lines: Iterable[int]) -> list[Span]:
    """Lines that follow each other make one span."""
    spans: list[Span] = []
    for line in lines:
        start, end = markup.offsets[line], markup.offsets[line + 1] - 1
        spans.append((spans.pop()[0] if spans and spans[-1][1] + 1 == start else start, end))
    return spans


def unquotable(markup: Markup) -> list[Span]:
    """The text of the elements that have the attribute data-nosnippet."""
    spans = []
    for element in _UNQUOTABLE(markup.root):
        if element in markup.layout.lines:
            spans += _spans(markup, markup.layout.lines[element])
            continue
        # An inline element is a part of some lines of the element around it.
        around = next(
            (markup.layout.lines[outer] for outer in element.iterancestors() if outer in markup.layout.lines), range(0)
        )
        for block in lay_out(element):
            found = re.compile(re.escape(block.text)).finditer(
                markup.text, markup.offsets[around.start], markup.offsets[around.stop]
            )
            spans += [match.span() for match in found]
    return sorted(spans)
