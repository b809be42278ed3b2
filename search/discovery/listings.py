"""What feeds and sitemaps list, and the feeds and sitemaps that a site advertises."""

from dataclasses import replace

from search import urls
from search.causes import Cause
from search.discovery.discovery import Discovery, by_key
from search.frontier import order
from search.ingest.context import CrawlContext
from search.model import Link, Role, State, Via
from search.scope import how_to_include
from search.store.urls import Origin, Tier, UrlRow
from search.vertical.keys import DAY

_DATES = "dates"
_FALSE_ALARMS = 3
_PROMISING_ENDS = 3  # An undated sitemap index has its newest child at one end or the other.
_MAX_ROOT_FEEDS = 5

_OUT_OF_SCOPE = Cause("listing_out_of_scope", "All that %(url)s lists is out of scope. To collect it, %(edit)s.")
_FALSE_DATES = Cause("notice", "%(url)s gives new dates to unchanged pages, so its dates are ignored.")


class Listings:
    def __init__(self, context: CrawlContext, discovery: Discovery) -> None:
        self._context = context
        self._discovery = discovery
        self._urls = context.store.urls

    def adverts(self, page: UrlRow, links: list[Link]) -> None:
        """Those of a start URL become roots. Others, such as a feed for each tag, are revisited like pages."""
        feeds = 0
        for url, link in by_key(links).values():
            if link.role == Role.SITEMAP and self._is_too_old(page, url, link):
                continue
            feeds += link.role == Role.FEED
            root = bool(page.root) and (link.role == Role.SITEMAP or feeds <= _MAX_ROOT_FEEDS)
            row = self._context.row_for(url, Origin.ADVERT, page.source, link.role)
            if row.fetched is None and not row.root and row.lease is None:
                row.origin, row.source, row.role, row.root = Origin.ADVERT, page.source, link.role, root
                row.depth, row.referrer_id = page.depth, page.id
                self._discovery.admit(row)
            elif root and not row.root and row.state == State.HUB:
                row.root = True
                self._urls.save(row)
                self._context.fetch_soon(row)

    def entries(self, listing: UrlRow, links: list[Link]) -> bool:
        """Queue what is new and wake what has changed. False if some found no room in the queue."""
        found = by_key(link for link in links if not self._is_too_old(listing, "", link))
        known = self._urls.find_all(found)
        believed = self._are_dates_believed(listing, [(row, found[key][1]) for key, row in known.items()])
        dated = believed and not _all_stamped_now(links, self._context.now)
        complete, outside = True, []
        has_today = any(link.role == Role.SITEMAP for link in links) and self._has_todays_news_elsewhere(listing, links)
        for position, (key, (url, link)) in enumerate(found.items()):
            row = known.get(key) or self._context.new_row(url, Origin.SITEMAP, listing.source, link.role)
            if row.origin == Origin.EMBEDDED:
                continue  # Its text comes with another URL.
            if row.due is not None and (row.fetched is not None or row.lease is not None):
                self._meet_again(row, listing, link, believed)
            elif not self._context.scope.decide(url, listing.source, link.role, listed=True).source:
                outside.append(url)
            elif not (row.root or row.state == State.REJECTED or self._is_too_old(listing, url, link)):
                at_an_end = min(position, len(found) - 1 - position) < _PROMISING_ENDS
                promising = link.role == Role.SITEMAP and (at_an_end or _is_named_news(url))
                complete &= self._queue(row, listing, link if dated else replace(link, modified=None), promising)
                if has_today and promising and _is_a_mere_guess(row):
                    row.queue(self._context.now, Tier.NEW, row.priority)
                    self._urls.save(row)
        if outside and len(outside) == len(found) and (listing.role == Role.FEED or listing.origin == Origin.FILE):
            edit = how_to_include(self._context.source(listing), f"{urls.origin(outside[0])}/*")
            self._context.summary(listing).note(_OUT_OF_SCOPE(url=listing.url, edit=edit))
        return complete

    def visited(self, row: UrlRow, changed: bool) -> None:
        """Keep count of the visits that a newer date asked for in vain."""
        if row.tier == Tier.FRESH and row.listed_modified is not None:
            self._context.store.hosts.charge(row.host, _DATES, -_FALSE_ALARMS if changed else 1)

    def _queue(self, row: UrlRow, listing: UrlRow, link: Link, promising: bool) -> bool:
        before = (row.id, row.origin, row.listed, row.listed_modified)
        if row.due is None:
            row.source, row.referrer_id, row.depth = listing.source, listing.id, _depth(listing, link)
        row.depth = min(row.depth, _depth(listing, link))
        self._note(row, link)
        if row.id and row.due is not None and before == (row.id, row.origin, row.listed, row.listed_modified):
            return True
        tier = row.tier if row.ready else Tier.BACKLOG
        if tier == Tier.FRESH and row.listed is None:
            self._urls.save(row)
            return True
        return self._discovery.admit(row, promising=promising)

    def _meet_again(self, row: UrlRow, listing: UrlRow, link: Link, believed: bool) -> None:
        before = (row.origin, row.listed, row.listed_modified)
        changed = _is_newer(row, link, self._context.now)
        self._note(row, link if believed else replace(link, modified=None))
        if before[1] is None and row.listed is not None and self._context.source(row).kind == "news":
            self._context.store.writer.date(row.id, row.listed)
        if before != (row.origin, row.listed, row.listed_modified):
            self._urls.save(row)
        # A feed that lists what was taken for a hub knows better.
        is_article = row.state == State.HUB and row.role == Role.PAGE and row.origin == Origin.FEED != before[0]
        if is_article and row.lease is None and not row.root:
            row.forget_validators()
            row.queue(self._context.now, Tier.NEW, self._context.now)
            self._urls.save(row)
        elif changed and believed:
            self._context.fetch_soon(row)
        self._discovery.shorten(row, _depth(listing, link))

    def _note(self, row: UrlRow, link: Link) -> None:
        from_feed = link.via in (Via.FEED, Via.NEWS_SITEMAP) and link.role == Role.PAGE
        if row.origin not in (Origin.FILE, Origin.FEED, Origin.SUBMITTED):
            row.origin = Origin.FEED if from_feed else Origin.SITEMAP
        date = link.date or row.listed or link.modified
        if link.date or not row.listed:
            row.listed_offset = link.utc_offset
        row.listed = date if date and date < self._context.now + DAY else None
        row.listed_modified = max(filter(None, (row.listed_modified, _stamp(link, self._context.now))), default=None)
        row.listed_title = link.text or row.listed_title

    def _has_todays_news_elsewhere(self, index: UrlRow, children: list[Link]) -> bool:
        """Then the undated children of a sitemap index, which may each be huge, can wait until it is searchable."""
        recent = self._context.now - order.TODAY
        if any(_is_named_news(child.url) or (child.modified or 0) > recent for child in children):
            return True
        roots = self._urls.roots_of([index.source or ""])
        others = (root for root in roots if root.role != Role.PAGE and root.id != index.id)
        return any(root.role == Role.FEED or _is_named_news(root.url) for root in others)

    def _is_too_old(self, listing: UrlRow, url: str, link: Link) -> bool:
        return is_before(link, url, self._context.now - self._context.source(listing).backfill)

    def _are_dates_believed(self, listing: UrlRow, known: list[tuple[UrlRow, Link]]) -> bool:
        """Not when most of them have moved on again, after visits that they asked for found nothing changed."""
        fetched = [(row, link) for row, link in known if row.fetched is not None]
        moved_on = [row for row, link in fetched if _is_newer(row, link, self._context.now)]
        if (
            2 * len(moved_on) <= len(fetched)
            or self._context.store.hosts.debt(moved_on[0].host, _DATES) < _FALSE_ALARMS
        ):
            return True
        self._context.summary(listing).note(_FALSE_DATES(url=listing.url))
        return False


def is_before(link: Link, url: str, earliest: float) -> bool:
    """For `backfill`: by a sitemap entry's date or else, if `url` is given, the date in that."""
    if link.via == Via.FEED:
        return False
    date = link.date or link.modified
    if date is None and url:
        date = order.date_in(url, years_alone=link.role == Role.SITEMAP)
    return date is not None and date < earliest


def _is_named_news(url: str) -> bool:
    return "news" in urls.path_and_query(url).lower()


def _is_a_mere_guess(sitemap: UrlRow) -> bool:
    """Whether only its place in an index has put it among today's news."""
    is_undated = sitemap.listed_modified is None and order.date_in(sitemap.url) is None
    return bool(sitemap.id) and sitemap.tier == Tier.FRESH and is_undated and not _is_named_news(sitemap.url)


def _depth(listing: UrlRow, link: Link) -> int:
    return listing.depth + (link.role == Role.PAGE)


def _stamp(link: Link, now: float) -> float | None:
    """When the entry says that the page last changed. A date far ahead would hide every real change after it."""
    stamp = link.modified or link.date
    return stamp if stamp and stamp < now + 30 * DAY else None


def _is_newer(row: UrlRow, link: Link, now: float) -> bool:
    stamp = _stamp(link, now)
    return stamp is not None and row.fetched is not None and stamp > (row.listed_modified or row.fetched)


def _all_stamped_now(links: list[Link], now: float) -> bool:
    recent = sum(link.via == Via.SITEMAP and abs((link.modified or 0) - now) < 3600 for link in links)
    return len(links) >= 100 and recent >= 0.9 * len(links)
