"""From a page's bytes to a Reading."""

from dataclasses import replace

from search.document import Document
from search.extract import dates, kinds, language, listings, webpage
from search.extract.files import readers
from search.extract.kinds import Kind
from search.extract.limits import UnreadableError
from search.extract.markup import Markup
from search.extract.rules import page_rules
from search.extract.text import decode
from search.model import Lease, Page, Reading, Role, Verdict
from search.vertical import Source


def read(page: Page, lease: Lease, source: Source, now: float) -> Reading:
    try:
        return _read(page, lease, source, now)
    except UnreadableError as error:
        return Reading(Verdict.REJECTED, str(error))


def _read(page: Page, lease: Lease, source: Source, now: float) -> Reading:
    kind = kinds.kind_of(page.header("Content-Type"), page.body)
    if kind is Kind.GZIP:
        return _packed_listing(page, lease, now)
    # A feed's own page rules are passed over: publishers mark feeds noindex to keep the XML out of results.
    if listing := _listing(kind, page, lease, now):
        return listing
    if kind is Kind.HTML:
        markup = Markup(page)
        reading, rules = webpage.read(markup, page, lease, source, now), page_rules(page, markup.tags)
    else:
        reading, rules = _if_wanted(_file(kind, page, lease, now), lease, source), page_rules(page)
    return _with_rules(reading, rules)


def _listing(kind: Kind, page: Page, lease: Lease, now: float) -> Reading | None:
    expected = lease.role in (Role.FEED, Role.SITEMAP)
    if kind is Kind.FEED:
        return listings.xml_feed(decode(page), page.url, now)
    if kind is Kind.SITEMAP:
        return listings.xml_sitemap(decode(page), page.url, now)
    if kind is Kind.JSON:
        return listings.json_feed(decode(page), page.url, now)
    if kind is Kind.TEXT or (kind is Kind.HTML and expected and b"<" not in page.body):
        return listings.text_sitemap(decode(page), expected=expected)
    return None


def _packed_listing(page: Page, lease: Lease, now: float) -> Reading:
    body = listings.gunzip(page.body)
    # Some servers compress a .gz file again and do not say so.
    unpacked = replace(page, body=listings.gunzip(body) or body, headers=())
    listing = _listing(kinds.kind_of(None, unpacked.body), unpacked, lease, now)
    return listing or Reading(Verdict.REJECTED, kinds.not_read("a gzip archive"))


def _file(kind: Kind, page: Page, lease: Lease, now: float) -> Document:
    if kind is Kind.PDF:
        document = readers.pdf(page.url, page.body, now)
    elif kind is Kind.ZIP:
        document = readers.office(page.url, page.body, now)
    elif kind is Kind.TEXT and page.header("Content-Type") == "application/pdf":
        raise UnreadableError("It is a broken PDF.")
    elif kind is Kind.TEXT:
        document = readers.plain(page.url, decode(page))
    else:
        raise UnreadableError(kinds.refusal(page.header("Content-Type"), page.body))
    document.language = language.identify(document.text)
    document.published = document.published or dates.listed(lease, now) or _last_modified(page, now)
    return document


def _last_modified(page: Page, now: float) -> float | None:
    """A script that sends a file gives the time of the request, which says nothing about the file."""
    modified, sent = dates.stated(page.header("Last-Modified"), now), dates.stated(page.header("Date"), now) or now
    return modified if modified and modified < sent - 60 else None


def _if_wanted(document: Document, lease: Lease, source: Source) -> Reading:
    if lease.role in (Role.FEED, Role.SITEMAP):
        return Reading(Verdict.REJECTED, f"It is listed as a {lease.role} but is not one.")
    if source.types and document.type not in source.types:
        return Reading(Verdict.REJECTED, f"The source's `types` ({', '.join(source.types)}) leave out {document.type}.")
    return Reading(Verdict.DOCUMENT, document=document)


def _with_rules(reading: Reading, rules: dict[str, str]) -> Reading:
    reading.nofollow = rules.get("nofollow", reading.nofollow)
    if reading.document:
        reading.document.noarchive = "noarchive" in rules
        reading.document.nosnippet = "nosnippet" in rules
    # Walls and challenges say noindex of themselves, which must not remove the article that they stand in front of.
    if "noindex" in rules and reading.verdict is not Verdict.OBSTACLE:
        reading.verdict, reading.reason = Verdict.NOINDEX, rules["noindex"]
    return reading
