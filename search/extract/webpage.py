"""What an HTML page is to its source: a document, a hub or junk."""

from search.causes import NO_TEXT, Cause
from search.document import Document
from search.extract import dates, language, overrides, spam, walls
from search.extract.blocks import joined
from search.extract.markup import Markup
from search.extract.media.shown import media_of
from search.extract.news import article, credits, hubs, paywalls
from search.extract.sections import sections_of
from search.extract.template import template_and_margins, unquotable
from search.extract.text import field
from search.model import Lease, Page, Reading, Role, Verdict
from search.patterns import Pattern, first_match
from search.vertical import Source

_SPAM = Cause("spam_links", "That page is spam.")
_ONLY_LINKS = Cause(NO_TEXT.name, "It has no text of its own, so it is read only for its links.")
_NOT_A_LISTING = Cause(
    "not_a_listing", "It is listed as a %(role)s but is an HTML page, so it is read only for its links."
)
_TYPE_LEFT_OUT = Cause("type_left_out", "The source's `types` leave out html, so it is read only for its links.")
_NOT_AN_ARTICLE = Cause(
    "not_an_article", "It matches none of the source's `articles`, so it is read only for its links."
)


def read(markup: Markup, page: Page, lease: Lease, source: Source, now: float) -> Reading:
    document = _whole_page(markup, now)
    verdict, reason = _judge(markup, page, lease, source)
    if verdict is Verdict.DOCUMENT:
        document.media = media_of(markup, document, is_article=source.kind == "news") if source.media else []
        document = article.as_article(document, markup, lease, now) if source.kind == "news" else document
        document = overrides.overridden(document, markup, source.select, now)
    document = dates.or_as_listed(document, lease, now)
    document.language = language.identify(document.main or document.text, markup.language)
    warnings: list[str] = []
    if verdict is Verdict.DOCUMENT:
        document.fields, warnings = overrides.declared_fields(markup, source, document.main or document.text)
    # A start URL is the owner's choice, and may well be a bare list of links.
    nofollow = _SPAM() if verdict is Verdict.REJECTED and not lease.root else ""
    return Reading(verdict, reason, document, links=list(markup.adverts()), nofollow=nofollow, warnings=warnings)


def _judge(markup: Markup, page: Page, lease: Lease, source: Source) -> tuple[Verdict, str]:
    if reason := walls.why_wall(markup, page):
        return Verdict.OBSTACLE, reason
    if source.open_web and (reason := spam.why_spam(markup)):
        return Verdict.REJECTED, reason
    if reason := _why_hub(markup, lease, source):
        return Verdict.HUB, reason
    return Verdict.DOCUMENT, ""


def _why_hub(markup: Markup, lease: Lease, source: Source) -> str | None:
    if not markup.blocks and not markup.pictures:
        return _ONLY_LINKS()
    if lease.role in (Role.FEED, Role.SITEMAP):
        return _NOT_A_LISTING(role=str(lease.role))
    if source.types and "html" not in source.types:
        return _TYPE_LEFT_OUT()
    if source.articles and lease.role is not Role.PROBE:
        is_article = first_match(map(Pattern, source.articles), markup.url)
        return None if is_article else _NOT_AN_ARTICLE()
    if source.kind != "news":
        return None
    return hubs.why_hub(markup, lease, has_body=bool(overrides.selected_body(markup, source.select)))


def _whole_page(markup: Markup, now: float) -> Document:
    text, main = markup.text, joined(markup.content)
    headings = [field(block.text) for block in markup.headings]
    template, margins = template_and_margins(markup)
    document = Document(
        markup.url,
        text,
        markup.title or markup.meta.get("og:title") or next(iter(headings), ""),
        authors=credits.stated_authors(markup),
        description=markup.meta.get("description") or markup.meta.get("og:description", ""),
        headings=headings,
        alt=markup.alt,
        main="" if main == text else main,
        meta=markup.meta,
        canonical=markup.canonical,
        sections=sections_of(markup),
        template=template,
        margins=margins,
        unquotable=unquotable(markup),
        paywalled=paywalls.is_declared(markup),
    )
    return dates.dated(document, markup.published(now))
