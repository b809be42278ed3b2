"""searchbot status"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

import search
from search.admin.status import needs_a_look
from search.errors import NotCrawledError, SearchbotError
from search.reports import SourceStatus, Status, Subscription
from searchbot.console import AsJson, Name, local_time, say, say_json

if TYPE_CHECKING:
    from searchbot.cluster.status import ClusterStatus


def command(
    name: Name,
    as_json: AsJson = False,
    check: Annotated[bool, typer.Option("--check", help="Exit with 1 if a source needs a look.")] = False,
    redis: Annotated[
        str | None, typer.Option(metavar="URL", help="Also list the workers on this Redis server, with their rates.")
    ] = None,
) -> None:
    """Show each source's pages by state, its errors and what needs attention.

    Example: searchbot status news
    """
    status = cluster = None
    with search.OpenVertical(name) as vertical:
        if redis is not None:
            from searchbot.cluster.status import cluster_status

            cluster = cluster_status(vertical.settings.name, redis)
        try:
            status = vertical.status()
        except NotCrawledError as error:
            if check:
                raise SearchbotError(str(error)) from None
            if cluster is None:  # A worker's machine has no data, and can still ask who is at work.
                raise
    if as_json:
        say_json(
            (asdict(status) if status else {"name": vertical.settings.name}) | (asdict(cluster) if cluster else {})
        )
    else:
        _show_all(status, cluster)
    if check and status and needs_a_look(status):
        raise typer.Exit(1)


def _show_all(status: Status | None, cluster: "ClusterStatus | None") -> None:
    if status:
        _show_vertical(status)
    if status and cluster:
        say()
    if cluster:
        _show_cluster(cluster)


def _show_vertical(status: Status) -> None:
    say(f"{status.name}: {_counts(status)}, on {status.engine}")
    if status.vectors:
        from search.semantic.report import described

        say(f"Vectors: {described(status.vectors)}")
    for warning in status.warnings:
        say(f"Warning: {warning}")
    for source in status.sources:
        _show(source)
    if status.subscriptions:
        say("\nWebSub subscriptions")
    for subscription in status.subscriptions:
        _show_subscription(subscription)


def _show_subscription(each: Subscription) -> None:
    say(f"  {each.state}: {each.topic} at {each.hub}")
    if each.state == "waiting":
        say("    The hub is asked once `searchbot run` or `serve` is given a --public-url.")
    if each.expires:
        say(f"    lease until {local_time(each.expires)}, last push {local_time(each.last_push)}")
    if each.error:
        say(f"    {each.error}")


def _show_cluster(cluster: "ClusterStatus") -> None:
    say(f"Coordinator: {cluster.coordinator or 'none'}")
    rate = sum(worker.rate for worker in cluster.workers)
    say(f"Workers: {len(cluster.workers)}, at {rate:,.1f} pages/s" if cluster.workers else "Workers: none")
    for worker in cluster.workers:
        say(f"  {worker.name}: {worker.rate:,.1f} pages/s, {worker.fetched:,} fetched, {worker.holding:,} in hand")


def _show(source: SourceStatus) -> None:
    say(f"\n{source.name} ({source.kind}): {_counts(source)}")
    if source.last_crawl:
        say(f"  last crawl {local_time(source.last_crawl)}, last success {local_time(source.last_success)}")
    if states := sorted(source.states.items(), key=lambda item: -item[1]):
        say("  " + ", ".join(f"{count:,} {state}" for state, count in states))
    if source.media:
        say("  media: " + ", ".join(f"{count:,} {type_}" for type_, count in source.media.items()))
    for reason, count in source.errors.items():
        say(f"  {count:,} x {reason}")
    for mirror, original in source.mirrors.items():
        say(f"  {mirror} is a mirror of {original}")
    for warning in source.warnings:
        say(f"  Warning: {warning}")
    for notice in source.notices:
        say(f"  Note: {notice}")


def _counts(part: Status | SourceStatus) -> str:
    waiting = f", {part.unindexed:,} stored and not indexed yet" if part.unindexed else ""
    return f"{part.documents - part.unindexed:,} searchable{waiting}"
