"""Stories on the Reuters newswire: the listed near-identical pairs that are folded, and the folds that are false.

Run `python -m benchmarks.stories`. docs/duplicates.md describes the measures.
"""

import csv
import gzip
import itertools
import json
import re
import tempfile
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.data import shared_data
from search import vertical as verticals
from search.admin.import_ import Importer
from search.document import Document
from search.store.database import Database
from search.store.documents import Documents

TWO_DAYS = 2 * 86400


def read_articles() -> dict[str, Document]:
    with gzip.open(shared_data("newswire", "reuters21578.jsonl.gz"), "rt", encoding="utf-8") as lines:
        return {
            str(row["id"]): Document(
                f"https://wire.example/{row['id']}",
                row["text"],
                row["title"],
                published=datetime.fromisoformat(row["date"]).replace(tzinfo=UTC).timestamp(),
            )
            for row in map(json.loads, lines)
        }


def fold(articles: dict[str, Document]) -> dict[str, int]:
    """Each article's story, as an import finds it."""
    with tempfile.TemporaryDirectory() as folder:
        vertical = verticals.parse("", Path(folder, "wire.toml"))
        with Database(vertical.data, create=True) as db:
            Importer(vertical, db).add_documents(((article, None, None) for article in articles.values()), 0.0)
            return {stored.document.url.rpartition("/")[2]: stored.story for stored in Documents(db).each()}


def jaccard(one: Document, other: Document) -> float:
    words = [re.findall(r"\w+", document.text.lower()) for document in (one, other)]
    first, second = (set(zip(each, each[1:], each[2:], strict=False)) for each in words)
    return len(first & second) / max(1, len(first | second))


def main() -> None:
    articles = read_articles()
    story = fold(articles)

    def apart(pair: tuple[str, str]) -> float:
        return abs((articles[pair[0]].published or 0) - (articles[pair[1]].published or 0))

    with shared_data("newswire", "reuters-neardup-pairs.tsv").open(encoding="utf-8") as table:
        listed = [(a, b) for a, b, alike, *_ in list(csv.reader(table, delimiter="\t"))[1:] if float(alike) >= 0.8]
    wanted = [pair for pair in listed if apart(pair) <= TWO_DAYS]
    found = sum(story[a] == story[b] for a, b in wanted)
    members = defaultdict(list)
    for name, number in story.items():
        members[number].append(name)
    folded = [pair for names in members.values() for pair in itertools.combinations(names, 2)]
    unlike = sum(jaccard(articles[a], articles[b]) < 0.5 for a, b in folded)
    late = sum(apart(pair) > 1.5 * TWO_DAYS for pair in folded)
    print(f"Listed pairs (Jaccard 0.8 or more, within two days) folded: {found} of {len(wanted)}")
    print(f"Pairs folded in all: {len(folded)}. Jaccard under 0.5: {unlike}. Over three days apart: {late}")


if __name__ == "__main__":
    main()
