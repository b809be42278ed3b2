"""How URLs enter the table: as roots, links or the targets of redirects."""

from collections import deque
from collections.abc import Iterable

from search import urls
from search.discovery import reconsider
from search.discovery.guesses import SESSION_ID
from search.discovery.sessions import Sessions
from search.frontier import order
from search.ingest.context import CrawlContext
from search.model import Link, Result, Role, State
from search.store.urls import Origin, Tier, UrlRow
from search.vertical import Source

MAX_ANCHOR_LENGTH = 200


class Discovery:
    def __init__(self, context: CrawlContext) -> None:
        self._context = context
        self._urls = context.store.urls
        self.sessions = Sessions(context)
        self._waiting: dict[str, int] = {}

    def recount(self) -> None:
        """Count the queues afresh. Between counts, their lengths are tracked in memory."""
        self._waiting.clear()

    def seed(self, source: Source) -> None:
        for role, addresses in ((Role.PAGE, source.start), (Role.FEED, source.feeds), (Role.SITEMAP, source.sitemaps)):
            for url in addresses:
                row = self._context.row_for(url, Origin.FILE, source.name, role)
                row.origin, row.role, row.root, row.depth, row.hops = Origin.FILE, role, True, 0, 0
                self.admit(row)
                self._context.store.writer.reassign(row)

    def admit(self, row: UrlRow, *, promising: bool = False) -> bool:
        """Judge a URL that is new or has a new reason to be fetched, and save it. False if the queue is full."""
        decision = self._context.judge(row)
        if decision.source is None:
            if row.fetched is None or row.state in (State.OUT_OF_SCOPE, State.BLOCKED):
                row.set_state(decision.state, decision.reason)
        else:
            source = self._context.vertical.sources[decision.source]
            tier, priority = order.place(row, source, self._context.now, promising=promising)
            if not row.id and not self._has_room(source, tier):
                return False
            row.source = source.name
            if row.state in (State.OUT_OF_SCOPE, State.BLOCKED):
                row.set_state(State.QUEUED)
            row.queue(self._context.now, tier, priority)
            self._context.store.hosts.get(row.host)
        self._urls.save(row)
        return True

    def links(self, page: UrlRow, links: Iterable[Link], nofollow: str) -> bool:
        """Take in a page's links. False if some found no room in the queue."""
        found = by_key(links)
        cleaned, tests = (None, []) if nofollow else self.sessions.sort_out(page, found)
        found = found if cleaned is None else by_key(cleaned)
        known = self._urls.find_all(found)
        anchors: dict[int, str] = {}
        complete = True
        for key, (url, link) in found.items():
            row = known.get(key)
            if refusal := nofollow or link.refused:
                if row is None:
                    self._admit_link(self._context.new_row(url, Origin.UNFOLLOWED, page.source), page, link, refusal)
                continue
            if row is None:
                row = self._context.new_row(url, Origin.LINK, page.source)
                complete &= self._admit_link(row, page, link)
            else:
                self._meet_again(row, page, link)
            target = self._urls.get(row.target_id) if row.state == State.MOVED and row.permanent else row
            if target and target.id and target is not page:
                anchors.setdefault(target.id, " ".join(link.text.split())[:MAX_ANCHOR_LENGTH])
        self._context.store.links.replace(page, anchors)
        for row in self._urls.find_all(map(urls.key, tests)).values() if tests else ():
            if row.due is not None:
                reconsider.fetch_whole(self._context, row, Tier.ROOT)
        return complete

    def redirect(self, old: UrlRow, url: str) -> UrlRow:
        """The row of a redirect's target, which inherits the reasons for fetching the old URL."""
        plain = self.sessions.without_ids(url, old)
        url = url if urls.key(plain) == old.key else plain
        row = self._context.row_for(url, old.origin, old.source, old.role)
        if not row.id or (row.due is None and row.fetched is None):
            listed = ("listed", "listed_offset", "listed_modified", "listed_title")
            for name in ("origin", "source", "root", "depth", "rule", *listed):
                setattr(row, name, getattr(old, name))
            row.referrer_id, row.hops = old.id, old.hops + 1
            self._urls.save(row)
            self.admit(row)
        elif old.root and not row.root and row.due is not None:
            row.root = True
            self._urls.save(row)
        self.shorten(row, old.depth)
        return row

    def replaces(self, row: UrlRow) -> bool:
        """For a link that was queued before its session id was known as one: queue the URL without it instead."""
        if row.fetched is not None or row.origin != Origin.LINK or row.hops or row.tier == Tier.ROOT:
            return False
        ids = self.sessions.ids_in(row.url, row)
        page = self._urls.get(row.referrer_id) if ids else None
        if page is None:
            return False
        url = self.sessions.without_ids(row.url, row)
        plain = self._context.row_for(url, Origin.LINK, row.source)
        if not plain.id:
            self.sessions.count(self._context.store.parameters.get(row.host, ids[0].name), row.url)
        (self._meet_again if plain.id else self._admit_link)(plain, page, Link(url, rule=row.rule))
        row.set_state(State.MOVED, SESSION_ID(name=ids[0].name), plain)
        row.schedule(None)
        self._urls.save(row)
        return True

    def shorten(self, start: UrlRow, depth: int) -> None:
        """Give a URL a smaller depth, and lower the depth of everything that it leads to."""
        steps = deque([(start, depth)])
        while steps:
            row, depth = steps.popleft()
            if depth >= row.depth or row.origin == Origin.UNFOLLOWED:
                continue
            row.depth = depth
            if row.state == State.OUT_OF_SCOPE or (row.state == State.QUEUED and row.origin == Origin.LINK):
                self.admit(row)
            else:
                self._urls.save(row)
            if row.result == Result.MOVED and (target := self._urls.get(row.target_id)):
                steps.appendleft((target, depth))
            elif row.fetched is not None:
                steps.extend((linked, depth + 1) for linked in self._urls.linked_from(row))

    def _admit_link(self, row: UrlRow, page: UrlRow, link: Link, refusal: str = "") -> bool:
        row.depth, row.referrer_id = page.depth + 1, page.id
        row.set_state(row.state, refusal)
        admitted = self.admit(row)
        # A Rule belongs to the spider that has it.
        if admitted and link.rule is not None and row.source == page.source:
            row.rule = link.rule
            self._urls.save(row)
        return admitted

    def _meet_again(self, row: UrlRow, page: UrlRow, link: Link) -> None:
        if row.origin in (Origin.UNFOLLOWED, Origin.IMPORTED):
            if row.origin == Origin.UNFOLLOWED or self._context.scope.decide(row.url, page.source).source:
                row.origin, row.source = Origin.LINK, page.source
                self._admit_link(row, page, link)
                self._context.store.writer.reassign(row)
        elif row.rule is None and link.rule is not None and row.source == page.source and not row.root:
            row.rule = link.rule
            self._urls.save(row)
        if page.depth + 1 < row.depth:
            row.referrer_id = page.id
            self.shorten(row, page.depth + 1)

    def _has_room(self, source: Source, tier: Tier) -> bool:
        if source.name not in self._waiting:
            self._waiting[source.name] = self._context.store.queue.count(source.name)
        # An archive gets half of the room, and nothing keeps today's news out.
        limit = source.max_queue // 2 if tier == Tier.BACKLOG else source.max_queue
        if tier > Tier.FRESH and self._waiting[source.name] >= limit:
            return False
        self._waiting[source.name] += 1
        return True

    def left_queue(self, source: str) -> None:
        if source in self._waiting:
            self._waiting[source] -= 1


def by_key(links: Iterable[Link]) -> dict[str, tuple[str, Link]]:
    """One link for each URL, with the URL's normal form: the first that may be followed and that has text."""
    found: dict[str, tuple[str, Link]] = {}
    for link in links:
        try:
            url = urls.normalise(link.url[: 2 * urls.MAX_URL_LENGTH])
        except urls.BadURLError:
            continue
        key = urls.key(url)
        kept = found.get(key)
        if kept is None or (not link.refused and (kept[1].refused or not kept[1].text)):
            found[key] = url, link
    return found
