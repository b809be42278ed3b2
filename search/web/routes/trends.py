"""Coverage over time: the page with its chart, and the same as JSON."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from search.errors import QueryError
from search.reports import Period, Trends
from search.trends import MAX_QUERIES
from search.web.errors import Failure, message_of
from search.web.rendering import as_json, page
from search.web.service import Served

router = APIRouter()

Queries = Annotated[list[str], Query(description="A query. Repeat it for up to five.")]
By = Annotated[
    Literal["day", "week", "month", ""], Query(description="The period. By default, one that suits the span.")
]
After = Annotated[str, Query(description="From this date, or within this span, such as 90d.")]
Before = Annotated[str, Query(description="Up to the day before this date.")]

_STEPS = 4  # The most that the vertical axis has.


@dataclass(frozen=True, slots=True)
class Point:
    period: Period
    x: float  # Both in per cent of the chart, from its top left corner.
    y: float


@dataclass(frozen=True, slots=True)
class Chart:
    lines: dict[str, list[Point]]  # By query.
    ticks: dict[float, float]  # The values on the vertical axis, each with its y.


@router.get(
    "/api/trends",
    response_model=Trends,
    operation_id="trends",
    responses={"4XX": {"model": Failure, "description": "What is wrong with the request."}},
)
def as_data(service: Served, q: Queries, by: By = "", after: After = "", before: Before = "") -> Response:
    """The stories that each query finds in each period, and their share of all stories."""
    return as_json(service.searched.trends(q, by=by or None, after=after, before=before))


@router.get("/trends", include_in_schema=False)
def as_page(
    request: Request,
    service: Served,
    q: Annotated[tuple[str, ...], Query()] = (),
    by: By = "",
    after: After = "",
    before: Before = "",
    show: Literal["stories", "shares"] = "stories",
) -> Response:
    queries = [query for query in q if query.strip()]
    form = {"queries": queries, "room": MAX_QUERIES, "by": by, "after": after, "before": before, "show": show}
    if not queries:
        return page(request, "trends.html", **form)
    try:
        found = service.searched.trends(queries, by=by or None, after=after, before=before)
    except QueryError as error:
        return page(request, "trends.html", 400, problem=message_of(error), **form)
    return page(request, "trends.html", found=found, chart=found.periods and _chart(found, show), **form)


def _chart(found: Trends, show: str) -> Chart:
    values = {query: [getattr(period, show)[query] for period in found.periods] for query in found.queries}
    most = max(map(max, values.values())) or 1
    step = _round_step(max(most / _STEPS, 1 if show == "stories" else 0.001))
    steps = math.ceil(round(most / step, 6))

    def height(value: float) -> float:
        return round(100 - 100 * value / (step * steps), 2)

    across = [round(100 * (place + 0.5) / len(found.periods), 2) for place in range(len(found.periods))]
    lines = {query: list(map(Point, found.periods, across, map(height, each))) for query, each in values.items()}
    return Chart(lines, {round(n * step, 6): height(n * step) for n in range(steps + 1)})


def _round_step(least: float) -> float:
    """The lowest of ... 0.5, 1, 2, 5, 10, 20 ... that is at least so much."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
