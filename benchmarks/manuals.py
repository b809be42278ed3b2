"""Whether a query lands on its answer, in the manuals that Debian packages.

Every second query of a set is held out from tuning, and only those are reported. For the figures of an earlier release,
run this with that release installed and --match all, which goes on to partial matches as its search page does.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import lxml.html

import search
from benchmarks import questions
from benchmarks.processes import engine_keys, searchbot
from benchmarks.questions import Questions
from benchmarks.sites import manual, served

_INDEXES = ["*/bookindex.html", "*/genindex*", "*/py-modindex.html", "*/_modules/*", "*/_sources/*"]


class Set(NamedTuple):
    manuals: Callable[[], list[Path]]
    questions: Callable[[Path], Questions]
    has_anchors: bool = True


SETS = {
    "bookindex": Set(lambda: [manual("postgresql-doc-15")], questions.index_terms),
    "names": Set(lambda: [manual("python-django-doc")], questions.dotted_names),
    "python-names": Set(lambda: [manual("python3.11-doc")], questions.dotted_names),
    "typed": Set(
        lambda: [manual("postgresql-doc-15"), manual("python3.11-doc"), Path("/usr/share/debian-reference")],
        lambda _: questions.typed(),
        has_anchors=False,
    ),
}


def crawled(path: Path, manuals: list[Path], engine: str) -> Path:
    """The vertical of these manuals, without their own indexes. Each source is named by its place in the list."""
    if not path.exists():
        with ExitStack() as servers:
            lines = [engine_keys(engine), "delay = 0", "per_host = 4", 'types = "html"', f"exclude = {_INDEXES}"]
            for number, folder in enumerate(manuals):
                lines.append(f'sources.{number}.start = "{servers.enter_context(served(folder))}index.html"')
            path.write_text("\n".join(lines), encoding="utf-8")
            searchbot("crawl", path)
    return path


def first_three(vertical: search.OpenVertical, query: str, match: str) -> list[str]:
    hits = vertical.search(query, match=match, limit=3).hits or vertical.search(query, match="any", limit=3).hits
    return [_on_site(getattr(hit, "link", hit.url)) for hit in hits]


def report(name: str, asked: Questions, found: dict[str, list[str]], folder: Path | None) -> None:
    """With the manual's folder, the anchors are judged too."""
    pages = {query: {_page(link) for link in links} for query, links in asked.items()}
    firsts = {query: found[query][0] for query in asked if found[query] and _page(found[query][0]) in pages[query]}
    counts = {
        "page first": len(firsts),
        "in the first three": sum(not pages[query].isdisjoint(map(_page, found[query])) for query in asked),
    }
    if folder:
        places = [
            (_element(folder, first), [_element(folder, link) for link in asked[query]])
            for query, first in firsts.items()
        ]
        counts["anchor first"] = sum(place in right for place, right in places)
        counts["or a place within it"] = sum(
            place is not None and any(each in right for each in (place, *place.iterancestors()))
            for place, right in places
        )
    print(f"    {name:<10}", ", ".join(f"{what} {count / len(asked):.1%}" for what, count in counts.items()))


def typing_speed(vertical: search.OpenVertical, queries: list[str]) -> None:
    """Each query whole, and cut off within its last word, which also makes it a broader query."""
    rng, seconds = random.Random(1), {"whole": [], "cut off": [], "cut off, with prefix=True": []}
    for query in queries:
        unfinished = query[: rng.randint(query.rfind(" ") + 2, len(query))]
        for way in rng.sample(list(seconds), len(seconds)):
            begun = time.process_time()
            vertical.search(query if way == "whole" else unfinished, match="best", prefix="prefix" in way)
            seconds[way].append(time.process_time() - begun)
    figures = (f"{way} {statistics.quantiles(each, n=20)[-1] * 1000:.0f} ms" for way, each in seconds.items())
    print("    p95 of CPU time:", "; ".join(figures))


def measure(name: str, folder: Path, options: argparse.Namespace) -> None:
    manuals = SETS[name].manuals()
    every = list(SETS[name].questions(manuals[0]).items())
    asked = dict(every[0 if options.tuning else 1 :: 2][: options.queries])
    judged_in = manuals[0] if SETS[name].has_anchors else None
    print(f"  {name}, {len(asked)} queries", flush=True)
    with search.open(crawled(folder / f"{name}.toml", manuals, options.engine)) as vertical:
        report("Searchbot", asked, {query: first_three(vertical, query, options.match) for query in asked}, judged_in)
        if options.typing:
            typing_speed(vertical, list(asked))
        if options.pagefind:
            from benchmarks import pagefind

            paths = {(int(each.source or 0), _page(_on_site(each.url))) for each in vertical.matches("*")}
            pages = [(path, manuals[number] / path) for number, path in sorted(paths)]
            report("Pagefind", asked, pagefind.first_three(pages, asked), judged_in)


def _on_site(url: str) -> str:
    return unquote(urlsplit(url)._replace(scheme="", netloc="").geturl().lstrip("/"))


def _page(link: str) -> str:
    page = link.partition("#")[0]
    return page + "index.html" if page[-1:] in ("", "/") else page


def _element(folder: Path, link: str) -> Any:
    """What a link opens. An anchor that holds the page's first heading is as good as none."""
    root, anchor = _parsed(folder / _page(link)), link.partition("#")[2]
    element = next(iter(root.xpath("//*[@id=$anchor or @name=$anchor]", anchor=anchor)), None) if anchor else root
    top = next(root.iter("h1", "h2"), root)
    return root if element in (top, *top.iterancestors()) else element


@cache
def _parsed(file: Path) -> Any:
    return lxml.html.parse(file).getroot()


def main(*arguments: str) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", help=f"Any of {', '.join(SETS)}. The default is all.")
    parser.add_argument("--engine", default="whoosh")
    parser.add_argument("--match", default="best")
    parser.add_argument("--queries", type=int, help="At most so many of each set.")
    parser.add_argument("--tuning", action="store_true", help="Ask the half that is not held out.")
    parser.add_argument("--typing", action="store_true", help="Time prefix=True against whole queries.")
    parser.add_argument("--pagefind", action="store_true", help="Measure Pagefind too.")
    parser.add_argument("--keep", type=Path, help="A folder in which the crawls are kept for the next run.")
    options = parser.parse_args(arguments or None)
    with tempfile.TemporaryDirectory() as folder:
        for name in options.sets or SETS:
            measure(name, options.keep or Path(folder), options)


if __name__ == "__main__":
    main()
