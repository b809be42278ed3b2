"""`searchbot history`."""

import re
from typing import Annotated

import typer

import search
from search import folders
from search.archive.diff import Kind, word_diff
from search.reports import Version
from searchbot.console import AsJson, Name, local_time, note, printable, say, say_json

_CONTEXT = 60  # Characters of unchanged text on each side of a change.
_MARKS = {"removed": ("[-{}-]", "red"), "added": ("{{+{}+}}", "green")}


def command(
    name: Name, url: Annotated[str, typer.Argument(metavar="URL", help="The page.")], as_json: AsJson = False
) -> None:
    """List the versions of a page, oldest first, with the words that each one changed.

    Example: searchbot history news https://www.example.org/2026/harbour
    """
    with search.OpenVertical(name) as vertical:
        url = folders.typed(vertical.settings, url)
        versions = vertical.history(url)
        explanation = vertical.why(url)
    if not versions:
        note(f"No version of {explanation.url} is stored. {explanation.reason}")
    if as_json:
        say_json({"url": explanation.url, "versions": versions})
        return
    for position, version in enumerate(versions):
        say(f"{version.number}. {local_time(version.fetched)}  {_marked('same', version.title)}")
        if position:
            _show_changes(versions[position - 1], version)
        else:
            say(f"   The oldest version kept: {len(version.text.split()):,} words.")


def _show_changes(old: Version, new: Version) -> None:
    if old.title != new.title:
        typer.echo("   Title: " + "".join(_marked(*piece) for piece in word_diff(old.title, new.title)))
    for label, before, after in (
        ("By:   ", ", ".join(old.authors), ", ".join(new.authors)),
        ("Date: ", *(local_time(each.published) if each.published else "" for each in (old, new))),
    ):
        if before != after:
            pieces: list[tuple[Kind, str]] = [("removed", before), ("added", after)]
            typer.echo(f"   {label} " + "".join(_marked(kind, text) for kind, text in pieces if text))
    if old.text != new.text:
        for passage in _passages(word_diff(old.text, new.text)):
            typer.echo(f"   Text:  {passage}")


def _passages(pieces: list[tuple[Kind, str]]) -> list[str]:
    """Each group of nearby changes, with a few of the words around it."""
    passages = [""]
    for position, (kind, text) in enumerate(pieces):
        is_first, is_last = position == 0, position == len(pieces) - 1
        if kind != "same" or len(text) <= (1 if is_first or is_last else 2) * _CONTEXT:
            passages[-1] += _marked(kind, text)
            continue
        if not is_first:
            passages[-1] += _marked(kind, text[:_CONTEXT].rsplit(" ", 1)[0]) + " …"
            passages.append("")
        if not is_last:
            passages[-1] += "… " + _marked(kind, text[-_CONTEXT:].split(" ", 1)[-1])
    return [passage for passage in passages if passage]


def _marked(kind: Kind, text: str) -> str:
    """Marked as `git diff --word-diff` does. typer.echo drops the colour where the output is no terminal."""
    text = printable(re.sub(r"\s+", " ", text))
    if kind == "same":
        return text
    layout, colour = _MARKS[kind]
    return typer.style(layout.format(text), fg=colour)
