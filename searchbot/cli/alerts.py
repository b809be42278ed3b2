"""`searchbot alerts NAME add|list|remove|run`."""

import time
from contextlib import closing
from typing import Annotated

import typer

from search import alerts
from search.admin.opening import open_store
from search.alerts import Alert, Channel, mail
from search.errors import InputError, NotCrawledError
from search.index.indexer import catch_up
from search.query.parser import parse
from search.rank.searcher import Searcher
from search.reports import moment
from search.store.database import Database
from search.vertical import Vertical, load
from search.vertical.values import seconds
from searchbot.console import AsJson, Name, local_time, note, say, say_json

command = typer.Typer(no_args_is_help=True)


@command.callback(invoke_without_command=True)
def _alerts(context: typer.Context, name: Name) -> None:
    """Keep saved searches, whose new matches are reported after each crawl.

    Example: searchbot alerts news add "harbour strike" --email desk@example.org
    """
    context.obj = name
    if context.invoked_subcommand is None:
        _list(context)


@command.command("add", context_settings={"ignore_unknown_options": True})  # -word is part of the query.
def _add(
    context: typer.Context,
    words: Annotated[list[str], typer.Argument(metavar="QUERY", help="Any query that `search` takes.")],
    any_word: Annotated[bool, typer.Option("--any", help="Match any of the words, not all.")] = False,
    webhook: Annotated[list[str] | None, typer.Option(metavar="URL", help="POST the matches as JSON.")] = None,
    slack: Annotated[list[str] | None, typer.Option(metavar="URL", help="Post to Slack's incoming webhook.")] = None,
    mattermost: Annotated[list[str] | None, typer.Option(metavar="URL", help="The same for Mattermost.")] = None,
    email: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ADDRESS",
            help="Send mail by the server in SEARCHBOT_SMTP_HOST. Optional: SEARCHBOT_SMTP_PORT, "
            "SEARCHBOT_SMTP_USER, SEARCHBOT_SMTP_PASSWORD and SEARCHBOT_SMTP_FROM.",
        ),
    ] = None,
    every: Annotated[
        str | None, typer.Option(metavar="SPAN", help="Gather the matches into one digest for each span, such as 1d.")
    ] = None,
) -> None:
    """Save a search. With no destination, its matches go to stdout. What matches already is not reported.

    Example: searchbot alerts news add '"climate summit" lang:en' --slack '${SLACK_HOOK}'
    """
    if options := [word for word in words if word.startswith("--")]:
        raise InputError(f"There is no option {options[0]}. See: searchbot alerts {context.obj} add --help")
    vertical, query = load(context.obj), " ".join(words)
    parse(query, time.time())
    given = {Channel.WEBHOOK: webhook, Channel.SLACK: slack, Channel.MATTERMOST: mattermost, Channel.EMAIL: email}
    wanted = [(channel, address) for channel, addresses in given.items() for address in addresses or ()]
    match = "any" if any_word else "all"
    period = _period(every) if every else 0.0
    for channel, address in wanted:
        alerts.check(channel, address)
    with open_store(vertical, create=True) as db:
        for channel, address in wanted or [(Channel.STDOUT, "")]:
            say(_described(alerts.add(vertical, db, query, channel, address, match, period)))
        with closing(Searcher(vertical, db)) as searcher:
            past = len(searcher.matching_ids(query, match=match))
    note(f"Matches so far: {past:,}. Only new ones are reported, after each crawl.")
    if email and not mail.is_set_up():
        note("Set SEARCHBOT_SMTP_HOST where the crawl runs. Until then, the messages wait.")


@command.command("list")
def _list(context: typer.Context, as_json: AsJson = False) -> None:
    """List the alerts, with what each has failed to deliver.

    Example: searchbot alerts news list
    """
    saved = _saved(load(context.obj))
    if as_json:
        shown = ("id", "query", "match", "every", "waiting", "error")
        say_json([{key: getattr(each, key) for key in shown} | {"to": alerts.destination(each)} for each in saved])
        return
    for alert in saved:
        say(_described(alert))
        if alert.waiting:
            say(f"   Waiting to be delivered: {alert.waiting:,}. {alert.error and f'Last try: {alert.error}.'}")


@command.command("remove")
def _remove(
    context: typer.Context, which: Annotated[str, typer.Argument(metavar="ALERT", help="Its number, or its query.")]
) -> None:
    """Remove an alert, and what it has not delivered.

    Example: searchbot alerts news remove 2
    """
    vertical = load(context.obj)
    with Database(vertical.data) as db:
        for alert in alerts.remove(vertical, db, which):
            say(f"Removed: {_described(alert)}")


@command.command("run")
def _run(context: typer.Context) -> None:
    """Report new matches now, as after an import, and try failed deliveries again. Exits 1 if one fails.

    Example: searchbot alerts news run
    """
    vertical = load(context.obj)
    if not _saved(vertical):
        return
    with Database(vertical.data) as db:
        catch_up(vertical, db)
        deliveries = alerts.run(vertical, db)
    for delivery in deliveries:
        note(str(delivery))
    if any(delivery.error for delivery in deliveries):
        raise typer.Exit(1)


def _period(text: str) -> float:
    try:
        period = seconds(text)
    except ValueError as error:
        raise InputError(f"--every: {error}.") from None
    if period > seconds("1y"):
        raise InputError("--every: a digest comes at least once a year.")
    return period


def _saved(vertical: Vertical) -> list[Alert]:
    try:
        with Database(vertical.data) as db:
            saved = alerts.saved(db)
    except NotCrawledError:
        saved = []
    if not saved:
        note(f"{vertical.name} has no alerts. Add one: searchbot alerts {vertical.name} add QUERY")
    return saved


def _described(alert: Alert) -> str:
    query = f"{alert.query} (any word)" if alert.match == "any" else alert.query
    digest = f", next digest {local_time(moment(alert.due))}" if alert.every else ""
    return f"{alert.id}  {query}  ->  {alerts.destination(alert)}{digest}"
