"""The entry point: the list of commands, and errors as one line with an exit code."""

import importlib
import io
import os
import sys

import typer

from search.errors import SearchbotError
from search.pace import tune_for_start
from searchbot.console import note

# Each is a module of this package whose `command` is a function or a Typer group. Only the one in use is imported.
COMMANDS = {
    "Get pages": ("demo", "add", "crawl", "worker", "preview", "submit", "remove", "import"),
    "Find pages": ("search", "serve", "run", "history", "trends", "alerts", "export", "mcp"),
    "Look after a vertical": (
        "status",
        "why",
        "guesses",
        "searches",
        "submissions",
        "reextract",
        "reindex",
        "check",
        "backup",
    ),
}


def application(wanted: str | None = None) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_searchbot)
    panels = {name: panel for panel, names in COMMANDS.items() for name in names}
    for name in [wanted] if wanted in panels else panels:
        module = importlib.import_module(f"searchbot.cli.{'import_' if name == 'import' else name}")
        if isinstance(module.command, typer.Typer):
            app.add_typer(module.command, name=name, rich_help_panel=panels[name])
        else:
            context = getattr(module, "CONTEXT_SETTINGS", None)
            app.command(name, rich_help_panel=panels[name], context_settings=context)(module.command)
    return app


def _searchbot() -> None:
    """A search engine for the sites you choose.

    Example: searchbot add docs https://docs.example.org/ && searchbot crawl docs && searchbot search docs backup
    """


def main() -> None:
    tune_for_start()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        application(next(iter(sys.argv[1:]), None))(prog_name="searchbot")
    except SearchbotError as error:
        note(str(error))
        sys.exit(error.exit_code)
    except BrokenPipeError:
        # The reader has gone, as with `| head`; Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
