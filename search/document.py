"""A document: what is kept and searched of one page or file."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple

# A declared field: text, a number, a date in ISO 8601, or the several values of a keyword field.
FieldValue = str | float | list[str]
# Where a part of a document's text starts and ends.
Span = tuple[int, int]


class Section(NamedTuple):
    """A range of a document's text that a link can open. Sections are in order and do not overlap."""

    start: int
    end: int
    anchor: str = ""  # The URL's fragment, not percent-encoded: "install", or "page=3" in a PDF.
    headings: tuple[str, ...] = ()  # Those above the range, outermost first, with its own last.


class Medium(NamedTuple):
    """An image, audio or video, as one page shows it. URLs are in their normal form."""

    type: str  # One of search.filetypes.MEDIA_TYPES.
    url: str
    title: str = ""
    alt: str = ""  # Or the text of the link to it.
    caption: str = ""
    nearby: tuple[str, ...] = ()  # Lines of the page, or parts of them.
    poster: str = ""
    subtitles: tuple[str, ...] = ()
    is_player: bool = False  # The URL is that of another site's player, and is not fetched.


@dataclass(slots=True)
class Document:
    """The text and metadata of one page or file."""

    url: str
    text: str
    title: str = ""
    type: str = "html"  # A name in search.filetypes.TYPES or MEDIA_TYPES.
    language: str | None = None  # ISO 639-1
    published: float | None = None
    authors: list[str] = field(default_factory=list)
    description: str = ""
    headings: list[str] = field(default_factory=list)
    alt: list[str] = field(default_factory=list)  # Images' alt text.
    main: str = ""  # The text without menus and footers, where `text` has them. Duplicates are judged on it.
    meta: dict[str, str] = field(default_factory=dict)
    canonical: str | None = None
    paywalled: bool = False
    noarchive: bool = False
    nosnippet: bool = False
    max_snippet: int | None = None  # The publisher's limit, in characters.
    no_thumbnails: bool = False  # The publisher wants no previews of its images (max-image-preview:none).
    expires: float | None = None  # When the publisher wants it out of the results (unavailable_after).
    utc_offset: int | None = None  # The publisher's offset for `published`, in seconds.
    sections: list[Section] = field(default_factory=list)  # With none, the whole text is one.
    template: list[Span] = field(default_factory=list)  # The site's navigation. Never matched.
    margins: list[Span] = field(default_factory=list)  # The boxes around the content, which may be template too.
    # The lines of the margins that the host's other pages have too. Never matched. It is set after the page is stored.
    repeated: list[Span] = field(default_factory=list, compare=False)
    unquotable: list[Span] = field(default_factory=list)  # Matched, and never shown (data-nosnippet).
    fields: dict[str, FieldValue] = field(default_factory=dict)  # Those that the vertical file declares.
    media: list[Medium] = field(default_factory=list)  # Those of a page, if its source has `media`.
    shown_on: str | None = None  # The page to open for an image, audio, video or a feed entry with no page of its own.

    @property
    def published_at(self) -> datetime | None:
        """By the publisher's clock, so that its date is the day which the page shows."""
        if self.published is None:
            return None
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=self.published)
        return moment.astimezone(timezone(timedelta(seconds=self.utc_offset))) if self.utc_offset else moment

    @property
    def own_text(self) -> str:
        """The text with spaces in place of the template, so that its offsets are those of `text`."""
        return blanked(self.text, [*self.template, *self.repeated])

    @property
    def quotable_text(self) -> str:
        """The same, with spaces also in place of what the publisher keeps out of snippets."""
        return blanked(self.own_text, self.unquotable)

    def quotable_headings(self, section: Section) -> tuple[str, ...]:
        quotable = self.quotable_text if self.unquotable else None
        return tuple(heading for heading in section.headings if quotable is None or heading[:40] in quotable)


def blanked(text: str, spans: list[Span]) -> str:
    """The text with spaces in place of the spans."""
    parts, done = [], 0
    for start, end in sorted(spans):
        start, end = max(start, done), min(end, len(text))
        if start < end:
            parts += [text[done:start], " " * (end - start)]
            done = end
    return "".join(parts) + text[done:]
