"""Crawling two manuals until they are searchable, and checking them again, next to benchmarks/baseline.py.

python -m benchmarks.crawling [--rounds 3] [--engine whoosh] [--against SEARCHBOT] [PACKAGE...]

With --against, the other side is the `searchbot` command of another release, in place of the baseline.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from whoosh import index

import search
from benchmarks.processes import seconds
from benchmarks.sites import manual, served

MANUALS = ("postgresql-doc-15", "python3.11-doc")


def write_vertical(home: str, start: str, engine: str) -> Path:
    os.environ["SEARCHBOT_HOME"] = home
    file = Path(home, "manual.toml")
    file.write_text(f'engine = "{engine}"\n[sources.manual]\nstart = "{start}"\ndelay = 0\nper_host = 8', "utf-8")
    return file


def baseline_round(start: str, engine: str) -> tuple[float, ...]:
    """Four times, and the documents of the baseline and of Searchbot."""
    with tempfile.TemporaryDirectory() as home:
        file, urls = write_vertical(home, start, engine), Path(home, "urls.txt")
        tutorial = seconds("-m", "benchmarks.baseline", "tutorial", start, home)
        ours = seconds("-m", "searchbot", "crawl", file)
        with search.open(file) as vertical:
            documents = vertical.search("source:manual").total
            fetched = vertical.db.column("SELECT url FROM urls WHERE fetched IS NOT NULL AND due IS NOT NULL")
        urls.write_text("\n".join(fetched), encoding="utf-8")
        bare = seconds("-m", "benchmarks.baseline", "bare", urls)
        again = seconds("-m", "searchbot", "crawl", file, "--all")
        return tutorial, ours, bare, again, index.open_dir(home).doc_count(), documents


def next_to_baseline(start: str, engine: str, rounds: int) -> None:
    figures = zip(*(baseline_round(start, engine) for _ in range(rounds)), strict=True)
    tutorial, ours, bare, again, theirs, documents = map(statistics.median, figures)
    print(
        f"  until searchable: {ours:.1f} s for {documents:,.0f} documents, baseline {tutorial:.1f} s for"
        f" {theirs:,.0f}: {tutorial / ours:.2f} times its speed\n"
        f"  --all, unchanged: {again:.1f} s, bare spider {bare:.1f} s: {again / bare:.2f} times its time"
    )


def release_round(command: list[str], start: str, engine: str) -> list[float]:
    """The wall time and the CPU time of a first crawl, and then those of a second with --all."""
    figures = []
    with tempfile.TemporaryDirectory() as home:
        file = write_vertical(home, start, engine)
        for options in ([], ["--all"]):
            begun, used = time.perf_counter(), sum(os.times()[2:4])
            subprocess.run([*command, "crawl", str(file), *options], cwd=home, check=True, stderr=subprocess.DEVNULL)
            figures += [time.perf_counter() - begun, sum(os.times()[2:4]) - used]
    return figures


def next_to_release(other: str, start: str, engine: str, rounds: int) -> None:
    commands = ([sys.executable, "-m", "searchbot"], [other])
    both = [[release_round(command, start, engine) for command in commands] for _ in range(rounds)]
    ours, theirs = (map(statistics.median, zip(*side, strict=True)) for side in zip(*both, strict=True))
    labels = ("until searchable", "until searchable, CPU", "--all, unchanged", "--all, unchanged, CPU")
    for label, own, others in zip(labels, ours, theirs, strict=True):
        print(f"  {label}: {own:.1f} s, the other release {others:.1f} s: {others / own:.2f} times its speed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=MANUALS)
    parser.add_argument("--rounds", type=int, default=3, help="each figure is the median of so many")
    parser.add_argument("--engine", default="whoosh")
    parser.add_argument("--against", type=os.path.abspath, metavar="SEARCHBOT")
    options = parser.parse_args()
    for package in options.packages:
        print(package, flush=True)
        with served(manual(package)) as start:
            if options.against:
                next_to_release(options.against, start, options.engine, options.rounds)
            else:
                next_to_baseline(start, options.engine, options.rounds)


if __name__ == "__main__":
    main()
