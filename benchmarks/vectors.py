"""The vector index at a million made-up vectors: recall against an exact search, and the cost of a look-up.

python -m benchmarks.vectors [COUNT [FILE]]     FILE keeps the index, so that a second run only measures.

Like real embeddings, the vectors gather round topics, and vary much in a few directions and little in most.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from search.semantic.models import ENGLISH_MODEL, MULTILINGUAL_MODEL, Model, Vectors
from search.semantic.vectors import VectorIndex, document_of

DIMENSIONS, TOPICS, CHUNK, QUERIES = 384, 2000, 10_000, 100
QUESTION = "what similarity laws must be obeyed when constructing models of heated aircraft"


def made_up(seed: int, count: int) -> Vectors:
    spread = (np.arange(DIMENSIONS, dtype=np.float32) + 5) ** -0.6
    space, random = np.random.default_rng(0), np.random.default_rng([1, seed])
    topics = space.standard_normal((TOPICS, DIMENSIONS), np.float32)
    rotation = np.linalg.qr(space.standard_normal((DIMENSIONS, DIMENSIONS)))[0].astype(np.float32)
    points = topics[random.integers(TOPICS, size=count)] + random.standard_normal((count, DIMENSIONS), np.float32)
    vectors = points * spread @ rotation
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def chunks(count: int) -> Iterator[tuple[np.ndarray, Vectors]]:
    for first in range(0, count, CHUNK):
        yield np.arange(first, first + CHUNK), made_up(first + 1, CHUNK)


def measure(count: int, path: Path) -> None:
    if not path.exists():
        index, began = VectorIndex.new(DIMENSIONS), time.process_time()
        for ids, vectors in chunks(count):
            index.add((ids << 32).tolist(), vectors)
        index.save(path)
        print(f"Built at {count / (time.process_time() - began):.0f} vectors a CPU-second", flush=True)
    index, queries = VectorIndex.open(path, mapped=True), made_up(0, QUERIES)
    print(f"{len(index)} vectors, {path.stat().st_size / len(index):.0f} bytes each")
    cosines = np.hstack([queries @ vectors.T for _, vectors in chunks(count)])
    for share in (1, 0.1, 0.01):
        allowed = np.flatnonzero(np.random.default_rng(2).random(count) < share)
        recalls, times = [], []
        for query, row in zip(queries, cosines, strict=True):
            began = time.thread_time()
            found = index.nearest(query, 100, None if share == 1 else index.keys_of(allowed))
            times.append(time.thread_time() - began)
            best = allowed[np.argpartition(-row[allowed], 10)[:10]]
            recalls.append(len({document_of(key) for key in list(found)[:10]} & set(best.tolist())) / 10)
        print(
            f"{share:>4.0%} allowed: recall@10 {np.mean(recalls):.3f}, median {statistics.median(times) * 1e3:.1f} ms"
        )
    for name in (ENGLISH_MODEL, MULTILINGUAL_MODEL):
        times = []
        for _ in range(21):
            began = time.perf_counter()
            Model(name, None, None, None, None).queries([QUESTION])
            times.append(time.perf_counter() - began)
        print(f"Embedding a query with {name}: median {statistics.median(times) * 1e3:.1f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        count = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
        measure(count, Path(sys.argv[2] if sys.argv[2:] else f"{folder}/vectors"))


if __name__ == "__main__":
    main()
