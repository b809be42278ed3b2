"""A page's visible text as a browser lays it out: inline elements join, all others break the line."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

from lxml import etree

from search.extract.text import tidy, tidy_lines

Element: TypeAlias = etree._Element

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_INLINE = frozenset(
    """abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark nobr q rb ruby s samp small span
    strike strong sub time tt u var wbr link meta""".split()  # noqa: SIM905
)
_SPACED = frozenset({"img", "input", "label", "picture", "source", "td", "th"})
_UNSEEN = frozenset(
    """script style template title iframe noframes noembed object video audio canvas datalist rp rt desc defs
    metadata annotation""".split()  # noqa: SIM905
)
_CHROME_TAGS = frozenset({"nav", "aside", "footer", "header", "dialog"})
_CHROME_ROLES = frozenset({"navigation", "banner", "contentinfo", "complementary", "search", "dialog", "alertdialog"})
_CHROME_NAME = re.compile(
    r"(?:^|\s)(?:(?:site|page|main|top|left|right|global|doc|sphinx)[-_]?)?"
    r"(?:nav(?:bar|igation|header|footer)?|menu|sidebar|footer|masthead|breadcrumbs?"
    r"|(?:cookie|consent|gdpr)[-_]*(?:banner|bar|notice|consent|popup))(?:\s|$)",
    re.IGNORECASE,
)
_BESIDE = re.compile(r"^(aside|nav) |comment(?!ar)|kommentare|related|teaser")
_BOXES = frozenset({"div", "ul", "table", "td", "section"})
HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_UNFOLDS = re.compile(r"tab|accordion|collaps|toggle|answer|panel|more|until-found", re.IGNORECASE)
_FURNITURE = ("mw-editsection", "linenos", "lineno")  # MediaWiki's "[edit]", and the line numbers of Pygments.
_NOSCRIPT_NOTICE = 300
_PERMALINK_MARKS = "¶§#🔗⚓◆∞↩\u200b\ufe0e\ufe0f\ue000-\uf8ff"  # With the private characters of icon fonts.
_MARK = re.compile(rf"\s*[{_PERMALINK_MARKS}]+\s*")
_PERMALINK_CLASS = re.compile(r"header-?link|permalink|anchor|hash-link")
_PERMALINK_WORDS = re.compile(
    r"\W*(perma(nent )?link|(direct )?link( to|\W*$)|anchor\W*$|section titled)", re.IGNORECASE
)


@dataclass(eq=False)
class Block:
    """One line of text: a paragraph, a heading, a list item or a table row. Only a <pre> keeps its line breaks."""

    text: str
    element: Element  # The innermost element that is not inline.
    linked: int  # How many of its characters lie in links.
    chrome: bool  # Whether it is part of a menu, side bar, header or footer.

    @property
    def is_link(self) -> bool:
        return self.linked > 0.6 * len(self.text)

    @cached_property
    def lineage(self) -> tuple[Element, ...]:
        """Its element and all those around it, from the inside out."""
        return (self.element, *self.element.iterancestors())


class Layout(NamedTuple):
    blocks: list[Block]
    lines: dict[Element, range]  # The numbers of the blocks in each visible element that is not inline.
    targets: dict[int, Element]  # The <a name> or <a id> at which a block starts, by the block's number.
    chrome: list[Element]  # The outermost menus, side bars, headers and footers.


def lay_out(root: Element) -> list[Block]:
    return layout_of(root).blocks


def layout_of(root: Element) -> Layout:
    # This loop runs for every element of every page, so it keeps its state in locals and calls as little as it can.
    blocks, lines, targets, all_chrome = layout = Layout([], {}, {}, [])
    pieces: list[str] = []
    holders, firsts, linked = [root], [0], 0
    link = chrome = skipped = None
    size = _Size(root)
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag, starts = element.tag, event == "start"
        if starts and (tag in _UNSEEN or _is_hidden(element, tag, size)):
            walk.skip_subtree()
            skipped = element
            continue
        if tag in _INLINE or element is skipped:
            pass
        elif tag == "a":
            link = element if starts and element.get("href") is not None else None
            if link is None and starts and (element.get("name") or element.get("id")) and not "".join(pieces).strip():
                targets.setdefault(len(blocks), element)
            if not starts and not element.tail and (after := element.getnext()) is not None and after.tag == "a":
                pieces.append(" ")
        elif tag == "sup":
            if starts and (link is not None or element.find("a") is not None):
                pieces.append(" ")  # A footnote's number is no part of the word before it.
        elif tag in _SPACED:
            pieces.append(" ")
        else:
            if pieces:
                if line := (tidy_lines if holders[-1].tag == "pre" else tidy)("".join(pieces)):
                    blocks.append(Block(line, holders[-1], linked, chrome is not None))
                pieces, linked = [], 0
            if starts:
                holders.append(element)
                firsts.append(len(blocks))
                if chrome is None and _is_chrome(element, tag):
                    all_chrome.append(chrome := element)
            else:
                lines[holders.pop()] = range(firsts.pop(), len(blocks))
                if element is chrome:
                    chrome = None
        if text := element.text if starts else element is not root and element.tail:
            pieces.append(text)
            if link is not None:
                linked += len(tidy(text))
    if line := tidy("".join(pieces)):
        blocks.append(Block(line, root, linked, False))
    return layout


def joined(blocks: Iterable[Block]) -> str:
    return "\n".join(block.text for block in blocks)


def line_of(element: Element) -> str:
    return " ".join(block.text for block in lay_out(element))


def names(element: Element) -> str:
    """Its class and id."""
    return f"{element.get('class', '')} {element.get('id', '')}"


def is_permalink(link: Element) -> bool:
    """Whether an <a> is the mark with which generators let readers copy the address of a heading."""
    if "#" not in link.get("href", ""):
        return False
    if len(link) == 0 and not link.get("class"):
        return _MARK.fullmatch(link.text or "") is not None
    text = "".join(link.itertext())
    if _PERMALINK_CLASS.search(link.get("class", "")):
        # Some themes give the same class to a link around the heading's own words.
        return not any(map(str.isalnum, text)) or _PERMALINK_WORDS.match(text) is not None
    return _MARK.fullmatch(text) is not None and link.find("code") is None


def is_beside_the_article(element: Element) -> bool:
    """Whether it lies in a side bar, a teaser or the comments. What holds the headline may have any name."""
    return any(
        _BESIDE.search(f"{part.tag} {names(part)}") and part.find(".//h1") is None
        for part in (element, *element.iterancestors())
        if part.tag not in ("body", "html")
    )


class _Size:
    """The length of a tree's text, measured only if a hidden element asks."""

    def __init__(self, root: Element) -> None:
        self._root, self._length = root, -1

    def is_mostly(self, element: Element) -> bool:
        if self._length < 0:
            self._length = _length(self._root)
        return element is self._root or _length(element) > self._length / 2


def _length(element: Element) -> int:
    parts = (part for part in element.iter() if part.tag not in _UNSEEN)
    return sum(len((part.text or "").strip()) + len((part.tail or "").strip()) for part in parts)


def _is_hidden(element: Element, tag: str, size: _Size) -> bool:
    """Tabs and answers that unfold count as visible, and so does a whole page that waits for a script to show it."""
    if tag == "noscript":
        return _length(element) < _NOSCRIPT_NOTICE
    if not (keys := element.keys()):
        return False
    if (tag == "a" and is_permalink(element)) or ("class" in keys and element.get("class") in _FURNITURE):
        return True
    if "hidden" not in keys and "style" not in keys:
        return False
    hidden, style = element.get("hidden"), element.get("style")
    if hidden is None and not (style and HIDING.search(style)):
        return False
    if _UNFOLDS.search(f"{names(element)} {element.get('role', '')} {hidden}"):
        return False
    return not (size.is_mostly(element) and (len(element) > 1 or element.find(".//p") is not None))


def _is_chrome(element: Element, tag: str) -> bool:
    if tag in _CHROME_TAGS:
        if tag == "header" and next(element.iterancestors("article", "main", "section"), None) is not None:
            return False
        return element.find(".//main") is None and "note" not in names(element)
    if tag not in _BOXES or not element.keys():
        return False
    if element.get("role") in _CHROME_ROLES or _is_chrome_name(names(element)):
        return next(element.iter("main", "h1"), None) is None
    return False


@lru_cache(maxsize=4096)
def _is_chrome_name(text: str) -> bool:
    return _CHROME_NAME.search(text) is not None
