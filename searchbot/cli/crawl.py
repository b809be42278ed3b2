"""searchbot crawl"""

from typing import Annotated

import typer

from searchbot.console import timestamp_stderr


def command(
    name: Annotated[
        str,
        typer.Argument(metavar="NAME[.SOURCE]", help="The vertical, or the path of its file, or one of its sources."),
    ],
    everything: Annotated[bool, typer.Option("--all", help="Check every known URL now, due or not.")] = False,
    follow: Annotated[bool, typer.Option("--follow", help="Keep running, and fetch pages as they come due.")] = False,
    redis: Annotated[
        str | None, typer.Option(metavar="URL", help="Fetch nothing here, and hand the work to `searchbot worker`s.")
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show Scrapy's log.")] = False,
) -> None:
    """Fetch what is due and make it searchable. Ctrl-C stops, and the next crawl carries on.

    Example: searchbot crawl news
    """
    from searchbot.target import Target

    target = Target.named(name)
    if follow:
        timestamp_stderr()
    if redis:
        from searchbot.cluster.coordinator import coordinate

        coordinate(target, redis, everything=everything, follow=follow, verbose=verbose)
        return

    from search.extract.process import Extractor

    extractor = Extractor()
    # Its child gets ready while Scrapy loads. Under --all most pages are unchanged, so it loads no more than it must.
    extractor.start(() if everything else map(target.vertical.source, target.sources))
    try:
        from searchbot.runner.launch import crawl

        crawl(target, verbose=verbose, all=everything, follow=follow, extractor=extractor)
    finally:
        extractor.close()
