"""searchbot guesses"""

import search
from searchbot.console import AsJson, Name, note, say, say_json

_NAMES = {"trap": "Crawler trap", "session_id": "Session id", "mirror": "Mirror", "soft_404": '"Not found" pages'}


def command(name: Name, as_json: AsJson = False) -> None:
    """List what the crawler guesses about traps, session ids, mirrors and missing pages, and how to overrule it.

    Example: searchbot guesses docs
    """
    with search.OpenVertical(name) as vertical:
        found = vertical.guesses()
    if as_json:
        say_json(found)
        return
    if not found:
        note("No guess is in force.")
    for position, guess in enumerate(found):
        gap = "\n" if position else ""
        say(f"{gap}{_NAMES[guess.kind]} on {guess.host}: {guess.urls:,} {'URL' if guess.urls == 1 else 'URLs'}")
        for line in (guess.reason, *(f"  {url}" for url in guess.examples)):
            say(f"  {line}")
        say(f"  To overrule it, write in [sources.{guess.source}]:\n    {guess.overrule}")
