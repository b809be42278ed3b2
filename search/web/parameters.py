"""The parameters of a search. The state of the results page is wholly in these."""

import re
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from search.filetypes import MEDIA_TYPES
from search.web.rendering import with_query

PAGE_SIZE = 10
GRID_SIZE = 24
FILTERS = ("source", "tag", "site", "lang", "type", "after", "before")
FIELD = "field."  # As in field.desk=sport, which filters by a field that the vertical file declares.

_FIELD_FILTER = re.compile(r"field\.[a-z][a-z0-9_]*")
_PLAIN = re.compile(r"[\w.-]+")
_TYPED_TAB = re.compile(rf"(?<!\S)type:({'|'.join(MEDIA_TYPES)})(?!\S)", re.IGNORECASE)

Match = Literal["all", "any", "best"]
Sort = Literal["relevance", "newest", "oldest"]


class SearchParameters(BaseModel):
    """The filters stand apart from `q`, so that the box keeps what the reader typed."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, extra="allow")

    q: str = ""
    source: str = ""
    tag: str = ""
    site: str = ""
    lang: str = ""
    type: str = ""
    after: str = ""
    before: str = ""
    match: Match | None = None  # Each route has its own default.
    correct: bool = True
    remote: bool = False
    sort: Sort = "relevance"
    page: int = Field(default=1, ge=1, le=100_000)

    @model_validator(mode="before")
    @classmethod
    def _without_unknown_names(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {
            name: value
            for name, value in given.items()
            if name in cls.model_fields or (_FIELD_FILTER.fullmatch(name) and isinstance(value, str))
        }

    @property
    def filters(self) -> dict[str, str]:
        return {name: value for name in (*FILTERS, *(self.model_extra or ())) if (value := getattr(self, name))}

    @property
    def query(self) -> str:
        """The typed words and the filters as one query."""
        return self._prefix + self.q

    @property
    def as_typed(self) -> str:
        """The same as one would type it: harbour source:daily."""
        filters = {name.removeprefix(FIELD): value for name, value in self.filters.items()}
        written = (f"{name}:{value if _PLAIN.fullmatch(value) else quoted(value)}" for name, value in filters.items())
        return " ".join([self.q, *written]).strip()

    @property
    def tab(self) -> str:
        """The one type of media that is asked for, by the filter or in the typed words. Else empty."""
        types = {each.lower() for each in (self.type, *_TYPED_TAB.findall(self.q)) if each}
        return types.pop() if len(types) == 1 and types <= {*MEDIA_TYPES} and " OR " not in self.q else ""

    @property
    def page_size(self) -> int:
        return GRID_SIZE if self.tab else PAGE_SIZE

    def on_tab(self, type_: str) -> Self:
        return self.but(q=_TYPED_TAB.sub("", self.q).strip() or "*", type=type_)

    def typed_part(self, query: str) -> str:
        """What a reader would type, under the same filters, to ask this query."""
        return query.removeprefix(self._prefix)

    def but(self, **changes: object) -> Self:
        """Any change goes back to the first page."""
        return self.model_copy(update={"page": 1, **changes})

    def unfiltered(self) -> Self:
        return self.but(**dict.fromkeys(self.filters, ""))

    def parameters(self) -> dict[str, object]:
        return {name: value for name, value in self.model_dump(exclude_defaults=True).items() if value != ""}

    def href(self, target: str = "search") -> str:
        return with_query(target, **self.parameters())

    @property
    def _prefix(self) -> str:
        """The empty brackets keep a typed query that begins with OR from joining the last filter."""
        filters = " ".join(f"{name.removeprefix(FIELD)}:{quoted(value)}" for name, value in self.filters.items())
        return f"{filters} () " if filters else ""


def quoted(text: str) -> str:
    return '"' + text.replace('"', " ") + '"'
