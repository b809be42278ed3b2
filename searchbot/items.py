"""The item that item pipelines see and `-O` writes: one readable document."""

import dataclasses
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Any

from dateutil import parser

from search.document import Document
from search.extract.spans import with_text
from search.model import Outcome

_TEXTS = ("title", "text", "description")
_ALIASES = {"body": "text", "author": "authors"}


class DocumentItem(dict[str, Any]):
    """url, title, text, published, language, source, authors, description and type, with any fields of your own.

    Before extraction it holds only what a spider's callback gave. `outcome` has the rest, such as the page's bytes.
    """

    def __init__(self, outcome: Outcome, given: Mapping[str, Any] | None = None) -> None:
        fields = {_ALIASES.get(name, name): value for name, value in (given or {}).items()}
        super().__init__({name: value for name, value in fields.items() if value not in (None, "", [])})
        self["url"] = outcome.lease.url
        self.outcome = outcome

    def fill(self, document: Document) -> None:
        published = None if document.published is None else datetime.fromtimestamp(document.published, UTC).isoformat()
        fields = {
            "url": self["url"],
            "title": document.title,
            "text": document.text,
            "published": published,
            "language": document.language,
            "source": self.outcome.lease.source,
            "authors": list(document.authors),
            "description": document.description,
            "type": document.type,
        }
        own = {name: value for name, value in self.items() if name not in fields}
        self.clear()
        self.update(fields, **own)

    def __repr__(self) -> str:
        return f"<DocumentItem {self.get('url')} {self.get('title', '')!r}>"


def edited(document: Document, fields: Mapping[str, Any]) -> Document:
    """The document with an item's fields, in the shapes that spiders and item loaders give them."""
    changes: dict[str, Any] = {name: _text(fields[name]) for name in _TEXTS if name in fields}
    if (text := changes.pop("text", document.text)) != document.text:
        # These are parts of the old text, and would keep searchable what the edit took out.
        changes |= {"main": "", "headings": [line for line in document.headings if line in text]}
        document = with_text(document, text)
    if "language" in fields:
        changes["language"] = _text(fields["language"])[:2].lower() or None
    if "authors" in fields:
        changes["authors"] = [_text(author) for author in _several(fields["authors"])]
    if "published" in fields:
        changes["published"] = _moment(next(iter(_several(fields["published"])), None))
    return dataclasses.replace(document, **changes)


def _several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else " ".join(str(part).strip() for part in _several(value))


def _moment(value: Any) -> float | None:
    if value is None or value == "":
        return None
    if isinstance(value, int | float):
        return float(value)
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = parser.parse(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
