"""How good the ranking is: nDCG@10 on four judged collections, and known items and the index of the PostgreSQL manual.

python -m benchmarks.relevance [ENGINE...] [--pagefind]
"""

import argparse
import csv
import gzip
import json
import math
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import search
from benchmarks import manuals
from benchmarks.data import shared_data
from benchmarks.processes import engine_keys, searchbot

COLLECTIONS = {"cranfield": "en", "cisi": "en", "xquad-de": "de", "xquad-en": "en"}
KNOWN_ITEMS = {"create index": "sql-createindex.html", "vacuum": "sql-vacuum.html", "pg_dump": "app-pgdump.html"}


def imported(folder: Path, engine: str, documents: Iterable[dict[str, str]]) -> Path:
    """The file of a new vertical that holds these documents."""
    folder.mkdir()
    vertical, lines = folder / "vertical.toml", folder / "documents.jsonl"
    vertical.write_text(engine_keys(engine), encoding="utf-8")
    with lines.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(document) + "\n" for document in documents)
    searchbot("import", vertical, lines)
    return vertical


def corpus(name: str) -> Iterable[dict[str, str]]:
    with gzip.open(shared_data("ir", name, "corpus.jsonl.gz"), "rt", encoding="utf-8") as file:
        for row in map(json.loads, file):
            if text := row["text"].strip() or row["title"].strip():
                url = f"https://ir.example/{row['_id']}"
                yield {"url": url, "title": row["title"], "text": text, "language": COLLECTIONS[name]}


def judged(name: str) -> list[tuple[str, set[str]]]:
    """Each query with the ids of its relevant documents."""
    relevant = defaultdict(set)
    with shared_data("ir", name, "qrels.tsv").open(encoding="utf-8") as file:
        for query, document, _ in list(csv.reader(file, delimiter="\t"))[1:]:
            relevant[query].add(document)
    queries = map(json.loads, shared_data("ir", name, "queries.jsonl").read_text(encoding="utf-8").splitlines())
    return [(query["text"], relevant[query["_id"]]) for query in queries]


def ndcg(found: list[str], relevant: set[str]) -> float:
    gain = sum(1 / math.log2(rank + 2) for rank, document in enumerate(found[:10]) if document in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(10, len(relevant))))


def mean_ndcg(path: Path, name: str, match: str = "any") -> float:
    with search.open(path) as vertical:
        return statistics.mean(
            ndcg([hit.url.rpartition("/")[2] for hit in vertical.search(query[:2000], match=match).hits], relevant)
            for query, relevant in judged(name)
        )


def known_items(path: Path) -> None:
    """The three named pages, then every reference page by its title in lower case."""
    with search.open(path) as vertical:

        def rank(query: str, page: str) -> float:
            pages = [hit.url.rpartition("/")[2] for hit in vertical.search(query).hits]
            return pages.index(page) + 1 if page in pages else math.inf

        for query, page in KNOWN_ITEMS.items():
            print(f"  {query:<14} {page} is hit {rank(query, page)}")
        pages = {
            hit.url.rpartition("/")[2]: hit.title for hit in vertical.search("url:sql OR url:app", limit=1000).hits
        }
        ranks = [rank(title.lower(), page) for page, title in pages.items() if title[0].isalpha() and "." not in title]
        print(f"  {ranks.count(1)} of {len(ranks)} reference pages come first for their title")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engines", nargs="*", default=["whoosh", "tantivy"])
    parser.add_argument("--pagefind", action="store_true", help="Ask Pagefind for the manual's index terms too.")
    options = parser.parse_args()
    for engine in options.engines:
        print(engine)
        with tempfile.TemporaryDirectory() as folder:
            for name in COLLECTIONS:
                path = imported(Path(folder, name), engine, corpus(name))
                figures = (f"{match} {mean_ndcg(path, name, match):.3f}" for match in ("any", "best"))
                print(f"  {name:<14} nDCG@10", ", ".join(figures), flush=True)
            manuals.main("bookindex", "--engine", engine, "--keep", folder, *["--pagefind"] * options.pagefind)
            known_items(Path(folder, "bookindex.toml"))


if __name__ == "__main__":
    main()
