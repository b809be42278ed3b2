"""How many of a manual's best-linked pages a crawl collects when it may fetch only a fifth of the pages.

The link graph is read from the manual's files. Searchbot crawls them on loopback with `max_pages` and learns the links
only as it goes. Breadth-first order, with each page's links taken as they stand, gets as many pages.
"""

import json
import tempfile
from collections import Counter
from pathlib import Path
from urllib.parse import urldefrag, urljoin

import lxml.html

from benchmarks.processes import searchbot
from benchmarks.sites import manual, served

MANUALS = ("postgresql-doc-15", "python3.11")
BUDGET = 0.2
BEST = 0.1  # The share of pages that count as the best-linked.
START = "/index.html"

Graph = dict[str, list[str]]  # Each page's links to the others, by path.


def link_graph(folder: Path) -> Graph:
    """Of the pages that links lead to from the start, which come in breadth-first order."""
    pages = {f"/{file.relative_to(folder).as_posix()}" for file in folder.rglob("*.html")}
    graph: Graph = {START: []}
    queue = [START]
    for path in queue:
        addresses = lxml.html.parse(folder / path[1:]).xpath("//a/@href")
        targets = dict.fromkeys(urldefrag(urljoin(path, address)).url for address in addresses)
        graph[path] = [target for target in targets if target in pages and target != path]
        queue += [target for target in graph[path] if target not in graph]
        graph |= {target: [] for target in graph[path] if target not in graph}
    return graph


def crawled(folder: Path, fetches: int) -> list[str]:
    with served(folder) as address, tempfile.TemporaryDirectory() as home:
        vertical = Path(home, "verticals", "manual.toml")
        vertical.parent.mkdir()
        source = f'[sources.manual]\nstart = ["{urljoin(address, START)}"]\nmax_pages = {fetches}'
        vertical.write_text(f"delay = 0\n{source}\n", encoding="utf-8")
        searchbot("crawl", vertical)
        documents = map(json.loads, searchbot("export", vertical).splitlines())
        return ["/" + document["url"].removeprefix(address) for document in documents]


def main() -> None:
    print(f"{'manual':<19}{'pages':>6}{'budget':>7}{'best':>6}  {'order':<14}{'best found':>11}{'of all links':>14}")
    for package in MANUALS:
        folder = manual(package)
        graph = link_graph(folder)
        inlinks = Counter(target for targets in graph.values() for target in targets)
        # Pages that tie with the last of the best are among them.
        least = inlinks.most_common()[int(BEST * len(graph)) - 1][1]
        best = {path for path, count in inlinks.items() if count >= least}
        budget = int(BUDGET * len(graph))
        for order, paths in (("breadth-first", list(graph)[:budget]), ("Searchbot", crawled(folder, budget))):
            share = sum(inlinks[path] for path in paths) / inlinks.total()
            scores = f"{len(best.intersection(paths)):>11}{share:>14.0%}"
            print(f"{package:<19}{len(graph):>6}{budget:>7}{len(best):>6}  {order:<14}{scores}")


if __name__ == "__main__":
    main()
