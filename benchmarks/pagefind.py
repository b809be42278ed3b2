"""Pagefind on the same pages, with its default settings. It needs `pip install 'pagefind[bin]'` and Chromium."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.processes import python
from benchmarks.sites import served

# The link of a hit is that of its section with the most matches, as Pagefind's own interface chooses them.
_SEARCH = """async query => {
    const found = await (await import("/pagefind/pagefind.js")).search(query);
    const pages = await Promise.all(found.results.slice(0, 3).map(result => result.data()));
    const best = page => page.sub_results.toSorted((a, b) => b.locations.length - a.locations.length)[0];
    return pages.map(page => (best(page) ?? page).url);
}"""


def first_three(pages: Iterable[tuple[str, Path]], queries: Iterable[str]) -> dict[str, list[str]]:
    """The links of each query's first hits, among files that are given with their paths on the site."""
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder)
        site.chmod(0o755)
        for path, file in pages:
            (site / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, site / path)
        python("-m", "pagefind", "--site", site, "--force-language", "en", "--keep-index-url")
        (site / "blank.html").write_text("<!doctype html>", encoding="utf-8")
        with served(site) as address, sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
            )
            tab = browser.new_page()
            tab.route("**/*.js", lambda route: route.fulfill(path=site / route.request.url.removeprefix(address)))
            tab.goto(f"{address}blank.html")
            return {query: [link.lstrip("/") for link in tab.evaluate(_SEARCH, query)] for query in queries}
