"""The figures for Prometheus."""

import os
import time
from collections.abc import Iterator, Sequence

from prometheus_client import CollectorRegistry, Histogram, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from search.admin.status import vitals
from search.api import OpenVertical

SEARCH_SECONDS = Histogram("searchbot_search_seconds", "How long searches take.", ["vertical"], registry=None)


def exposition(verticals: Sequence[OpenVertical]) -> bytes:
    registry = CollectorRegistry()
    registry.register(_FromStores(verticals))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(SEARCH_SECONDS)
    return generate_latest(registry)


class _FromStores(Collector):
    """The crawl runs in other processes, so its figures are read from the stores when they are asked for."""

    def __init__(self, verticals: Sequence[OpenVertical]) -> None:
        self._verticals = verticals

    def collect(self) -> Iterator[Metric]:
        each = ["vertical", "source"]
        pages = GaugeMetricFamily("searchbot_pages", "Known URLs by state.", labels=[*each, "state"])
        documents = GaugeMetricFamily("searchbot_documents", "Searchable documents.", labels=each)
        fetches = CounterMetricFamily("searchbot_fetches", "Fetches.", labels=each)
        errors = CounterMetricFamily("searchbot_fetch_errors", "Fetches that failed.", labels=each)
        warned = GaugeMetricFamily("searchbot_source_needs_a_look", "1 if `status` warns of it.", labels=each)
        stalled = GaugeMetricFamily("searchbot_crawl_stalled", "1 if its crawl hangs or was killed.", labels=each)
        waiting = GaugeMetricFamily("searchbot_index_lag_documents", "Documents not indexed yet.", labels=["vertical"])
        lag = GaugeMetricFamily("searchbot_index_lag_seconds", "How long the first has waited.", labels=["vertical"])
        for vertical in self._verticals:
            name, found = vertical.settings.name, vitals(vertical.settings, vertical.db, time.time())
            waiting.add_metric([name], found.unindexed)
            lag.add_metric([name], found.index_lag)
            for source in vertical.status().sources:
                labels = [name, source.name]
                documents.add_metric(labels, source.documents - source.unindexed)
                fetches.add_metric(labels, source.fetches)
                errors.add_metric(labels, source.failed_fetches)
                warned.add_metric(labels, bool(source.warnings))
                stalled.add_metric(labels, source.name in found.stalled_sources)
                for state, count in source.states.items():
                    pages.add_metric([*labels, state], count)
        yield from (pages, documents, fetches, errors, warned, stalled, waiting, lag)
