"""The source's `select` table and declared fields. A selector that finds nothing leaves its field as it was."""

import re
from dataclasses import replace

from search.document import Document, FieldValue
from search.extract import dates, fields, language
from search.extract.blocks import Element, joined, lay_out, line_of
from search.extract.markup import Markup
from search.extract.news import credits
from search.extract.spans import with_text
from search.extract.text import field
from search.vertical import Select, Source

_SCRAPY_ENDING = re.compile(r"::(?:text|attr\(([\w-]+)\))")  # Scrapy users write these out of habit.


def selected_body(markup: Markup, select: Select) -> str:
    elements = _matches(markup, select.body)
    chosen = set(elements)
    outermost = (element for element in elements if chosen.isdisjoint(element.iterancestors()))
    return joined(block for element in outermost for block in lay_out(element))


def overridden(document: Document, markup: Markup, select: Select, now: float) -> Document:
    if body := selected_body(markup, select):
        headings = set(document.headings)
        document = with_text(replace(document, template=[], margins=[], main=""), body)
        document.headings = [text for text in body.split("\n") if text in headings]
    if titles := _values(markup, select.title):
        document = replace(document, title=titles[0])
    if authors := credits.split_names(_values(markup, select.author)):
        document = replace(document, authors=authors)
    if times := _values(markup, select.published):
        moment = dates.parse(times[0]) or dates.search(times[0], language.tag(document.text, markup.language))
        document = dates.dated(document, moment if moment and dates.believable(moment, now) else None)
    return document


def declared_fields(markup: Markup, source: Source, text: str) -> tuple[dict[str, FieldValue], list[str]]:
    """Each from its selector, else from the meta tags of its name. Also gives a warning for each unreadable value."""
    found: dict[str, FieldValue] = {}
    warnings, spoken = [], language.tag(text, markup.language) if source.fields else None
    for name, kind in source.fields.items():
        selected = _values(markup, (source.select.model_extra or {}).get(name))
        values = selected or [value for key, value in markup.tags if key == name]
        if kind == "keyword" and name.endswith("keywords") and not selected:  # HTML separates these by commas.
            values = [part for value in values for part in value.split(",")]
        # A number in a meta tag is written for machines, with a decimal point in every language.
        tag = spoken if selected or kind != "number" else None
        value, warning = fields.declared(source.fields, {name: values}, tag)
        found |= value
        warnings += warning
    return found, warnings


def _values(markup: Markup, selector: str | None) -> list[str]:
    attribute = _SCRAPY_ENDING.search(selector or "")
    name = attribute[1] if attribute else None
    values = (element.get(name) if name else _value(element) for element in _matches(markup, selector))
    return list(filter(None, map(field, values)))


def _value(element: Element) -> str | None:
    return element.get("datetime") or element.get("content") or line_of(element) or element.text


def _matches(markup: Markup, selector: str | None) -> list[Element]:
    if not selector:
        return []
    from lxml.cssselect import CSSSelector

    return list(CSSSelector(_SCRAPY_ENDING.sub("", selector), translator="html")(markup.root))
