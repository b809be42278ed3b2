"""From a page's bytes to a Reading."""

from dataclasses import replace

from search.causes import JAVASCRIPT_SHELL, Cause, joined
from search.extract import dates, feeds, kinds, language, listings, webpage
from search.extract.files import identify, readers
from search.extract.kinds import Kind
from search.extract.limits import UnreadableError, too_large
from search.extract.links import header_links
from search.extract.markup import Markup
from search.extract.media import files as media_files
from search.extract.rules import Tags, page_rules, restricted
from search.extract.text import decode
from search.model import MEDIA_ROLES, Lease, Page, Reading, Role, Verdict
from search.vertical import Source

_FILES = (Kind.PDF, Kind.TEXT, Kind.RTF, Kind.POSTSCRIPT, Kind.OLE, Kind.ZIP, Kind.GZIP, Kind.OTHER)
_NOT_A_LISTING = Cause("not_a_listing", "It is listed as a %(role)s but is not one.")


def read(page: Page, lease: Lease, source: Source, now: float) -> Reading:
    try:
        return _read(page, lease, source, now)
    except UnreadableError as error:
        return Reading(Verdict.REJECTED, error.reason)


def _read(page: Page, lease: Lease, source: Source, now: float) -> Reading:
    if lease.role in MEDIA_ROLES:
        return media_files.read(page, lease.role)
    kind = kinds.kind_of_page(page)
    if page.exceeded_limit and (kind not in _FILES or lease.role is not Role.PAGE):
        raise UnreadableError(too_large(page.exceeded_limit))
    # A feed's own page rules are ignored: publishers mark feeds noindex to keep the XML out of results.
    if not page.exceeded_limit and (listing := _listing(kind, page, lease, now)):
        return listing
    if kind is Kind.HTML:
        markup = Markup(page)
        return _with_rules(webpage.read(markup, page, lease, source, now), page, markup.tags)
    return _with_rules(_file(kind, page, lease, source, now), page)


def _listing(kind: Kind, page: Page, lease: Lease, now: float) -> Reading | None:
    expected = lease.role in (Role.FEED, Role.SITEMAP)
    if kind is Kind.GZIP:
        return None if kinds.name_only(None, page.body) else _packed_listing(page, lease, now)
    if kind is Kind.FEED:
        return feeds.xml_feed(decode(page), page.url, now)
    if kind is Kind.SITEMAP:
        return listings.xml_sitemap(decode(page), page.url, now)
    if kind is Kind.JSON:
        return feeds.json_feed(decode(page), page.url, now)
    if kind is Kind.TEXT or (kind is Kind.HTML and expected and b"<" not in page.body):
        return listings.text_sitemap(decode(page), expected=expected)
    return None


def _packed_listing(page: Page, lease: Lease, now: float) -> Reading | None:
    body = listings.gunzip(page.body)
    # Some servers compress a .gz file again and do not say so.
    unpacked = replace(page, body=listings.gunzip(body) or body, headers=())
    kind = kinds.kind_of(None, unpacked.body)
    return None if kind is Kind.GZIP else _listing(kind, unpacked, lease, now)


def _file(kind: Kind, page: Page, lease: Lease, source: Source, now: float) -> Reading:
    is_data = kind in (Kind.XML, Kind.JSON) and not (source.folder or identify.is_download(page))
    if is_data or kind is Kind.ASSET:
        return Reading(Verdict.REJECTED, kinds.refusal(page.header("Content-Type"), page.body))
    if lease.role in (Role.FEED, Role.SITEMAP):
        return Reading(Verdict.REJECTED, _NOT_A_LISTING(role=str(lease.role)))
    document, unread = readers.read_file(kind, page, source, now)
    document.language = language.identify(document.text)
    document = dates.or_as_listed(document, lease, now)
    document.published = document.published or _last_modified(page, source, now)
    return Reading(Verdict.DOCUMENT, unread, document)


def _last_modified(page: Page, source: Source, now: float) -> float | None:
    """A script that sends a file gives the time of the request, which says nothing about the file."""
    modified, sent = dates.stated(page.header("Last-Modified"), now), dates.stated(page.header("Date"), now) or now
    return modified if modified and (source.folder or modified < sent - 60) else None


def _with_rules(reading: Reading, page: Page, tags: Tags = ()) -> Reading:
    rules = page_rules(page, tags)
    reading.nofollow = rules.get("nofollow", reading.nofollow)
    if reading.document:
        reading.document = restricted(reading.document, page, tags)
        reading.document.canonical = reading.document.canonical or next(header_links(page, "canonical"), None)
    if "noindex" in rules and reading.cause == JAVASCRIPT_SHELL:
        reading.reason = joined(rules["noindex"], reading.reason)  # So that no feed's text takes its place.
    # Walls and challenges say noindex of themselves, which must not remove the article that they stand in front of.
    if "noindex" in rules and reading.verdict is not Verdict.OBSTACLE:
        reading.verdict, reading.reason = Verdict.NOINDEX, rules["noindex"]
    return reading
