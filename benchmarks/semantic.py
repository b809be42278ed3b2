"""Search by meaning beside words alone, with the default models: nDCG@10, query time, and what embedding costs.

python -m benchmarks.semantic [FOLDER]     FOLDER keeps the verticals, so that a second run only measures.

The mixing weight was chosen on every third query. The figures are also given for the others alone.
"""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import search
from benchmarks.processes import searchbot
from benchmarks.relevance import corpus, judged, ndcg

# The collection of documents, the vertical's languages, and the collections whose queries are asked of it.
RUNS = (
    ("cranfield", ["en"], ["cranfield"]),
    ("cisi", ["en"], ["cisi"]),
    ("xquad-en", ["en"], ["xquad-en"]),
    ("xquad-de", ["en", "de"], ["xquad-de", "xquad-en"]),
)


def build(path: Path, name: str, settings: str) -> None:
    lines = path.with_suffix(".jsonl")
    lines.write_text("".join(json.dumps(document) + "\n" for document in corpus(name)), encoding="utf-8")
    path.write_text(f"{settings}\nsemantic = true", encoding="utf-8")
    began = time.perf_counter()
    searchbot("import", path, lines)
    with search.open(path) as vertical:
        passages = vertical.status().vectors.passages
        size = sum(file.stat().st_size for file in (vertical.settings.data / "vectors").iterdir())
    rate = passages / (time.perf_counter() - began)
    print(f"{name}: {passages} passages, {rate:.1f} a second with the import, {size / passages:.0f} bytes each")


def measure(path: Path, queries: str) -> str:
    scores, times = [], []
    with search.open(path) as vertical:
        vertical.search("a first question loads the model", match="best")
        for query, relevant in judged(queries):
            began = time.perf_counter()
            hits = vertical.search(query[:2000], match="best").hits
            times.append(time.perf_counter() - began)
            scores.append(ndcg([hit.url.rpartition("/")[2] for hit in hits], relevant))
    held_out = statistics.mean(score for place, score in enumerate(scores) if place % 3)
    p95 = statistics.quantiles(times, n=20)[-1] * 1e3
    return f"nDCG@10 {statistics.mean(scores):.3f}, held out {held_out:.3f}, p95 {p95:.0f} ms"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name, languages, asked in RUNS:
            folder = Path(sys.argv[1] if sys.argv[1:] else scratch, name)
            path, settings = folder / "vertical.toml", f"languages = {json.dumps(languages)}"
            if not path.exists():
                folder.mkdir(parents=True)
                build(path, name, settings)
            for queries in asked:
                for label, semantic in (("words", "false"), ("hybrid", "true")):
                    path.write_text(f"{settings}\nsemantic = {semantic}", encoding="utf-8")
                    print(f"{queries} on {name}, {label}: {measure(path, queries)}", flush=True)


if __name__ == "__main__":
    main()
