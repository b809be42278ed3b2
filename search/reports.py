"""What a vertical says about its URLs, sources and archive. The fields are those of the commands' JSON."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import overload

from search.document import FieldValue
from search.model import State


@overload
def moment(seconds: float) -> datetime: ...
@overload
def moment(seconds: None) -> None: ...
def moment(seconds: float | None) -> datetime | None:
    """A stored time as users get it: in UTC, to the second."""
    return None if seconds is None else datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=int(seconds))


@dataclass(frozen=True, slots=True)
class Explanation:
    """Why a URL is, or is not, in the results."""

    url: str
    state: State
    reason: str
    target: str | None = None  # The other URL of a `moved` or `duplicate`.
    source: str | None = None
    referrer: str | None = None
    depth: int | None = None
    status: int | None = None
    failures: int = 0  # Fetches in a row that failed: above 0, the site is not answering for this page.
    first_seen: datetime | None = None
    last_fetch: datetime | None = None
    next_fetch: datetime | None = None


@dataclass(frozen=True, slots=True)
class Guess:
    """Something that the crawler believes about a host, and for which it holds URLs back."""

    kind: str  # trap, session_id, mirror or soft_404
    source: str
    host: str
    reason: str
    urls: int
    examples: tuple[str, ...]
    overrule: str  # A line for the source's table in the vertical file.


@dataclass(frozen=True, slots=True)
class Day:
    day: date
    fetched: int
    added: int


@dataclass(frozen=True, slots=True)
class SourceStatus:
    name: str
    kind: str
    documents: int
    states: dict[str, int]
    errors: dict[str, int]  # The commonest reasons for failing or rejected URLs, with their counts.
    last_crawl: datetime | None
    last_success: datetime | None
    days: tuple[Day, ...]  # The last 30, oldest first.
    mirrors: dict[str, str]  # Each mirror host with its original.
    warnings: tuple[str, ...]  # With any, the source needs a look.
    notices: tuple[str, ...] = ()  # What else its last crawl reported, such as reaching max_pages.
    unindexed: int = 0  # Those of `documents` that the index does not have yet, or has in an older version.
    fetches: int = 0  # Ever made.
    failed_fetches: int = 0
    media: dict[str, int] = field(default_factory=dict)  # By type. They are not among `documents` or `states`.


@dataclass(frozen=True, slots=True)
class VectorStatus:
    model: str
    passages: int
    waiting: int  # Documents whose newest change is not embedded yet.
    seconds_left: int | None
    error: str | None


@dataclass(frozen=True, slots=True)
class Subscription:
    """To a feed's WebSub hub."""

    source: str | None
    topic: str  # The URL by which the hub knows the feed.
    hub: str
    state: str  # waiting, requested, active, failing or ending
    expires: datetime | None
    last_push: datetime | None
    error: str


@dataclass(frozen=True, slots=True)
class Status:
    name: str
    engine: str
    documents: int
    sources: tuple[SourceStatus, ...]
    warnings: tuple[str, ...]
    unindexed: int = 0
    vectors: VectorStatus | None = None  # With `semantic`.
    subscriptions: tuple[Subscription, ...] = ()


@dataclass(frozen=True, slots=True)
class Vitals:
    """Whether the crawl and the indexer are at work."""

    stalled_sources: tuple[str, ...]  # Their crawl hangs, or was killed and has not been started again.
    unindexed: int  # Documents that wait for the index.
    index_lag: float  # For how many seconds the first of them has waited.
    indexer_stalled: bool


@dataclass(frozen=True, slots=True)
class Period:
    start: date
    end: date  # The first day after it.
    total: int  # All stories.
    stories: dict[str, int]  # By query.
    shares: dict[str, float]  # Of `total`, from 0 to 1.


@dataclass(frozen=True, slots=True)
class Trends:
    """Coverage over time."""

    by: str  # day, week or month
    queries: tuple[str, ...]
    periods: tuple[Period, ...]  # Oldest first, empty ones included.
    is_cut: bool = False  # Earlier periods are left out, because there were too many.


@dataclass(frozen=True, slots=True)
class Version:
    """One title, text, byline and date that a page has had."""

    fetched: datetime
    title: str
    text: str
    number: int = 1  # It stays the same when older versions are dropped.
    authors: tuple[str, ...] = ()
    published: datetime | None = None
    utc_offset: int | None = None  # The publisher's, in seconds.


@dataclass(frozen=True, slots=True)
class Record:
    """A stored document, which need not be searchable any more."""

    id: int
    url: str
    title: str
    text: str
    published: datetime | None
    language: str | None
    source: str | None
    authors: tuple[str, ...]
    type: str
    description: str
    meta: dict[str, str]
    searchable: bool
    paywalled: bool
    noarchive: bool
    nosnippet: bool
    length: int
    status: int | None
    host: str
    ip: str | None
    first_seen: datetime
    fetched: datetime
    changed: datetime
    fields: dict[str, FieldValue] = field(default_factory=dict)
