"""What the demo does and shows once its publishers are up."""

import os
import subprocess
import sys
from pathlib import Path

import search
import searchbot
from search import vertical as verticals
from search.errors import SearchbotError
from searchbot.console import note, say
from searchbot.demo import sites
from searchbot.demo.setup import Demo

_SEARCHES = {
    '"climate summit"': "a phrase; the wire story that all three publishers ran is one hit",
    "Wohnung Wärme": "German words are found in their other forms",
    "sea type:pdf": "a filter, and the text of a PDF",
    "ferry source:newsatonce -election": "one source, with a word left out",
}


def crawl(demo: Demo) -> None:
    """The first time, a publisher then edits a headline and is crawled again, which gives that article a history."""
    _crawl(demo.name)
    with search.open(demo.name) as news:
        versions = news.history(_edited_url(demo))
    if len(versions) < 2:
        demo.edit_headline()
        note(f"\n{sites.title(sites.PUBLISHERS[0])} quietly changes a headline. Crawling it again.")
        _crawl(f"{demo.name}.{sites.PUBLISHERS[0]}", "--all")


def show(demo: Demo) -> None:
    with search.open(demo.name) as news:
        for query, point in _SEARCHES.items():
            say(f"\n$ searchbot search {demo.name} {_quoted(query)}    # {point}")
            for hit in news.search(query, limit=2).hits:
                say(f"  {hit.title}\n    {hit.url}")
                for copy in hit.copies:
                    say(f"    also at {copy}")
        for publisher, origin in demo.origins.items():
            for path in sites.listings(publisher):
                found = news.why(origin + path)
                say(f"\n$ searchbot why {demo.name} {found.url}    # the crawl found it by itself")
                say(f"  {found.state}: {found.reason}\n    found on {found.referrer}")
        url = _edited_url(demo)
        say(f"\n$ searchbot history {demo.name} {url}    # every version is kept")
        for number, version in enumerate(news.history(url), start=1):
            say(f"  {number}. {version.title}")
    say()


def _edited_url(demo: Demo) -> str:
    return demo.origins[sites.PUBLISHERS[0]] + sites.EDITED_PATH


def _quoted(query: str) -> str:
    return f"'{query}'" if '"' in query else f'"{query}"'


def _crawl(*arguments: str) -> None:
    """Runs `searchbot crawl` itself. It needs a process of its own, because Twisted's reactor runs only once."""
    with subprocess.Popen(
        [sys.executable, "-m", "searchbot", "crawl", *arguments],
        # With -m, a search.py in the user's folder would be imported in place of the package.
        cwd=Path(searchbot.__file__).parent.parent,
        env={**os.environ, "SEARCHBOT_HOME": str(verticals.home().absolute())},
        # Ctrl-C reaches only the demo, which passes it on once: Scrapy takes a second signal as "stop uncleanly".
        start_new_session=True,
    ) as process:
        try:
            process.wait()
        except KeyboardInterrupt:
            process.terminate()
            process.wait()
            raise
    if process.returncode:
        raise SearchbotError(f"The demo's crawl failed. For Scrapy's log, run: searchbot crawl {arguments[0]} -v")
