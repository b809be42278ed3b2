"""The engines at 190,430 documents and at a million, next to an earlier release. It reads /proc, so it needs Linux.

    python -m benchmarks.engines [--release CLONE] [--keep FOLDER] [PART...]

The parts are stock, whoosh, reindex, queries, million and opensearch. CLONE has the release, with its own .venv.
"""

import argparse
import itertools
import json
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from whoosh.analysis import SpaceSeparatedTokenizer

import search
from benchmarks.queries import TURN, baseline, built, multiplied, newswire, p95, plain_index, queries
from benchmarks.relevance import imported
from search import vertical as verticals
from search.index.engine import Entry
from search.index.engines.whoosh.codec import fields, index
from search.index.engines.whoosh.engine import WhooshEngine
from search.index.entries import entry
from search.index.indexer import Indexer, rebuild
from search.index.schema import ORDERED, Schema
from search.store import catalog
from search.store.database import Database
from search.store.documents import Documents
from tests.opensearch_node import Node, installed

ASKING = Path(__file__).with_name("asking.py").read_text(encoding="utf-8")
DOCUMENTS = 190_430
PARTS = ("stock", "whoosh", "reindex", "queries", "million", "opensearch")


class Contender(NamedTuple):
    clone: Path
    folder: Path

    @property
    def file(self) -> Path:
        return self.folder / "vertical.toml"

    @property
    def python(self) -> str:
        return sys.executable if self.clone == Path.cwd() else str(self.clone / ".venv" / "bin" / "python")

    def run(self, command: str, *arguments: Path) -> tuple[float, float]:
        """The seconds that a command takes, on the clock and of CPU."""
        clock, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        line = [self.python, "-m", "searchbot", command, str(self.file), *map(str, arguments)]
        subprocess.run(line, cwd=self.clone, check=True, capture_output=True)
        return time.perf_counter() - clock, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def fill(folder: Path, clone: Path, engine: str, times: int) -> None:
    folder.mkdir()
    Contender(clone, folder).file.write_text(f'engine = "{engine}"', encoding="utf-8")
    with (lines := folder / "documents.jsonl").open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(story) + "\n" for story in multiplied(newswire(None), times))
    Contender(clone, folder).run("import", lines)
    lines.unlink()


def derive(folder: Path, source: Path, settings: str, documents: int | None = None) -> None:
    """This release's vertical from a copy of another's store, cut down or filled up to so many documents."""
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("index"))
    (folder / "vertical.toml").write_text(settings, encoding="utf-8")
    vertical = verticals.load(folder / "vertical.toml")
    with Database(vertical.data) as db:
        if documents:
            with db.transaction():
                db.execute("DELETE FROM documents WHERE id > ?", (documents,))
            while (lacking := documents - db.value("SELECT max(id) FROM documents")) > 0:
                add_copies(db, min(lacking, DOCUMENTS))
        if vertical.engine != "opensearch":
            rebuild(vertical, db)


def add_copies(db: Database, count: int) -> None:
    """Of the first documents, as stories of their own. An import would take ten times as long."""
    with db.transaction():
        shift = max(catalog.newest_change(db), db.value("SELECT max(url_id) FROM documents"))
        shifted = {"id": db.value("SELECT max(id) FROM documents"), "url_id": shift, "change": shift}
        shifted |= {"story": shifted["id"], "document_id": shifted["id"]}
        for table, key in (("documents", "id"), ("contents", "document_id")):
            names = db.column(f"SELECT name FROM pragma_table_info('{table}')")
            values = ", ".join(f"{name} + {shifted[name]}" if name in shifted else name for name in names)
            db.execute(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {key} <= {count}")
        db.set_setting("change", db.value("SELECT max(change) FROM documents"))


def committer(stack: ExitStack, contender: Contender, seconds: list[float]) -> Callable[[], None]:
    """Each call changes 200 documents from all over the index, and notes the CPU time of committing them."""
    vertical, pick = verticals.load(contender.file), random.Random(1).sample
    db = stack.enter_context(Database(vertical.data))
    indexer, ids = Indexer(vertical, db), range(1, db.value("SELECT max(id) FROM documents"))

    def commit() -> None:
        with db.transaction():
            for change, each in enumerate(pick(ids, 200), catalog.newest_change(db) + 1):
                db.execute("UPDATE documents SET change = ? WHERE id = ?", (change, each))
            db.set_setting("change", change)
        begun = time.process_time()
        indexer.update(links=False)
        seconds.append(time.process_time() - begun)

    return commit


def ask(contenders: dict[str, Contender], meanwhile: Callable[[], None] = lambda: None) -> None:
    """They take turns of a few queries. `meanwhile` is called before every fourth turn."""
    mix = list(itertools.chain(*zip(*queries(newswire(None)).values(), strict=False)))
    rows: dict[str, list[list[float]]] = {name: [] for name in contenders}
    with ExitStack() as stack:
        processes = {
            name: stack.enter_context(
                subprocess.Popen([each.python, "-c", ASKING, each.file], cwd=each.clone, stdin=-1, stdout=-1, text=True)
            )
            for name, each in contenders.items()
        }
        for turn, first in enumerate(range(0, len(mix), TURN)):
            if turn % 4 == 3:
                meanwhile()
            for (name, process), query in itertools.product(processes.items(), mix[first : first + TURN]):
                assert process.stdin and process.stdout
                print(query, file=process.stdin, flush=True)
                rows[name].append([float(each) for each in process.stdout.readline().split()])
    for name, found in rows.items():
        clock, cpu, memory = (list(each) for each in zip(*found[TURN:], strict=True))
        times = [f"p50 {statistics.median(each):5.1f}, p95 {p95(each):5.1f} ms" for each in (clock, cpu)]
        print(f"{name:<32} {times[0]}; of CPU {times[1]}; {max(memory):.0f} MiB", flush=True)


def reindex(name: str, contender: Contender) -> None:
    clock, cpu = contender.run("reindex")
    print(
        f"{name:<32} reindex {clock:.0f} s, {DOCUMENTS / clock:,.0f} documents a second; {cpu:.0f} s of CPU", flush=True
    )


def cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    begun = time.process_time()
    work(*arguments)
    return time.process_time() - begun


def stock_index(folder: Path, entries: list[Entry]) -> None:
    names = {name for each in entries for name in each.texts}
    schema = fields.Schema(**{name: fields.TEXT(SpaceSeparatedTokenizer(), phrase=name in ORDERED) for name in names})
    with index.create_in(str(folder), schema).writer(limitmb=512) as writer:
        for each in entries:
            writer.add_document(**each.texts)


def against_stock_whoosh(folder: Path) -> None:
    """Our codec, inverter and scorers next to Whoosh's own, on 3,000 stories."""
    stories = newswire(3000)
    with search.open(imported(folder / "ours", "whoosh", stories)) as vertical:
        found = [entry(stored, [], 0.0, vertical.settings) for stored in Documents(vertical.db).each()]
        engine = WhooshEngine(folder / "again", Schema.of({}))
        engine.start_afresh()
        theirs, ours = cpu_seconds(stock_index, folder, found), cpu_seconds(engine.write, found, {})
        print(f"Writing the same terms takes {theirs:.1f} s of CPU with stock Whoosh, and {ours:.1f} s with ours.")
        plain_index(folder / "stock", stories)
        asks = (baseline(folder / "stock"), vertical.search)
        times = [[cpu_seconds(each, query) for each in asks] for kind in queries(stories).values() for query in kind]
        theirs, ours = (p95(list(each)) * 1000 for each in zip(*times, strict=True))
        print(f"A query's p95 is {theirs:.1f} ms of CPU with stock Whoosh, and {ours:.1f} ms with ours.", flush=True)


def measure(stack: ExitStack, root: Path, release: Path, parts: list[str]) -> None:
    def theirs(engine: str, times: int) -> Contender:
        return Contender(release, built(root / f"release-{engine}-x{times}", fill, release, engine, times))

    def ours(name: str, source: Contender, settings: str = 'engine = "tantivy"', size: int | None = None) -> Contender:
        return Contender(Path.cwd(), built(root / name, derive, source.folder, settings, size))

    if "stock" in parts:
        against_stock_whoosh(Path(stack.enter_context(tempfile.TemporaryDirectory())))
    if "whoosh" in parts:
        old = theirs("whoosh", 1)
        ask({"release, Whoosh, 19,043": old, "Whoosh, 19,043": ours("whoosh", old, "")})
    old = theirs("tantivy", 10)
    pair = {"release, Tantivy, 190,430": old, "Tantivy, 190,430": ours("tantivy", old)}
    for name, contender in pair.items() if "reindex" in parts else ():
        reindex(name, contender)
    if "queries" in parts:
        ask(pair)
    if "million" in parts:
        sized = {size: ours(f"tantivy-{size}", pair["Tantivy, 190,430"], size=size) for size in (100_000, 1_000_000)}
        seconds: dict[int, list[float]] = {size: [] for size in sized}
        commits = [committer(stack, contender, seconds[size]) for size, contender in sized.items()]

        def commit() -> None:
            for each in commits:
                each()

        ask(pair | {"Tantivy, 1,000,000": sized[1_000_000]})
        ask({"release, Tantivy, 190,430": old, "Tantivy, 1,000,000, with commits": sized[1_000_000]}, commit)
        for size, each in seconds.items():
            print(f"A commit of 200 at {size:,}: median {statistics.median(each) * 1000:.0f} ms of CPU")
    if "opensearch" in parts:
        source = installed() or sys.exit("This part needs opensearch on the PATH, or OPENSEARCH_HOME.")
        node = stack.enter_context(closing(Node(source, heap="2g", java="")))
        node.start()
        node.wait()
        cluster = ours("opensearch", pair["Tantivy, 190,430"], 'engine = "opensearch"')
        cluster.file.write_text(f'engine = "opensearch"\nopensearch.url = "{node.url}"', encoding="utf-8")
        reindex("OpenSearch, 190,430", cluster)
        ask({"release, Tantivy, 190,430": old, "OpenSearch, 190,430": cluster})
        print(f"Its index has {node.ask('GET', '/_cat/indices?format=json')[0]['store.size']}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--release", type=Path, default=Path.cwd(), help="by default this clone is its own baseline")
    parser.add_argument("--keep", type=Path, help="keep the verticals in this folder, and use them again next time")
    options = parser.parse_args()
    with ExitStack() as stack:
        root = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        root.mkdir(parents=True, exist_ok=True)
        measure(stack, root.absolute(), options.release.absolute(), options.parts)


if __name__ == "__main__":
    main()
