"""What a search returns. The fields are those of the JSON."""

from dataclasses import dataclass, field
from datetime import datetime

from search.document import FieldValue


@dataclass(frozen=True, slots=True)
class SectionHit:
    """A further section of a hit's page that matches."""

    link: str
    section: tuple[str, ...]
    snippet: str
    highlights: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True, slots=True)
class Hit:
    url: str
    title: str
    snippet: str
    source: str | None
    language: str | None
    published: datetime | None
    score: float
    copies: tuple[str, ...] = ()  # The other matching documents of its story.
    highlights: tuple[tuple[int, int], ...] = ()  # Where the matches start and end in `snippet`.
    type: str = "html"
    paywalled: bool = False
    noarchive: bool = False
    id: int = 0  # Stays the same through edits and moves.
    story: int = 0  # Shared by a story's copies.
    explanation: dict[str, float] | None = None  # The parts of the score, if asked for.
    vertical: str | None = None  # Which one it comes from, when several are searched.
    link: str = ""  # `url` with the anchor of the section that matches best.
    section: tuple[str, ...] = ()  # The headings above the match, outermost first.
    fields: dict[str, FieldValue] = field(default_factory=dict)  # Those that the vertical file declares.
    more_sections: tuple[SectionHit, ...] = ()  # Up to three, best first.
    pinned: bool = False  # The vertical file puts it first for this query.
    remote: str | None = None  # The outside engine that it comes from.


@dataclass(frozen=True, slots=True)
class Passage:
    """A piece of one section, to quote in answer to a query."""

    url: str
    link: str
    title: str
    section: tuple[str, ...]
    text: str
    score: float


@dataclass(frozen=True)
class Passages:
    passages: list[Passage]


@dataclass(frozen=True, slots=True)
class Results:
    query: str
    total: int  # Matching documents, before folding.
    hits: tuple[Hit, ...]
    suggestion: str | None = None
    stories: int = 0  # Hits on all pages together, after folding: `offset` counts these.
    counts: dict[str, dict[str, int]] = field(default_factory=dict)  # By source, site, language, type, month and day.
    corrected: str | None = None  # What was searched in place of `query`, if match="best" corrected a typo.
    excluded: tuple[str, ...] = ()  # What a minus or NOT kept out of the results, as it was typed.
    unknown_fields: tuple[str, ...] = ()  # Each `name` of a `name:value` that is no field, and was read as words.
    is_partial: bool = False  # With match="best": no document has all of the words, apart from stop words.
    stories_estimated: bool = False  # Above 10,000 matches, `stories` is an estimate. `total` is always exact.
    failed_remotes: dict[str, str] = field(default_factory=dict)  # Outside engines that gave no hits, and why.
