"""The values that travel round the crawl loop. Times are seconds since the epoch."""

from dataclasses import dataclass, field
from enum import StrEnum

from search.causes import Cause, ReasonText, cause_of
from search.document import Document

# Added to a page whose body is only its first bytes, with the limit that it is past. The archive keeps it too.
SIZE_LIMIT_HEADER = "Searchbot-Size-Limit"


class State(StrEnum):
    """Where a URL stands."""

    INDEXED = "indexed"
    QUEUED = "queued"
    HUB = "hub"
    NOINDEX = "noindex"
    DUPLICATE = "duplicate"
    MOVED = "moved"
    GONE = "gone"
    FAILING = "failing"
    REJECTED = "rejected"
    ROBOTS = "robots"
    OUT_OF_SCOPE = "out_of_scope"
    BLOCKED = "blocked"
    UNKNOWN = "unknown"


class Role(StrEnum):
    """Why a URL is fetched."""

    PAGE = "page"
    FEED = "feed"
    SITEMAP = "sitemap"
    PROBE = "probe"  # A made-up URL, fetched to learn what the host's "not found" page looks like.
    KEY = "key"  # An IndexNow key file: its body is compared with the key and nothing is extracted.
    IMAGE = "image"  # An image that a page shows, fetched for its thumbnail.
    RECORDING = "recording"  # Audio or video. Only its first bytes are fetched, to see that it may be listed.
    POSTER = "poster"  # The picture that stands for a video.
    SUBTITLES = "subtitles"


MEDIA_ROLES = (Role.IMAGE, Role.RECORDING, Role.POSTER, Role.SUBTITLES)


class Via(StrEnum):
    """How a link was found."""

    PAGE = "page"
    FEED = "feed"
    SITEMAP = "sitemap"
    NEWS_SITEMAP = "news sitemap"
    ADVERT = "advert"  # A feed or sitemap named by <link rel=alternate> or by robots.txt.


@dataclass(frozen=True, slots=True)
class Link:
    """An absolute URL found on a page or in a feed or sitemap. The frontier normalises it and checks its scope."""

    url: str
    text: str = ""
    via: Via = Via.PAGE
    role: Role = Role.PAGE
    date: float | None = None  # The publication time that a feed or sitemap gives.
    modified: float | None = None  # Its `updated` or `lastmod`.
    rule: int | str | None = None  # The spider's own note of the Rule or Request that found it.
    refused: ReasonText = ""  # Why the spider does not follow it (nofollow, no Rule).
    content: Document | None = None  # A feed entry's own text.
    is_page: bool = True  # False for a feed entry with no page of its own, which is never fetched.
    utc_offset: int | None = field(default=None, compare=False)  # The publisher's, for `date` or else `modified`.


@dataclass(frozen=True, slots=True)
class Lease:
    """The right to fetch one URL, with all that the fetch needs."""

    id: int
    token: int  # Tells this lease from every other one of the URL, so that a late or repeated outcome is ignored.
    url: str
    source: str
    role: Role = Role.PAGE
    root: bool = False  # A start URL, feed or root sitemap, or where one redirects to.
    depth: int = 0
    rule: int | str | None = None
    referrer: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    listed: float | None = None  # The date from a feed or sitemap, for a page that states none.
    listed_title: str = ""  # The headline from a feed or news sitemap.
    is_entry: bool = False  # A feed or news sitemap lists it, which is good evidence of an article.
    is_on_shell_host: bool = False  # Its host is known to send empty shells that need JavaScript.
    listed_offset: int | None = None  # The publisher's offset from UTC for `listed`.
    feed_text: Document | None = field(default=None, compare=False)  # It stands in if the page has no text.


class Verdict(StrEnum):
    """What a fetched body turned out to be."""

    DOCUMENT = "document"
    HUB = "hub"
    MEDIA = "media"  # The file that a lease with one of MEDIA_ROLES was for.
    NOINDEX = "noindex"
    REJECTED = "rejected"  # Junk, a type we do not keep, or dropped by a pipeline: a stored copy leaves the results.
    OBSTACLE = "obstacle"  # A wall, a challenge, an empty shell or a failed parser: a stored copy stays as it is.


@dataclass(frozen=True, slots=True)
class MediaFile:
    """What is kept of a media file."""

    thumbnail: bytes = b""  # JPEG
    text: str = ""  # Of subtitles.


@dataclass(slots=True)
class Reading:
    """What extraction made of a body."""

    verdict: Verdict
    reason: ReasonText = ""  # For every verdict but DOCUMENT and MEDIA.
    document: Document | None = None  # Also set for HTML that is not indexed: traps and changes are told by its text.
    role: Role = Role.PAGE  # FEED or SITEMAP when the content is one.
    links: list[Link] = field(default_factory=list)  # Feed and sitemap entries, and advertised feeds.
    nofollow: ReasonText = ""  # The page rule that forbids following the page's links.
    warnings: list[str] = field(default_factory=list)  # For the owner's log, such as a field that is not declared.
    title: str = ""  # A feed's title,
    hubs: list[str] = field(default_factory=list)  # its WebSub hubs,
    self_url: str | None = None  # and the URL that they know it by.
    file: MediaFile | None = None  # With the verdict MEDIA.
    # That of the document as the parser's process left it, which spares the crawl's process the work.
    fingerprint: "Fingerprint | None" = field(default=None, compare=False)

    @property
    def cause(self) -> Cause | None:
        return cause_of(self.reason)


@dataclass(frozen=True, slots=True)
class Page:
    """A response as it is archived. The body has no transfer or content encoding; the headers hold no cookies."""

    url: str
    body: bytes
    headers: tuple[tuple[str, str], ...] = ()
    status: int = 200

    def header_values(self, name: str) -> list[str]:
        return [value for key, value in self.headers if key.lower() == name.lower()]

    def header(self, name: str) -> str | None:
        return next(iter(self.header_values(name)), None)

    @property
    def exceeded_limit(self) -> int:
        """The size limit that the body was too large for, or 0 if the body is whole."""
        limit = self.header(SIZE_LIMIT_HEADER) or ""
        return int(limit[:18]) if limit.isdecimal() else 0


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """What duplicates are found by."""

    digest: str  # Of the title and text, whatever their white space.
    bands: tuple[int, ...]  # MinHash bands: near-identical texts share at least one.


class Result(StrEnum):
    """What one lease brought."""

    PAGE = "page"
    NOT_MODIFIED = "not modified"
    MOVED = "moved"
    GONE = "gone"  # 404 or 410.
    DISALLOWED = "disallowed"  # By robots.txt.
    REFUSED = "refused"  # By us: a limit, a type we do not read, an address we do not connect to.
    FAILED = "failed"  # After the retries: any other status, a time-out, DNS, TLS.
    POSTPONED = "postponed"  # Not tried, and no fault of the URL: its host is paused or the crawl is ending.


@dataclass(slots=True)
class Outcome:
    """The one end of a lease."""

    lease: Lease
    result: Result
    fetched: float
    status: int | None = None
    reason: ReasonText = ""  # It names the rule, header, status or limit. It holds no URL, so errors add up.
    ip: str | None = None
    page: Page | None = None
    reading: Reading | None = None  # Set for every PAGE but a key file.
    links: list[Link] = field(default_factory=list)  # Found by the spider. Those of the reading are added to them.
    fingerprint: Fingerprint | None = None  # The frontier computes it where it is missing.
    target: str | None = None  # Where a MOVED URL leads.
    permanent: bool = False
    robots: str | None = None  # For a root, the robots.txt that it was judged by.
    pause_until: float | None = None  # Lease nothing more on this host before then.
    pause_asked: bool = False  # The host asked for the pause (Retry-After), so later crawls keep it too.
    was_shell: bool = False  # Its HTML was an empty shell, and `page` is what the browser made of that.
    # Further documents that came in this response, each with its own URL: the records of a JSON API, say.
    documents: list[Document] = field(default_factory=list)

    @property
    def cause(self) -> Cause | None:
        return cause_of(self.reason)
