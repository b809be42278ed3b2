"""How quickly queries are answered, next to a plain Whoosh index of the same news stories.

    python -m benchmarks.queries [--documents N] [--times 10] [--keep FOLDER]

Each query is asked once, for the top 10 with snippets and the total.
"""

import argparse
import gzip
import itertools
import json
import random
import re
import shutil
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import search
from benchmarks.data import shared_data
from benchmarks.relevance import imported

with warnings.catch_warnings(action="ignore"):
    from whoosh import index
    from whoosh.analysis import STOP_WORDS, StemmingAnalyzer
    from whoosh.fields import ID, TEXT, Schema
    from whoosh.qparser import MultifieldParser

QUERIES_OF_A_KIND = 100
TURN = 5

Story = dict[str, str]
Ask = Callable[[str], object]
Times = dict[str, list[float]]


def newswire(count: int | None) -> list[Story]:
    with gzip.open(shared_data("newswire", "reuters21578.jsonl.gz"), "rt", encoding="utf-8") as file:
        return [
            {"url": f"https://wire.example/{row['id']}", "title": row["title"], "text": row["text"], "language": "en"}
            for row in map(json.loads, itertools.islice(file, count))
        ]


def multiplied(stories: list[Story], times: int) -> Iterator[Story]:
    """Each word is in `times` as many documents. A copy has its runs of three words shuffled, to be its own story."""
    shuffle = random.Random(1).shuffle
    yield from stories
    for copy, story in itertools.product(range(1, times), stories):
        words = story["text"].split()
        runs = [" ".join(words[start : start + 3]) for start in range(0, len(words), 3)]
        shuffle(runs)
        yield story | {"url": f"{story['url']}/{copy}", "text": " ".join(runs)}


def queries(stories: list[Story]) -> dict[str, list[str]]:
    """Words are drawn from running text, so common ones come up as often as they are written."""
    choice = random.Random(1).choice

    def neighbours() -> tuple[str, str]:
        while True:
            found: list[tuple[str, str]] = re.findall(r"\b([a-z]{3,})\s(?=([a-z]{3,})\b)", choice(stories)["text"])
            if pairs := [pair for pair in found if STOP_WORDS.isdisjoint(pair)]:
                return choice(pairs)

    kinds: dict[str, Callable[[], str]] = {
        "word": lambda: neighbours()[0],
        "AND": lambda: f"{neighbours()[0]} {neighbours()[1]}",
        "phrase": lambda: '"{} {}"'.format(*neighbours()),
        "OR": lambda: f"{neighbours()[0]} OR {neighbours()[1]}",
    }
    return {kind: list(dict.fromkeys(make() for _ in range(QUERIES_OF_A_KIND))) for kind, make in kinds.items()}


def timed(contenders: dict[str, Ask], mix: dict[str, list[str]]) -> dict[str, Times]:
    """They take turns of a few queries each, so that a slow minute of the machine falls on all alike."""
    times: dict[str, Times] = {name: {kind: [] for kind in mix} for name in contenders}
    for ask in contenders.values():
        ask("opening")
    for first, (name, ask) in itertools.product(range(0, QUERIES_OF_A_KIND, TURN), contenders.items()):
        for kind, each in mix.items():
            for query in each[first : first + TURN]:
                start = time.perf_counter()
                ask(query)
                times[name][kind].append((time.perf_counter() - start) * 1000)
    return times


def built(folder: Path, build: Callable[..., object], *arguments: object) -> Path:
    """A folder that this or an earlier run has filled."""
    if not folder.exists():
        shutil.rmtree(draft := folder.with_suffix(".draft"), ignore_errors=True)
        build(draft, *arguments)
        draft.rename(folder)
    return folder


def plain_index(folder: Path, stories: list[Story]) -> None:
    folder.mkdir()
    text = TEXT(analyzer=StemmingAnalyzer(), stored=True)
    with index.create_in(str(folder), Schema(url=ID(stored=True), title=text, text=text)).writer() as writer:
        for story in stories:
            writer.add_document(url=story["url"], title=story["title"], text=story["text"])


def baseline(folder: Path) -> Ask:
    whoosh = index.open_dir(str(folder))
    parser, searcher = MultifieldParser(["title", "text"], whoosh.schema), whoosh.searcher()

    def ask(query: str) -> object:
        results = searcher.search(parser.parse(query), limit=10)
        return len(results), [hit.highlights("text") for hit in results]

    return ask


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


def report(name: str, times: Times, against: Times, target: str = "") -> None:
    ours, theirs = (list(itertools.chain(*each.values())) for each in (times, against))
    kinds = ", ".join(f"{kind} {p95(each):.1f}" for kind, each in times.items())
    ratio = f"  {p95(ours) / p95(theirs):.2f} of the baseline's p95" + (f" (target {target})" if target else "")
    print(f"{name:<26} p50 {statistics.median(ours):6.1f} ms  p95 {p95(ours):6.1f} ms  ({kinds}){ratio}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, help="use only the first so many stories")
    parser.add_argument("--times", type=int, default=10, help="how many times as large the last vertical is")
    parser.add_argument("--keep", type=Path, help="keep the indexes in this folder, and use them again next time")
    options = parser.parse_args()
    stories = newswire(options.documents)
    mix = queries(stories)
    with ExitStack() as stack:
        root = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        root.mkdir(parents=True, exist_ok=True)
        plain = f"baseline, {len(stories):,}"
        contenders = {plain: baseline(built(root / f"baseline-{len(stories)}", plain_index, stories))}
        for times, engine in itertools.product((1, options.times), ("whoosh", "tantivy")):
            folder = built(root / f"{engine}-{len(stories)}x{times}", imported, engine, multiplied(stories, times))
            vertical = stack.enter_context(search.open(folder / "vertical.toml"))
            contenders[f"{engine}, {len(stories) * times:,}"] = vertical.search
        measured = timed(contenders, mix)
    for (name, each), target in zip(measured.items(), ("", "1", "0.25", "", "1"), strict=False):
        report(name, each, measured[plain], target)


if __name__ == "__main__":
    main()
