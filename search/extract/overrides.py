"""The source's `select` table. A selector that finds nothing leaves its field as it was extracted."""

from dataclasses import replace

from search.extract import credits, dates
from search.extract.blocks import Element, joined, lay_out, line_of
from search.extract.markup import Markup
from search.extract.text import field
from search.model import Document
from search.vertical import Select


def selected_body(markup: Markup, select: Select) -> str:
    elements = _matches(markup, select.body)
    chosen = set(elements)
    outermost = (element for element in elements if chosen.isdisjoint(element.iterancestors()))
    return joined(block for element in outermost for block in lay_out(element))


def overridden(document: Document, markup: Markup, select: Select, now: float) -> Document:
    if body := selected_body(markup, select):
        document = replace(document, text=body, main="", headings=[text for text in document.headings if text in body])
    if titles := _values(markup, select.title):
        document = replace(document, title=titles[0])
    if authors := credits.split_names(_values(markup, select.author)):
        document = replace(document, authors=authors)
    if times := _values(markup, select.published):
        document = replace(document, published=dates.written(times[0], now))
    return document


def _values(markup: Markup, selector: str | None) -> list[str]:
    return list(filter(None, map(_value, _matches(markup, selector))))


def _value(element: Element) -> str:
    return field(element.get("datetime") or element.get("content") or line_of(element) or element.text)


def _matches(markup: Markup, selector: str | None) -> list[Element]:
    if not selector:
        return []
    from lxml.cssselect import CSSSelector

    return list(CSSSelector(selector, translator="html")(markup.root))
