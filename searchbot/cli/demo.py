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
    from searchbot.demo import sites, tour
    from searchbot.demo.setup import NAME, running_demo
    from searchbot.service.listening import listen, local_url

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        # The publishers' search box needs the server's address, so its port is taken first.
        listener = None if sites_only or no_serve else stack.enter_context(listen("127.0.0.1", None))
        demo = stack.enter_context(running_demo(local_url(listener)) if listener else running_demo())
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
        if listener:
            from searchbot.service.server import serve

            note(
                f"The publishers' own pages have the search box too. Try Ctrl-K on {demo.origins[sites.PUBLISHERS[0]]}/"
            )
            serve([verticals.load(demo.name)], listener, workers=1)
