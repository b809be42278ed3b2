"""How well news pages are read, on two public sets. A page taken for a hub or for junk counts as empty.

Run `python -m benchmarks.extraction`. docs/benchmarks.md describes the measures.
"""

import gzip
import json
import re
import time
from collections import Counter
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from benchmarks.data import shared_data
from search.document import Document
from search.extract.reading import read
from search.model import Lease, Page, Verdict
from search.vertical import Source

Truth = dict[str, Any]

SOURCE = Source(name="benchmark", kind="news", start=("https://publisher.example/",))
# The zyte pages were saved as UTF-8, whatever their meta tags say.
CONTENT_TYPES = {"zyte": "text/html; charset=utf-8", "web": "text/html"}


def pages(name: str) -> Iterator[tuple[Page, Truth]]:
    folder = shared_data("articles", name)
    for key, truth in json.loads((folder / "truth.json").read_text(encoding="utf-8")).items():
        body = gzip.decompress((folder / f"{key}.html.gz").read_bytes())
        yield Page(truth["url"], body, (("Content-Type", CONTENT_TYPES[name]),)), truth


def extract(page: Page) -> Document:
    """As a page found by a link: no feed vouches for it or gives its date."""
    reading = read(page, Lease(1, 1, page.url, SOURCE.name, depth=1), SOURCE, time.time())
    # A noindex page is rightly kept out of the index, and its extraction can be judged all the same.
    is_article = reading.verdict in (Verdict.DOCUMENT, Verdict.NOINDEX)
    return reading.document if reading.document and is_article else Document(page.url, "")


def runs(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[start : start + 4]) for start in range(max(1, len(words) - 3)) if words)


def body_scores(results: list[tuple[Document, Truth]]) -> dict[str, float]:
    pairs = [(runs(document.text), runs(truth["body"])) for document, truth in results]
    precision = fmean((found & true).total() / found.total() for found, true in pairs if found)
    recall = fmean((found & true).total() / true.total() for found, true in pairs if true)
    return {"F1": 2 * precision * recall / (precision + recall), "precision": precision, "recall": recall}


def field_scores(results: list[tuple[Document, Truth]]) -> dict[str, float]:
    snippets = [
        (collapsed(snippet) in collapsed(document.text)) == (side == "with")
        for document, truth in results
        for side in ("with", "without")
        for snippet in truth[side]
    ]
    return {
        "snippets": fmean(snippets),
        "dates": fmean(day(document) == truth["date"] for document, truth in results),
        "titles": fmean(document.title == collapsed(truth["title"]) for document, truth in results),
    }


def collapsed(text: str) -> str:
    return " ".join(text.split())


def day(document: Document) -> str | None:
    """As the results show it: by the publisher's clock."""
    return document.published_at.date().isoformat() if document.published_at else None


def main() -> None:
    for name, score in (("zyte", body_scores), ("web", field_scores)):
        started = time.process_time()
        results = [(extract(page), truth) for page, truth in pages(name)]
        speed = len(results) / (time.process_time() - started)
        figures = ", ".join(f"{measure} {value:.3f}" for measure, value in score(results).items())
        empty = sum(not document.text for document, _ in results)
        print(f"{name}: {figures}; {empty} of {len(results)} pages empty; {speed:.0f} pages a CPU-second")


if __name__ == "__main__":
    main()
