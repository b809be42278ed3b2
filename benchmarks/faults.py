"""Kills a crawl, import, reindex or remove at random moments, and compares the next run's result with a clean one's.

python -m benchmarks.faults [KILLS] [--seed 1] [--pages 200] [--engine whoosh]. It needs Linux.
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import search
from benchmarks.processes import searchbot
from benchmarks.sites import generated_page, made_up, served
from search.errors import SearchbotError
from search.index.indexer import compare
from search.store import upkeep
from search.store.documents import Documents

VICTIMS = ("group", "parent", "child")
_TIMEOUT = 300


@dataclass
class Case:
    """A command, with the data folder that it starts from and what a clean run makes of that."""

    name: str
    arguments: tuple[str, ...]
    edition: int  # Of the site.
    before: Path
    seconds: float = 0.0
    expected: dict[str, Any] = field(default_factory=dict)


def write_site(folder: Path, pages: int, edition: int) -> None:
    """A tree of pages. The second edition edits a fifth of them, deletes some and adds a tenth."""
    folder.mkdir()
    count = pages + edition * pages // 10
    for number in range(count):
        if edition and number > count // 2 and number % 9 == 0:
            continue
        links = [f"/{child}.html" for child in range(6 * number + 1, min(6 * number + 7, count))]
        file = folder / (f"{number}.html" if number else "index.html")
        html = generated_page((number, edition * (number % 5 == 0)), links)
        file.write_text(html, encoding="utf-8")
        modified = 1_700_000_000 + 1000 * edition * (number % 5 == 0 or bool(links))  # The others answer 304.
        os.utime(file, (modified, modified))


def state() -> dict[str, Any]:
    """All that a user can see, without the times and ids, which differ between clean runs too."""
    with search.open("bench") as vertical:
        db, documents = vertical.db, Documents(vertical.db)
        queries = made_up("queries", 8)
        return {
            "URL states": dict(db.execute("SELECT url, state FROM urls WHERE role = 'page'").fetchall()),
            "versions": {
                stored.document.url: [(version.title, version.text) for version in documents.versions(stored.id)]
                for stored in documents.each(searchable_only=False)
            },
            "links": db.value("SELECT count(*) FROM links"),
            "check": [*upkeep.faults(db), *upkeep.damaged_documents(db), *compare(vertical.settings, db)],
            "hits": [{hit.url for hit in vertical.search(query, limit=1000).hits} for query in queries],
        }


def prepare(home: Path, case: Case) -> None:
    shutil.rmtree(home / "data", ignore_errors=True)
    shutil.copytree(case.before, home / "data")
    (home / "site").unlink(missing_ok=True)
    (home / "site").symlink_to(home / f"edition{case.edition}")


def clean_runs(home: Path) -> list[Case]:
    empty, crawled, warc = home / "empty", home / "crawled", str(home / "pages.warc.gz")
    empty.mkdir()
    cases = [
        Case("crawl", ("crawl", "bench"), 0, empty),
        Case("recrawl", ("crawl", "bench", "--all"), 1, crawled),
        Case("import", ("import", "bench", warc), 0, empty),
        Case("reindex", ("reindex", "bench"), 0, crawled),
        Case("remove", ("remove", "bench", "*1.html", "--yes"), 0, crawled),
    ]
    for case in cases:
        prepare(home, case)
        begun = time.monotonic()
        searchbot(*case.arguments)
        case.seconds, case.expected = time.monotonic() - begun, state()
        if not crawled.exists():
            shutil.copytree(home / "data", crawled)
            searchbot("export", "bench", "-o", warc)
    return cases


def children_of(pid: int) -> list[int]:
    with suppress(OSError):
        return [int(each) for file in Path(f"/proc/{pid}/task").glob("*/children") for each in file.read_text().split()]
    return []


def run_and_kill(case: Case, victim: str, rng: random.Random) -> str | None:
    """Return who was killed, or None if the command ended first. With no child at that moment, it is the parent."""
    command = [sys.executable, "-m", "searchbot", *case.arguments]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True) as process:
        try:
            with suppress(subprocess.TimeoutExpired):
                process.wait(rng.uniform(0.1, 1) * case.seconds)  # The first tenth is Python's start.
                return None
            children = children_of(process.pid)
            victim = "parent" if victim == "child" and not children else victim
            target = {"group": -process.pid, "parent": process.pid}.get(victim) or rng.choice(children)
            try:
                os.kill(target, signal.SIGKILL)
            except ProcessLookupError:
                return None
            process.wait(_TIMEOUT)
            return victim
        finally:
            process.kill()


def differences(case: Case) -> list[str]:
    """Run the command again, at once."""
    command = [sys.executable, "-m", "searchbot", *case.arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=_TIMEOUT)
    if done.returncode:
        return [f"exit code {done.returncode}: {done.stderr[-500:]}"]
    try:
        return [part for part, value in state().items() if value != case.expected[part]]
    except SearchbotError as error:
        return [str(error)]


def kill_many(home: Path, cases: list[Case], kills: int, rng: random.Random) -> int:
    """Return the number of kills that did harm."""
    counts: Counter[tuple[str, str]] = Counter()
    harmful = 0
    for _ in range(10 * kills):
        if (done := counts.total()) == kills:
            break
        case = cases[done % len(cases)]
        prepare(home, case)
        if victim := run_and_kill(case, VICTIMS[done % len(VICTIMS)], rng):
            counts[case.name, victim] += 1
            if found := differences(case):
                harmful += 1
                print(f"Kill {done + 1} ({case.name}, {victim}) ends differently: {', '.join(found)}", flush=True)
    for case in cases:
        print(f"{case.name}: " + ", ".join(f"{victim} {counts[case.name, victim]}" for victim in VICTIMS))
    print(f"After {counts.total() - harmful} of {counts.total()} kills, the next run ended equal to a clean one.")
    return harmful


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kills", nargs="?", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--engine", default="whoosh")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, served(Path(folder, "site")) as address:
        home = Path(folder)
        os.environ["SEARCHBOT_HOME"] = folder
        (home / "verticals").mkdir()
        settings = f'engine = "{options.engine}"\ndelay = 0\n[sources.site]\nstart = "{address}"'
        (home / "verticals" / "bench.toml").write_text(settings, encoding="utf-8")
        for edition in (0, 1):
            write_site(home / f"edition{edition}", options.pages, edition)
        cases = clean_runs(home)
        for case in cases:
            print(f"A clean {case.name}: {len(case.expected['versions'])} documents stored, {case.seconds:.1f} s")
            if case.expected["check"]:
                sys.exit(f"It fails the check: {case.expected['check']}")
        sys.exit(bool(kill_many(home, cases, options.kills, random.Random(options.seed))))


if __name__ == "__main__":
    main()
