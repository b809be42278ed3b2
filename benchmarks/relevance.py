"""How good the ranking is: nDCG@10 on four judged collections, and known items in the PostgreSQL manual.

python -m benchmarks.relevance [whoosh|tantivy|opensearch]

OpenSearch is looked for at $OPENSEARCH_URL. Its indexes are left there.
"""

import csv
import gzip
import json
import math
import os
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import search
from benchmarks.data import shared_data
from benchmarks.processes import searchbot
from benchmarks.sites import manual, served

COLLECTIONS = {"cranfield": ("en", 0.384), "cisi": ("en", 0.404), "xquad-de": ("de", 0.945), "xquad-en": ("en", 0.963)}
KNOWN_ITEMS = {"create index": "sql-createindex.html", "vacuum": "sql-vacuum.html", "pg_dump": "app-pgdump.html"}


def engine_keys(engine: str) -> str:
    if engine != "opensearch":
        return f'engine = "{engine}"\n'
    url, index = os.environ["OPENSEARCH_URL"], f"benchmark-{os.urandom(4).hex()}"
    return f'engine = "opensearch"\nopensearch = {{ url = "{url}", index = "{index}" }}\n'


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
                yield {"url": url, "title": row["title"], "text": text, "language": COLLECTIONS[name][0]}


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


def mean_ndcg(path: Path, name: str) -> float:
    with search.open(path) as vertical:
        return statistics.mean(
            ndcg([hit.url.rpartition("/")[2] for hit in vertical.search(query[:2000], match="any").hits], relevant)
            for query, relevant in judged(name)
        )


def crawled_manual(folder: Path, engine: str) -> Path:
    with served(manual("postgresql-doc-15")) as site:
        path, start = folder / "manual.toml", f"{site}index.html"
        path.write_text(f'{engine_keys(engine)}delay = 0\nper_host = 4\nsources.manual.start = "{start}"', "utf-8")
        searchbot("crawl", path)
    return path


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
    for engine in sys.argv[1:] or ["whoosh", "tantivy"]:
        print(engine)
        with tempfile.TemporaryDirectory() as folder:
            for name, (_, target) in COLLECTIONS.items():
                figure = mean_ndcg(imported(Path(folder, name), engine, corpus(name)), name)
                print(f"  {name:<14} nDCG@10 {figure:.3f} (target {target:.3f})", flush=True)
            known_items(crawled_manual(Path(folder), engine))


if __name__ == "__main__":
    main()
