"""The item that item pipelines see and `-O` writes: one readable document."""

import dataclasses
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Any, Self

from dateutil import parser

from search.document import Document
from search.extract.dates import dated
from search.extract.fields import declared
from search.extract.spans import with_text
from search.model import Outcome, Page, Reading, Result, Verdict

_TEXTS = ("title", "text", "description")
_BUILT_IN = {*_TEXTS, "url", "published", "language", "source", "authors", "type"}
_ALIASES = {"body": "text", "author": "authors"}
_UNDECLARED = (
    'The field "{0}" is not declared, so it is not stored. To keep it, add at the top of the vertical file: '
    'fields = {{ {0} = "keyword" }}'
)


class DocumentItem(dict[str, Any]):
    """url, title, text, published, language, source, authors, description and type, with any fields of your own.

    Before extraction it holds only what a spider's callback gave. `outcome` has the rest, such as the page's bytes.
    """

    def __init__(self, outcome: Outcome, given: Mapping[str, Any] | None = None) -> None:
        fields = {_ALIASES.get(name, name): value for name, value in (given or {}).items()}
        super().__init__({name: value for name, value in fields.items() if value not in (None, "", [])})
        self["url"] = outcome.lease.url
        self.outcome = outcome
        self.has_ended = self.is_embedded = False
        self.embedded: list[DocumentItem] = []  # Further documents from the same response, with URLs of their own.

    @classmethod
    def embedded_in(cls, carrier: Outcome, url: str, given: Mapping[str, Any]) -> Self:
        """It is read as a text file would be, which gives it a language. The feeder holds no lease for it."""
        lease = dataclasses.replace(
            carrier.lease, id=-1, url=url, root=False, listed=None, listed_title="", feed_text=None
        )
        item = cls(Outcome(lease, Result.PAGE, carrier.fetched), given)
        body = _text(item.get("text")).encode(errors="replace")
        item.outcome.page = Page(url, body, (("Content-Type", "text/plain; charset=utf-8"),))
        item.is_embedded = True
        return item

    @classmethod
    def of_entry(cls, feed: Outcome, document: Document) -> Self:
        """A feed's entry that has no page. It is read already."""
        item = cls.embedded_in(feed, document.url, {})
        item.outcome.page, item.outcome.reading = None, Reading(Verdict.DOCUMENT, document=document)
        return item

    def fill(self, document: Document) -> None:
        fields = {
            "url": self["url"],
            "title": document.title,
            "text": document.text,
            "published": document.published_at and document.published_at.isoformat(),
            "language": document.language,
            "source": self.outcome.lease.source,
            "authors": list(document.authors),
            "description": document.description,
            "type": document.type,
            **{name: list(value) if isinstance(value, list) else value for name, value in document.fields.items()},
        }
        own = {name: value for name, value in self.items() if name not in fields}
        self.clear()
        self.update(fields, **own)

    def __repr__(self) -> str:
        return f"<DocumentItem {self.get('url')} {self.get('title', '')!r}>"


def edit(reading: Reading, item: Mapping[str, Any], kinds: Mapping[str, str]) -> Document:
    """Give the reading's document an item's values, in the shapes that spiders and item loaders give them.

    `kinds` are the declared fields. What the item does not mention stays as it is.
    """
    document = reading.document
    assert document is not None
    changes: dict[str, Any] = {name: _text(item[name]) for name in _TEXTS if name in item}
    if (text := changes.pop("text", document.text)) != document.text:
        # These are parts of the old text, and would keep searchable what the edit took out.
        changes |= {"main": "", "headings": [line for line in document.headings if line in text]}
        document = with_text(document, text)
    if "language" in item:
        changes["language"] = _text(item["language"])[:2].lower() or None
    if "authors" in item:
        changes["authors"] = [_text(author) for author in _several(item["authors"])]
    if "published" in item:
        document = dated(document, _moment(next(iter(_several(item["published"])), None)))
    if given := {name: kind for name, kind in kinds.items() if name in item}:
        values, warnings = declared(given, item, changes.get("language", document.language))
        changes["fields"] = {name: value for name, value in document.fields.items() if name not in given} | values
        reading.warnings += warnings
    reading.document = dataclasses.replace(document, **changes)
    return reading.document


def undeclared(item: Mapping[str, Any], kinds: Mapping[str, str]) -> list[str]:
    """A warning for each field of the item that the store will not keep."""
    return [_UNDECLARED.format(name) for name in item if name not in _BUILT_IN and name not in kinds]


def _several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else " ".join(str(part).strip() for part in _several(value))


def _moment(value: Any) -> datetime | None:
    if value is None or value == "":
        return None
    if isinstance(value, int | float):
        return datetime.fromtimestamp(value, UTC)
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        moment: datetime = parser.parse(text)
        return moment
