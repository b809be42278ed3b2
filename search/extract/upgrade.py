"""Sections and spans for a page that was stored without them, in format 1."""

from typing import Any

from search.document import Document
from search.extract.blocks import is_permalink, joined, lay_out
from search.extract.markup import Markup
from search.extract.sections import sections_of
from search.extract.spans import with_text
from search.extract.template import template_and_margins, unquotable
from search.model import Page


def upgraded(content: dict[str, Any], page: Page) -> dict[str, Any]:
    """The stored fields of a document, with those that are new."""
    markup = Markup(page)
    whole = Document(page.url, markup.text, sections=sections_of(markup), unquotable=unquotable(markup))
    if len(content["text"]) > 0.9 * len(markup.text):  # An article or a selected body has no template around it.
        whole.template, whole.margins = template_and_margins(markup)
    if content["text"] != markup.text:
        content = content | _without_permalinks(content, markup)
    document = with_text(whole, content["text"])
    return content | {name: getattr(document, name) for name in ("sections", "template", "margins", "unquotable")}


def _without_permalinks(content: dict[str, Any], markup: Markup) -> dict[str, Any]:
    """Format 1 kept the ¶ after a heading. Whatever else differs may be a pipeline's work, and stays."""
    for link in [link for link in markup.root.iter("a") if is_permalink(link)]:
        link.set("href", "")
    for span in markup.root.xpath("//span[@class='mw-editsection']"):
        span.set("class", "")
    old, lines = lay_out(markup.root), {block.text for block in markup.blocks}
    if joined(old) == content["text"]:
        main, headings = joined(markup.content), [block.text for block in markup.headings]
        return {"text": markup.text, "main": "" if main == markup.text else main, "headings": headings}
    now = {block.element: block.text for block in markup.blocks}
    alone = (block for block in old if len(markup.layout.lines.get(block.element, ())) == 1 and block.element in now)
    cleaned = {block.text: now[block.element] for block in alone if block.text not in lines}
    return {
        "text": "\n".join(cleaned.get(line, line) for line in content["text"].split("\n")),
        "headings": [cleaned.get(line, line) for line in content["headings"]],
    }
