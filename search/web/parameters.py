"""One state of the results page, which is wholly in its URL."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from search.web.rendering import with_query

PAGE_SIZE = 10
FILTERS = ("source", "site", "lang", "type", "after", "before")

Match = Literal["all", "any"]
Sort = Literal["relevance", "newest", "oldest"]


class SearchParameters(BaseModel):
    """The filters stand apart from `q`, so that the box keeps what the reader typed."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    q: str = ""
    source: str = ""
    site: str = ""
    lang: str = ""
    type: str = ""
    after: str = ""
    before: str = ""
    match: Match = "all"
    sort: Sort = "relevance"
    page: int = Field(default=1, ge=1, le=100_000)

    @property
    def filters(self) -> dict[str, str]:
        return {name: value for name in FILTERS if (value := getattr(self, name))}

    @property
    def query(self) -> str:
        """The typed words and the filters as one query."""
        return self._prefix + self.q

    def typed_part(self, query: str) -> str:
        """What a reader would type, under the same filters, to ask this query."""
        return query.removeprefix(self._prefix)

    def but(self, **changes: object) -> Self:
        """Any change goes back to the first page."""
        return self.model_copy(update={"page": 1, **changes})

    def parameters(self) -> dict[str, object]:
        return self.model_dump(exclude_defaults=True)

    def href(self, target: str = "search") -> str:
        return with_query(target, **self.parameters())

    @property
    def _prefix(self) -> str:
        """The empty brackets keep a typed query that begins with OR from joining the last filter."""
        filters = " ".join(f"{name}:{quoted(value)}" for name, value in self.filters.items())
        return f"{filters} () " if filters else ""


def quoted(text: str) -> str:
    return '"' + text.replace('"', " ") + '"'
