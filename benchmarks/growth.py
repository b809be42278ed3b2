"""How the time per page and the peak memory of a crawl grow with the site. It reads /proc, so it needs Linux.

python -m benchmarks.growth [--engine tantivy] [10000 100000]
"""

import argparse
import os
import random
import re
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import search
from benchmarks.processes import running
from benchmarks.sites import generated_page, served


def write_site(folder: Path, pages: int) -> None:
    """A tree with ten branches a page, in which each page also links to five others anywhere."""
    pick = random.Random(1).sample
    for page in range(pages):
        targets = [*range(10 * page + 1, min(10 * page + 11, pages)), *pick(range(1, pages), 5)]
        html = generated_page(page, [f"/{target}.html" for target in targets])
        (folder / f"{page or 'index'}.html").write_text(html, encoding="utf-8")


def memory(process: int) -> int:
    """The resident KiB of a process and all below it, with each shared page counted once."""
    with suppress(OSError):
        own = re.search(r"^Pss: +(\d+)", Path(f"/proc/{process}/smaps_rollup").read_text(encoding="ascii"), re.M)
        lists = (file.read_text(encoding="ascii") for file in Path(f"/proc/{process}/task").glob("*/children"))
        return int(own[1] if own else 0) + sum(memory(int(child)) for each in lists for child in each.split())
    return 0


def measure(pages: int, engine: str) -> tuple[float, float]:
    """Milliseconds a page, and MiB at the peak."""
    with tempfile.TemporaryDirectory() as site, tempfile.TemporaryDirectory() as home, served(Path(site)) as start:
        write_site(Path(site), pages)
        os.environ["SEARCHBOT_HOME"] = home
        file = Path(home, "site.toml")
        file.write_text(
            f'engine = "{engine}"\ndelay = 0\nper_host = 8\n[sources.site]\nstart = "{start}"', encoding="utf-8"
        )
        begun, peak = time.perf_counter(), 0
        with running("searchbot", "crawl", file) as crawl:
            while crawl.poll() is None:
                peak = max(peak, memory(crawl.pid))
                time.sleep(0.25)
        each = (time.perf_counter() - begun) / pages * 1000
        with search.open(file) as vertical:
            if (found := vertical.search("source:site").total) != pages:
                sys.exit(f"Only {found:,} of {pages:,} pages are searchable.")
        stored = sum(path.stat().st_size for path in Path(home).rglob("*")) / 2**20
    print(f"{pages:>9,} pages: {each:.2f} ms a page, peak {peak / 1024:.0f} MiB, {stored:.0f} MiB on disk", flush=True)
    return each, peak / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--engine", default="tantivy")
    options = parser.parse_args()
    figures = [measure(pages, options.engine) for pages in options.sizes]
    times, peaks = (last / first for first, last in zip(figures[0], figures[-1], strict=True))
    print(f"{times:.2f} times the time a page and {peaks:.2f} times the memory (target 1.5 or less for each)")


if __name__ == "__main__":
    main()
