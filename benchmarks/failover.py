"""Two OpenSearch nodes with a replica, of which one is killed during a crawl and searches.

python -m benchmarks.failover [PAGES]
"""

import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import search
from benchmarks.growth import write_site
from benchmarks.processes import running, searchbot
from benchmarks.sites import served
from tests.opensearch_node import Node, installed


def two_nodes(stack: ExitStack) -> tuple[Node, Node]:
    """Two nodes cannot vote, so only the first may manage the cluster. Both hold data."""
    source = installed() or sys.exit("This benchmark needs opensearch on the PATH, or OPENSEARCH_HOME.")
    first = stack.enter_context(closing(Node(source, {"node.name": "first"})))
    second = stack.enter_context(closing(Node(source, {"node.name": "second", "node.roles": ["data"]})))
    first.settings["cluster.initial_cluster_manager_nodes"] = ["first"]
    for node in (first, second):
        node.settings["discovery.seed_hosts"] = [f"127.0.0.1:{first.transport_port}"]
        node.start()
    first.wait("wait_for_nodes=2")
    return first, second


def main(pages: int = 2000) -> None:
    with ExitStack() as stack:
        first, second = two_nodes(stack)
        site, home = (Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2))
        write_site(site, pages)
        (file := home / "site.toml").write_text(
            f'engine = "opensearch"\nopensearch = {{ url = "{first.url}", shards = 2, replicas = 1 }}\n'
            f'delay = 0.01\nsources.site.start = "{stack.enter_context(served(site))}"',
            encoding="utf-8",
        )
        (elsewhere := home / "elsewhere").mkdir()
        (elsewhere / file.name).write_bytes(file.read_bytes())
        vertical = stack.enter_context(search.open(elsewhere / file.name))
        crawl = stack.enter_context(running("searchbot", "crawl", file))
        answers: Counter[str] = Counter()
        found, killed_at = 0, None
        while crawl.poll() is None:
            try:
                total = vertical.search("source:site").total
                answer, found = "whole" if total >= found else "with fewer pages than before", max(found, total)
            except search.SearchbotError:
                answer = "refused"
            answers[answer] += killed_at is not None
            if killed_at is None and found >= pages // 4:
                first.wait("wait_for_status=green")
                copies = first.ask("GET", "/_cat/shards/site?format=json")
                primaries = sum(each["node"] == "second" and each["prirep"] == "p" for each in copies)
                second.kill()
                killed_at = found
                print(
                    f"Killed the node with {primaries} of 2 primary shards at {found:,} searchable pages.", flush=True
                )
            time.sleep(0.1)
        found = vertical.search("source:site").total
        print(f"The crawl's exit code: {crawl.returncode}. Searchable: {found:,} of {pages:,} pages.")
        print("Searches after the kill:", ", ".join(f"{count} {answer}" for answer, count in (+answers).items()))
        print(searchbot("check", file).strip())
        if killed_at is None or found != pages:
            sys.exit("Pages were lost, or the crawl ended before a node was killed.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
