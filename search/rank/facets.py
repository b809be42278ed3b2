"""Counting the matches by source, tag, site, language, type, date and declared keyword fields."""

from collections import Counter
from collections.abc import Mapping
from datetime import date

from search.index.clauses import Clause
from search.index.entries import site_names
from search.index.schema import label_field
from search.rank.reader import IndexReader

Counts = dict[str, dict[str, int]]

_MOST_DAYS = 62


def counts(view: IndexReader, match: Clause, declared: Mapping[str, str]) -> Counts:
    """Each count is what its filter would find. The commonest come first, and dates in order.

    Days are counted only if the dates span at most two months.
    """
    fields = {name: name for name in ("source", "site", "language", "type")}
    fields |= {name: label_field(name) for name, kind in declared.items() if kind == "keyword"}
    found = view.snapshot.facets(match, [*fields.values(), "month"])
    found["site"] = _with_subdomains(found["site"])
    result = {name: _commonest_first(found[field]) for name, field in fields.items()}
    if view.tags:
        by_source = Counter({name.casefold(): documents for name, documents in result["source"].items()})
        by_tag = {tag: sum(by_source[name.casefold()] for name in names) for tag, names in view.tags.items()}
        result["tag"] = _commonest_first({tag: documents for tag, documents in by_tag.items() if documents})
    result["month"] = dict(sorted(found["month"].items()))
    if 0 < len(found["month"]) <= 4:
        days = sorted(view.snapshot.facets(match, ["day"])["day"].items())
        if days and (date.fromisoformat(days[-1][0]) - date.fromisoformat(days[0][0])).days < _MOST_DAYS:
            result["day"] = dict(days)
    return result


def _with_subdomains(by_host: dict[str, int]) -> dict[str, int]:
    """site:example.org finds news.example.org too."""
    totals: Counter[str] = Counter()
    for host, documents in by_host.items():
        for name in site_names(host):
            totals[name] += documents
    return {host: totals[host] for host in by_host}


def _commonest_first(values: dict[str, int]) -> dict[str, int]:
    """Values that differ only in case are one, in its commonest spelling."""
    spellings: dict[str, str] = {}
    totals: Counter[str] = Counter()
    for value, documents in sorted(values.items(), key=_by_count):
        totals[spellings.setdefault(value.casefold(), value)] += documents
    return dict(sorted(totals.items(), key=_by_count))


def _by_count(pair: tuple[str, int]) -> tuple[int, str]:
    return -pair[1], pair[0]
