"""searchbot run"""

from functools import partial

from searchbot.cli import crawl
from searchbot.cli.serve import AccessLog, Host, Names, Port, PublicUrl, Workers


def command(
    names: Names,
    host: Host = "127.0.0.1",
    port: Port = None,
    public_url: PublicUrl = None,
    workers: Workers = None,
    access_log: AccessLog = False,
) -> None:
    """Keep crawling and serve the search page, as one service. A part that dies is started again.

    It does what `crawl --follow` and `serve` do, until Ctrl-C or SIGTERM.

    Example: searchbot run news,handbooks --host 0.0.0.0
    """
    from searchbot.service.children import supervised
    from searchbot.service.listening import listen
    from searchbot.service.server import serve, verticals_named

    verticals = verticals_named(names)
    crawls = {f"The crawl of {each.name}": partial(crawl.command, str(each.path), follow=True) for each in verticals}
    with listen(host, port) as listener:
        serve(
            verticals,
            listener,
            host=host,
            public_url=public_url,
            workers=workers,
            access_log=access_log,
            beside=supervised(crawls),
        )
