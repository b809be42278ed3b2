"""Crawling two manuals until they are searchable, and checking them again, next to benchmarks/baseline.py.

python -m benchmarks.crawling [--rounds 3] [PACKAGE...]
"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from whoosh import index

import search
from benchmarks.processes import seconds
from benchmarks.sites import manual, served

TARGETS = {"postgresql-doc-15": 1.5, "python3.11-doc": 2.5}


def one_round(start: str) -> tuple[float, ...]:
    """Four times, and the documents of the baseline and of Searchbot."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["SEARCHBOT_HOME"] = home
        file, urls = Path(home, "manual.toml"), Path(home, "urls.txt")
        file.write_text(f'[sources.manual]\nstart = "{start}"\ndelay = 0\nper_host = 8', encoding="utf-8")
        tutorial = seconds("-m", "benchmarks.baseline", "tutorial", start, home)
        ours = seconds("-m", "searchbot", "crawl", file)
        with search.open(file) as vertical:
            documents = vertical.search("source:manual").total
            fetched = vertical.db.column("SELECT url FROM urls WHERE fetched IS NOT NULL AND due IS NOT NULL")
        urls.write_text("\n".join(fetched), encoding="utf-8")
        bare = seconds("-m", "benchmarks.baseline", "bare", urls)
        again = seconds("-m", "searchbot", "crawl", file, "--all")
        return tutorial, ours, bare, again, index.open_dir(home).doc_count(), documents


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=list(TARGETS))
    parser.add_argument("--rounds", type=int, default=3, help="each figure is the median of so many")
    options = parser.parse_args()
    for package in options.packages:
        with served(manual(package)) as start:
            rounds = [one_round(start) for _ in range(options.rounds)]
        tutorial, ours, bare, again, theirs, documents = map(statistics.median, zip(*rounds, strict=True))
        print(
            f"{package}\n"
            f"  until searchable: {ours:.1f} s for {documents:,.0f} documents, baseline {tutorial:.1f} s for"
            f" {theirs:,.0f}: {tutorial / ours:.2f} times its speed (target {TARGETS.get(package, 1)} or more)\n"
            f"  --all, unchanged: {again:.1f} s, bare spider {bare:.1f} s: {again / bare:.2f} times its time"
            " (target 2 or less)",
            flush=True,
        )


if __name__ == "__main__":
    main()
