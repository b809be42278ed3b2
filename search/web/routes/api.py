"""The JSON API."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response

from search.query.parser import MAX_LENGTH
from search.rank.ordering import MAX_LIMIT
from search.rank.searcher import MAX_WEIGHT
from search.reports import Record, Version
from search.results import Results
from search.web import archived, file_links, searching
from search.web.errors import Failure
from search.web.parameters import FIELD, Match, SearchParameters, Sort
from search.web.rendering import as_json, as_object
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


async def _filters(
    request: Request,
    source: Annotated[str, Query(description="Only this source.")] = "",
    tag: Annotated[str, Query(description="Only sources with this tag.")] = "",
    site: Annotated[str, Query(description="Only this site and its subdomains.")] = "",
    lang: Annotated[str, Query(description="Only this language, such as en.")] = "",
    type: Annotated[str, Query(description="Only this type of file, such as pdf.")] = "",
    after: Annotated[str, Query(description="Published from this date, or within this span, such as 7d.")] = "",
    before: Annotated[str, Query(description="Published before this date.")] = "",
) -> SearchParameters:
    fields = {name: value for name, value in request.query_params.items() if name.startswith(FIELD)}
    named = {"source": source, "tag": tag, "site": site, "lang": lang, "type": type, "after": after, "before": before}
    return SearchParameters.model_validate(named | fields)


Filters = Annotated[SearchParameters, Depends(_filters)]


@router.get("/api/search", response_model=ResultsPage, operation_id="search")
def search(
    request: Request,
    service: Served,
    q: Annotated[str, Query(max_length=MAX_LENGTH, description="The query. * matches everything.")],
    filters: Filters,
    match: Annotated[Match, Query(description="Whether all the words must match, or any. best is forgiving.")] = "all",
    prefix: Annotated[bool, Query(description="The last word is unfinished, as while typing.")] = False,
    correct: Annotated[bool, Query(description="Whether match=best corrects a typo.")] = True,
    limit: Limit = 10,
    offset: Annotated[int, Query(ge=0, le=10**9, description="Hits to skip.")] = 0,
    sort: Annotated[Sort, Query(description="By date, undated documents come last.")] = "relevance",
    counts: Annotated[bool, Query(description="Count the matches by source, site, language, type and date.")] = True,
    recency: Annotated[float | None, Query(ge=0, le=MAX_WEIGHT, description="A multiple of recency's weight.")] = None,
    links: Annotated[float | None, Query(ge=0, le=MAX_WEIGHT, description="A multiple of link rank's weight.")] = None,
    explain: Annotated[bool, Query(description="Give the parts of each score.")] = False,
    remote: Annotated[bool, Query(description="Ask the outside engines too, unless a filter is given.")] = False,
) -> Response:
    """Search the documents. The copies of a story are folded into one hit."""
    asked = filters.but(q=q, sort=sort, correct=correct, remote=remote)
    found = searching.search(
        service,
        asked,
        match,
        prefix=prefix,
        limit=limit,
        offset=offset,
        counts=counts,
        recency=recency,
        links=links,
        explain=explain,
        remote=searching.asks_remotes(service, asked),
    )
    found = file_links.with_links(found, service.base_url(request))
    if not (offset or prefix):
        searching.log(service, asked, found)
    following = offset + limit if limit and offset + limit < found.stories else None
    typed = {name: filters.typed_part(text) for name in ("suggestion", "corrected") if (text := getattr(found, name))}
    return as_json(as_object(found) | typed | {"query": q, "offset": offset, "next_offset": following})


@router.get("/api/complete", response_model=Completions, operation_id="complete")
def complete(
    service: Served,
    q: Annotated[str, Query(max_length=MAX_LENGTH, description="What has been typed so far.")],
    filters: Filters,
    limit: Annotated[int, Query(ge=1, le=50, description="How many at most.")] = 8,
    format: Annotated[
        Literal["json", "opensearch"], Query(description="opensearch is what browsers ask for.")
    ] = "json",
) -> Response:
    """Complete the last word of a query from the words in the documents."""
    completions = searching.complete(service, filters.but(q=q), limit)
    return as_json([q, completions] if format == "opensearch" else Completions(q, completions))


@router.get("/api/document", response_model=Record, operation_id="document")
def document(service: Served, url: Url) -> Response:
    """A stored document. Its text is left empty where the site says noarchive."""
    record = archived.record_of(service.holding(url), url)
    if record.noarchive:
        record = replace(record, text="", meta={}, description="" if record.nosnippet else record.description)
    return as_json(record)


@router.get("/api/history", response_model=History, operation_id="history")
def history(service: Served, url: Url) -> Response:
    """Every stored version of a document, oldest first."""
    record, versions = archived.versions_of(service.holding(url), url)
    return as_json(History(record.url, versions))


@router.get("/api/similar", response_model=Results, operation_id="similar")
def similar(request: Request, service: Served, url: Url, limit: Limit = 10) -> Response:
    """Documents that are like this one."""
    vertical = service.holding(url)
    found = vertical.similar(archived.record_of(vertical, url).url, limit)
    return as_json(file_links.with_links(found, service.base_url(request)))
