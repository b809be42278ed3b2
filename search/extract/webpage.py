"""What an HTML page is to its source: a document, a hub or junk."""

from search.extract import dates, language
from search.extract.blocks import joined
from search.extract.markup import Markup
from search.extract.text import field
from search.model import Document, Lease, Page, Reading, Verdict
from search.vertical import Source


def read(markup: Markup, page: Page, lease: Lease, source: Source, now: float) -> Reading:
    document = _whole_page(markup, now)
    verdict, reason = Verdict.DOCUMENT, ""
    if not document.text:
        verdict, reason = Verdict.HUB, "It has no text of its own, so it is read only for its links."
    elif source.kind == "news" and (lease.root or sum(len(b.text) - b.linked for b in markup.content) < 80):
        verdict, reason = Verdict.HUB, "It lists other pages."
    elif source.kind == "news":
        document.text, document.main = document.main or document.text, ""
    document.published = document.published or dates.listed(lease, now)
    document.language = language.identify(document.main or document.text, markup.language)
    return Reading(verdict, reason, document, links=list(markup.adverts()))


def _whole_page(markup: Markup, now: float) -> Document:
    text, main = joined(markup.blocks), joined(markup.content)
    headings = [field(block.text.rstrip("¶ ")) for block in markup.headings]
    return Document(
        markup.url,
        text,
        markup.title or markup.meta.get("og:title") or next(iter(headings), ""),
        published=markup.published(now),
        description=markup.meta.get("description") or markup.meta.get("og:description", ""),
        headings=headings,
        alt=list(dict.fromkeys(filter(None, (field(image.get("alt")) for image in markup.root.iter("img", "area"))))),
        main="" if main == text else main,
        meta=markup.meta,
        canonical=markup.canonical,
    )
