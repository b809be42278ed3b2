"""The figures for Prometheus."""

import os
from collections.abc import Iterator, Sequence

from prometheus_client import CollectorRegistry, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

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
        warned = GaugeMetricFamily("searchbot_source_needs_a_look", "1 if `status` warns of it.", labels=each)
        for vertical in self._verticals:
            name = vertical.settings.name
            for source in vertical.status().sources:
                labels = [name, source.name]
                documents.add_metric(labels, source.documents)
                warned.add_metric(labels, bool(source.warnings))
                for state, count in source.states.items():
                    pages.add_metric([*labels, state], count)
        yield from (pages, documents, warned)
