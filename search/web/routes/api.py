"""The JSON API."""

from dataclasses import asdict, dataclass, replace
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response

from search.errors import NotCrawledError
from search.query.parser import MAX_LENGTH
from search.rank.ordering import MAX_LIMIT
from search.rank.searcher import MAX_WEIGHT
from search.reports import Record, Version
from search.results import Results
from search.store.documents import Documents
from search.web import archived
from search.web.errors import Failure
from search.web.parameters import Match, SearchParameters, Sort
from search.web.rendering import as_json, page
from search.web.service import Served

router = APIRouter(responses={"4XX": {"model": Failure, "description": "What is wrong with the request."}})

Url = Annotated[str, Query(description="The document's URL.")]
Limit = Annotated[int, Query(ge=0, le=MAX_LIMIT, description="How many at most.")]


@dataclass(frozen=True, slots=True)
class ResultsPage(Results):
    offset: int = 0
    next_offset: int | None = None  # Null on the last page.


@dataclass(frozen=True, slots=True)
class Completions:
    query: str
    completions: list[str]


@dataclass(frozen=True, slots=True)
class History:
    url: str
    versions: list[Version]


@dataclass(frozen=True, slots=True)
class Health:
    status: Literal["ok"]
    documents: int


async def _filters(
    source: Annotated[str, Query(description="Only this source.")] = "",
    site: Annotated[str, Query(description="Only this site and its subdomains.")] = "",
    lang: Annotated[str, Query(description="Only this language, such as en.")] = "",
    type: Annotated[str, Query(description="Only this type of file, such as pdf.")] = "",
    after: Annotated[str, Query(description="Published from this date, or within this span, such as 7d.")] = "",
    before: Annotated[str, Query(description="Published before this date.")] = "",
) -> SearchParameters:
    return SearchParameters(source=source, site=site, lang=lang, type=type, after=after, before=before)


@router.get("/api/search", response_model=ResultsPage, operation_id="search")
def search(
    service: Served,
    q: Annotated[str, Query(max_length=MAX_LENGTH, description="The query. * matches everything.")],
    filters: Annotated[SearchParameters, Depends(_filters)],
    match: Annotated[Match, Query(description="Whether all the words must match, or any.")] = "all",
    limit: Limit = 10,
    offset: Annotated[int, Query(ge=0, le=10**9, description="Hits to skip.")] = 0,
    sort: Annotated[Sort, Query(description="By date, undated documents come last.")] = "relevance",
    counts: Annotated[bool, Query(description="Count the matches by source, site, language, type and date.")] = True,
    recency: Annotated[float | None, Query(ge=0, le=MAX_WEIGHT, description="A multiple of recency's weight.")] = None,
    links: Annotated[float | None, Query(ge=0, le=MAX_WEIGHT, description="A multiple of link rank's weight.")] = None,
    explain: Annotated[bool, Query(description="Give the parts of each score.")] = False,
) -> Response:
    """Search the documents. The copies of a story are folded into one hit."""
    found = service.vertical.search(
        filters.but(q=q).query,
        match=match,
        limit=limit,
        offset=offset,
        sort=sort,
        counts=counts,
        recency=recency,
        links=links,
        explain=explain,
    )
    following = offset + limit if limit and offset + limit < found.stories else None
    found = replace(found, query=q, suggestion=found.suggestion and filters.typed_part(found.suggestion))
    return as_json({**asdict(found), "offset": offset, "next_offset": following})


@router.get("/api/complete", response_model=Completions, operation_id="complete")
def complete(
    service: Served,
    q: Annotated[str, Query(max_length=MAX_LENGTH, description="What has been typed so far.")],
    limit: Annotated[int, Query(ge=1, le=50, description="How many at most.")] = 8,
    format: Annotated[
        Literal["json", "opensearch"], Query(description="opensearch is what browsers ask for.")
    ] = "json",
) -> Response:
    """Complete the last word of a query from the words in the documents."""
    completions = service.vertical.complete(q, limit)
    return as_json([q, completions] if format == "opensearch" else Completions(q, completions))


@router.get("/api/document", response_model=Record, operation_id="document")
def document(service: Served, url: Url) -> Response:
    """A stored document. Its text is left empty where the site says noarchive."""
    record = archived.record_of(service.vertical, url)
    if record.noarchive:
        record = replace(record, text="", meta={}, description="" if record.nosnippet else record.description)
    return as_json(record)


@router.get("/api/history", response_model=History, operation_id="history")
def history(service: Served, url: Url) -> Response:
    """Every stored version of a document, oldest first."""
    record, versions = archived.versions_of(service.vertical, url)
    return as_json(History(record.url, versions))


@router.get("/api/similar", response_model=Results, operation_id="similar")
def similar(service: Served, url: Url, limit: Limit = 10) -> Response:
    """Documents that are like this one."""
    return as_json(service.vertical.similar(archived.record_of(service.vertical, url).url, limit))


@router.get("/health", response_model=Health, operation_id="health")
def health(service: Served) -> Response:
    """Whether the server can read its store. It needs no password."""
    try:
        return as_json(Health("ok", Documents(service.vertical.db).count()))
    except NotCrawledError:
        return as_json(Health("ok", 0))


@router.get("/api", include_in_schema=False)
def reference(request: Request) -> Response:
    return page(request, "api.html", paths=request.app.openapi()["paths"])
