"""searchbot serve"""

from typing import Annotated

import typer

Names = Annotated[str, typer.Argument(metavar="NAME[,NAME]", help="The verticals: their names, or their files' paths.")]
Host = Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 is every one.")]
Port = Annotated[int | None, typer.Option(min=0, max=65535, show_default="8000, or the next free one")]
PublicUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="Where readers reach the page, if behind a reverse proxy.")
]
Workers = Annotated[
    int | None, typer.Option(min=1, max=64, show_default="one a core, up to 4", help="How many processes answer.")
]
AccessLog = Annotated[bool, typer.Option("--access-log", help="Log each request, with its address and query.")]


def command(
    names: Names,
    host: Host = "127.0.0.1",
    port: Port = None,
    public_url: PublicUrl = None,
    workers: Workers = None,
    access_log: AccessLog = False,
) -> None:
    """Serve the search page and the HTTP API.

    The owner's pages need a token, which is printed at the start or taken from SEARCHBOT_TOKEN.

    Example: searchbot serve news --port 8080 --public-url https://example.org/news/
    """
    from searchbot.service.listening import listen
    from searchbot.service.server import serve, verticals_named

    verticals = verticals_named(names)
    with listen(host, port) as listener:
        serve(verticals, listener, host=host, public_url=public_url, workers=workers, access_log=access_log)
