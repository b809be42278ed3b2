"""searchbot worker"""

from typing import Annotated

import typer

from searchbot.console import timestamp_stderr


def command(
    name: Annotated[
        str,
        typer.Argument(metavar="NAME", help="The vertical, or the path of its file."),
    ],
    redis: Annotated[
        str, typer.Option(metavar="URL", envvar="REDIS_URL", help="The Redis server that the coordinator uses.")
    ],
    follow: Annotated[bool, typer.Option("--follow", help="Stay when a crawl is complete, for the next one.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show Scrapy's log.")] = False,
) -> None:
    """Fetch and read pages for `searchbot crawl --redis`. It needs the vertical file and no data folder.

    Example: searchbot worker news --redis redis://localhost:6379
    """
    from searchbot.runner.launch import crawl
    from searchbot.target import Target

    target = Target.named(name)
    if follow:
        timestamp_stderr()
    crawl(target, verbose=verbose, overrides={"REDIS_URL": redis}, follow=follow)
