"""searchbot demo"""

import contextlib
import signal
import time
from typing import Annotated

import typer

from search import vertical as verticals
from searchbot.console import note


def command(
    sites_only: Annotated[
        bool, typer.Option("--sites", help="Only run the publishers, for `scrapy crawl newsseeker`.")
    ] = False,
    no_serve: Annotated[bool, typer.Option("--no-serve", help="Stop after the searches.")] = False,
) -> None:
    """Crawl three made-up publishers on this machine, show a few searches, and serve the search page.

    It needs no network. It writes verticals/newsseeker.toml and data/newsseeker/ in the working folder.

    Example: searchbot demo
    """
    from searchbot.cli.serve import serve
    from searchbot.demo import sites, tour
    from searchbot.demo.setup import NAME, running_demo

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), running_demo() as demo:
        if demo.name != NAME:
            note(f"{verticals.path_of(NAME)} is your own, so the demo leaves it alone and uses the name {demo.name}.")
        note("Three made-up publishers are running:")
        for publisher, origin in demo.origins.items():
            note(f"  {sites.title(publisher):<14} {origin}/")
        if sites_only:
            crawl = "scrapy crawl" if (verticals.home() / "scrapy.cfg").exists() else "searchbot crawl"
            note(f"In another terminal, run: {crawl} {demo.name}\nPress Ctrl-C to stop.")
            while True:
                time.sleep(3600)
        tour.crawl(demo)
        tour.show(demo)
        if not no_serve:
            serve(demo.name)
