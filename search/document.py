"""A document: what is kept and searched of one page or file."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Document:
    """The text and metadata of one page or file."""

    url: str
    text: str
    title: str = ""
    type: str = "html"  # html, pdf, docx, odt or text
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
