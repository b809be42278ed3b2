"""Every key of the vertical file, with its type and default."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from search.filetypes import checked_type
from search.patterns import Pattern
from search.vertical.values import (
    AnyCase,
    DailyHours,
    FieldName,
    HostsOrPatterns,
    IndexName,
    Languages,
    OneOrMany,
    Origins,
    Patterns,
    Seconds,
    Secret,
    Selector,
    ServerUrl,
    Strings,
    Urls,
    UrlTemplate,
)

DAY = 86400.0
NEWS_DEFAULTS = {"max_depth": 3, "max_pages": 500, "max_queue": 50_000, "backfill": "7d"}
FROM_THE_TOP = ("languages", "fields")

Count = Annotated[int, Field(ge=1, le=10**12, strict=True)]
Weight = Annotated[float, Field(ge=0, le=100, strict=True)]


Flag = Annotated[bool, Field(strict=True)]
FieldKind = Annotated[Literal["keyword", "text", "number", "date"], AnyCase]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Select(Table):
    """CSS selectors that override extraction. Any other key fills the declared field of that name."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Selector] = Field(init=False)

    title: Selector | None = None
    body: Selector | None = None
    published: Selector | None = None
    author: Selector | None = None


class Revisit(Table):
    min: Seconds = 15 * 60.0
    max: Seconds = 30 * DAY

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if not 0 < self.min <= self.max < math.inf:
            raise ValueError("min must be above zero and at most max (30d by default), and max cannot be endless")
        return self


class Auth(Table):
    user: str
    password: Secret


class Ranking(Table):
    """Multiples of the usual weights: 0 turns one off."""

    recency: Weight = 1.0
    links: Weight = 1.0


class OpenSearch(Table):
    url: ServerUrl = "http://localhost:9200"
    index: IndexName | None = None
    shards: Count = 1
    replicas: Annotated[int, Field(ge=0, strict=True)] = 0
    user: str | None = None
    password: Secret | None = None
    ca_file: Path | None = None


class Semantic(Table):
    model: str | None = None
    url: ServerUrl | None = None
    api_key: Secret | None = None
    weight: Annotated[float, Field(ge=0, le=1, strict=True)] = 0.5
    query_prompt: str | None = None
    passage_prompt: str | None = None


class Remote(Table):
    url: UrlTemplate
    title: str = ""


class CrawlKeys(Table):
    """The keys that stand at the top as the default for every source, or in a source."""

    kind: Annotated[Literal["site", "news"], AnyCase] = "site"
    exclude: Patterns = ()
    types: Annotated[tuple[Annotated[str, AnyCase, AfterValidator(checked_type)], ...], OneOrMany] = ()
    delay: Annotated[float, Field(ge=0, le=DAY, strict=True)] = 1.0
    per_host: Annotated[int, Field(ge=1, le=32, strict=True)] = 1
    load_share: Annotated[float, Field(gt=0, le=1, strict=True)] | None = None
    robots: Annotated[Literal["obey", "ignore"], AnyCase] = "obey"
    hours: DailyHours | None = None
    time_limit: Seconds = math.inf
    max_depth: Annotated[int, Field(ge=0, strict=True)] | None = None
    max_pages: Count | None = None
    max_per_host: Count | None = None
    max_queue: Count = 1_000_000
    strategy: Annotated[Literal["best", "breadth", "depth"], AnyCase] = "best"
    backfill: Seconds = math.inf
    revisit: Revisit = Field(default_factory=Revisit)
    keep_gone: Seconds = 30 * DAY
    keep_versions: Count = 20
    ca_file: Path | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    auth: Auth | None = None
    trust: Patterns = ()
    keep_params: Strings = ()
    render: Annotated[Literal["never", "auto", "always"], AnyCase] = "never"
    ocr: Flag = False
    media: Flag = False
    websub: Flag = False


class Source(CrawlKeys):
    """One publisher or site, with the vertical's and its kind's defaults filled in."""

    name: str
    start: Urls = ()
    feeds: Urls = ()
    sitemaps: Urls = ()
    include: Patterns = ()
    articles: Patterns = ()
    select: Select = Field(default_factory=Select)
    spider: str | None = None
    title: str = ""
    tags: Strings = ()
    boost: Annotated[float, Field(gt=0, le=100, strict=True)] = 1.0
    folder: Path | None = None
    base_url: ServerUrl | None = None
    # Copied from the top of the file, because extraction is given only the source.
    languages: Languages = ()
    fields: dict[FieldName, FieldKind] = Field(default_factory=dict)

    @property
    def open_web(self) -> bool:
        return any(Pattern(text).is_everything for text in self.include)

    @property
    def follows_links(self) -> bool:
        return bool(self.start or self.include) and self.max_depth != 0

    @model_validator(mode="after")
    def _has_somewhere_to_begin(self) -> Self:
        if not (self.start or self.feeds or self.sitemaps or self.folder):
            raise ValueError('it needs somewhere to begin. Add start = ["https://..."], or feeds, or sitemaps')
        if self.folder and (self.start or self.feeds or self.sitemaps or self.include):
            raise ValueError("a folder takes no start, feeds, sitemaps or include. Narrow it with exclude and types")
        if self.base_url and (not self.folder or "?" in self.base_url or "#" in self.base_url):
            raise ValueError('base_url goes with folder = "/path", and is a URL with no "?" to which paths are added')
        return self


class VerticalKeys(CrawlKeys):
    """The file's top level, apart from `sources`."""

    title: str = ""
    contact: Annotated[str, Field(pattern=r"^[ -~]*$")] = ""
    languages: Languages = ("en", "de")
    engine: Annotated[Literal["whoosh", "tantivy", "opensearch"], AnyCase] = "whoosh"
    opensearch: OpenSearch = Field(default_factory=OpenSearch)
    block: HostsOrPatterns = ()
    max_documents: Count | None = None
    ranking: Ranking = Field(default_factory=Ranking)
    submissions: Annotated[Literal["review", "open", "off"], AnyCase] = "review"
    cors_origins: Origins = ()
    password: Secret | None = None
    scrapy: dict[str, Any] = Field(default_factory=dict)
    semantic: Semantic | None = None
    synonyms: tuple[Annotated[tuple[str, ...], Field(min_length=2)], ...] = ()
    pins: dict[str, Urls] = Field(default_factory=dict)
    fields: dict[FieldName, FieldKind] = Field(default_factory=dict)
    query_log: Seconds = 0.0
    remotes: dict[str, Remote] = Field(default_factory=dict)

    @field_validator("semantic", mode="before")
    @classmethod
    def _is_a_switch_or_a_table(cls, value: Any) -> Any:
        return {} if value is True else None if value is False else value


class Vertical(VerticalKeys):
    """One collection: its settings and where it lives."""

    name: str
    path: Path
    data: Path
    sources: dict[str, Source]

    def source(self, name: str | None) -> Source:
        """The settings that hold for a source's documents, also where the file lacks it, as with imported ones."""
        if name in self.sources:
            return self.sources[name]
        inherited = {key: getattr(self, key) for key in (*CrawlKeys.model_fields, *FROM_THE_TOP)}
        return Source.model_construct(name=name or "", **inherited)
