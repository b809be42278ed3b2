"""Pages a second through the browser, next to plain fetching of the same text. Run scripts/build-js-sites first.

python -m benchmarks.rendering [--pages 40]
"""

import argparse
import os
import tempfile
from contextlib import closing
from pathlib import Path

import search
from benchmarks.processes import searchbot
from tests.render import sites
from tests.site import Site, article, prose


def static(site: Site, names: list[str]) -> None:
    site["/"] = article("Front", links=[f"/{name}" for name in names])
    for name in names:
        site[f"/{name}"] = article(name, prose(name, 600))


def docsify(site: Site, names: list[str]) -> None:
    sites.docsify(site, {name: f"# {name}\n\n{prose(name, 600)}" for name in ["README", *names]})


def vite(site: Site, names: list[str]) -> None:
    front = ("Front", prose("front"), [f"/{name}" for name in names])
    sites.vite(site, {"home": front, **{name: (name, prose(name, 600)) for name in names}})


def measure(fill, render: str, pages: int) -> tuple[float, float]:
    """Pages a second from the first page's fetch to the last one's, which leaves out starting; and requests a page."""
    with tempfile.TemporaryDirectory() as home, closing(Site()) as site:
        os.environ["SEARCHBOT_HOME"] = home
        fill(site, [f"page{number}" for number in range(pages)])
        file = Path(home, "site.toml")
        file.write_text(
            f'[sources.site]\nstart = "{site.url()}"\ndelay = 0\nper_host = 8\nrender = "{render}"', "utf-8"
        )
        searchbot("crawl", file)
        with search.open(file) as vertical:
            times = [record.fetched.timestamp() for record in vertical.matches("*")]
        assert len(times) == pages + 1, f"{len(times)} of {pages + 1} pages are searchable"
        return pages / (max(times) - min(times)), len(site.seen) / len(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=40, help="for the browser; plain fetching gets 25 times as many")
    pages = parser.parse_args().pages
    runs = [(static, "never"), (static, "auto"), (static, "always"), (docsify, "auto"), (vite, "auto")]
    plain = None
    for fill, render in runs:
        rate, requests = measure(fill, render, 25 * pages if fill is static and render != "always" else pages)
        plain = plain or rate
        print(
            f'{fill.__name__:8} render = "{render}": {rate:,.1f} pages/s, {rate / plain:.3f} of plain fetching,'
            f" {requests:.1f} requests a page",
            flush=True,
        )


if __name__ == "__main__":
    main()
