"""`searchbot search`."""

import os
import re
import sys
from typing import Annotated, Any, Literal

import typer

import search
from search.errors import InputError
from search.results import Hit, Results
from searchbot.console import AsJson, note, printable, say, say_json

CONTEXT_SETTINGS = {"ignore_unknown_options": True}  # -word is part of the query.

_WEIGHT = "A multiple of the usual weight of {}; 0 turns it off."
_MATCH = (
    "Pages with all of the words or any, or the best answers, with typos corrected. Default: best, or all for --json."
)
_INDENT = " " * 4
_MOST_SOURCES = 20


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The vertical, or several with commas between.")],
    words: Annotated[
        list[str], typer.Argument(metavar="QUERY", help="What to find. Several arguments are joined by spaces.")
    ],
    match: Annotated[Literal["all", "any", "best"] | None, typer.Option(help=_MATCH)] = None,
    any_word: Annotated[bool, typer.Option("--any", help="The same as --match any.")] = False,
    limit: Annotated[int, typer.Option(help="How many hits to show, up to 1,000.")] = 10,
    offset: Annotated[int, typer.Option(help="How many hits to skip.")] = 0,
    sort: Annotated[
        Literal["relevance", "newest", "oldest"], typer.Option(help="Undated pages come last.")
    ] = "relevance",
    recency: Annotated[float | None, typer.Option(help=_WEIGHT.format("recency in news"))] = None,
    links: Annotated[float | None, typer.Option(help=_WEIGHT.format("link rank"))] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show the parts of each score.")] = False,
    counts: Annotated[bool, typer.Option("--counts", help="Count by source, site, language, type and month.")] = False,
    remote: Annotated[bool, typer.Option("--remote", help="Ask the vertical's outside engines too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find pages.

    A query can have words, "a phrase", "near words"~5, OR, NOT, -minus, brackets, a prefix* and =EXACT case.

    Its fields are title:, author: and url:, and its filters site:, source:, tag:, lang:, type:, after: and before:.

    Example: searchbot search news '"climate summit" site:example.org after:7d' --sort newest
    """
    if (option := next((word for word in words if re.fullmatch(r"--[\w=-]+", word)), None)) and "--" not in sys.argv:
        raise InputError(
            f"There is no option {option}. See `searchbot search --help`; to look it up, put -- before it."
        )
    query = " ".join(words)
    if not query.strip() and not as_json:
        raise InputError(f"The query is empty. To list every page, run: searchbot search {name} '*'")
    options: dict[str, Any] = {"limit": limit, "offset": offset, "sort": sort, "recency": recency, "links": links}
    options |= {"explain": explain, "counts": counts, "remote": remote}
    if any_word and match not in (None, "any"):
        raise InputError(f"--any contradicts --match {match}. Give one of them.")
    match = "any" if any_word else match or ("all" if as_json else "best")
    with search.open(name) as vertical:
        results = vertical.search(query, match=match, **options)
        if remote and isinstance(vertical, search.OpenVertical) and not vertical.settings.remotes:
            note(f"{vertical.settings.path} names no outside engine. Add a table such as [remotes.library] with a url.")
        for engine, reason in results.failed_remotes.items():
            note(f"No results from {engine}. {reason}")
        if as_json:
            say_json(results)
            return
        if not results.total:
            _name_the_sources(vertical, query)
    _say_how_it_was_read(results)
    _show(results, offset)


def _say_how_it_was_read(results: Results) -> None:
    remarks = [
        *(
            f"Pages with “{text}” are left out. To find a minus or NOT, put the text in quotes."
            for text in results.excluded
        ),
        *(f"{name}: is not a field or filter, so it was read as words." for name in results.unknown_fields),
    ]
    if results.corrected:
        remarks.insert(0, f"Showing results for: {results.corrected}\nTo search as typed, add: --match all")
    elif results.suggestion:
        remarks.insert(0, f"Did you mean: {results.suggestion}")
    if results.is_partial:
        remarks.append("No page matches the whole query. These are partial matches.")
    for line in "\n".join(remarks).splitlines():
        say(line)
    if remarks:
        say()


def _name_the_sources(vertical: search.OpenVertical | search.OpenVerticals, query: str) -> None:
    """A misspelt source is no error, for sources come and go."""
    if re.search(r"\bsource:\S", query, re.IGNORECASE):
        sources = list(vertical.search("*", limit=0, counts=True).counts["source"])
        more = ", …" if len(sources) > _MOST_SOURCES else ""
        note(f"The sources are: {', '.join(sources[:_MOST_SOURCES])}{more}" if sources else "No page has a source.")


def _show(results: Results, offset: int) -> None:
    for number, hit in enumerate(results.hits, offset + 1):
        _show_hit(number, hit)
    for name, counts in results.counts.items():
        if counts:
            say(f"By {name}: " + ", ".join(f"{label} {count:,}" for label, count in counts.items()))
    if not results.total:
        say("No results.")
        return
    folded = f", folded into {results.stories:,}" if results.stories < results.total else ""
    say(f"{results.total:,} {'result' if results.total == 1 else 'results'}{folded}.")
    if results.hits and (shown := offset + len(results.hits)) < results.stories:
        note(f"For more, add: --offset {shown}")


def _show_hit(number: int, hit: Hit) -> None:
    print(f"{number:>2}. {_bold(' '.join(hit.title.split()) or hit.url)}")
    if path := _path(hit.section, hit.title):
        say(_INDENT + path)
    say(_INDENT + hit.link)
    origin = f"from {hit.remote}" if hit.remote else hit.source
    facts = (hit.vertical, origin, hit.published and f"{hit.published:%Y-%m-%d}", hit.type != "html" and hit.type)
    if line := " · ".join(fact for fact in (hit.pinned and "pinned", *facts, hit.paywalled and "paywalled") if fact):
        say(_INDENT + line)
    if hit.snippet:
        print(_INDENT + _highlighted(hit))
    for more in hit.more_sections:
        say(f"{_INDENT}Also under {''.join(more.section[-1:]) or 'another part'}: {more.link}")
    for url in hit.copies:
        say(f"{_INDENT}Also at {url}")
    if hit.explanation:
        parts = " + ".join(f"{name} {part:.2f}" for name, part in hit.explanation.items())
        say(f"{_INDENT}Score {hit.score:.2f} = {parts}")
    say()


def _path(headings: tuple[str, ...], title: str) -> str:
    """Without a first heading that only repeats the title."""
    return " › ".join(headings[1:] if headings and headings[0] in title else headings)


def _highlighted(hit: Hit) -> str:
    pieces, done = [], 0
    for start, end in hit.highlights:
        pieces += [printable(hit.snippet[done:start]), _bold(hit.snippet[start:end])]
        done = end
    return "".join([*pieces, printable(hit.snippet[done:])])


def _bold(text: str) -> str:
    styled = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[1m{printable(text)}\x1b[0m" if styled else printable(text)
