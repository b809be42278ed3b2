"""searchbot mcp"""

from importlib.util import find_spec
from typing import Annotated

import typer

import search


def command(
    name: Annotated[str, typer.Argument(metavar="NAME[,NAME]", help="A vertical's name or file, or several.")],
) -> None:
    """Let an AI assistant search and read, over the Model Context Protocol on stdin and stdout.

    Example: searchbot mcp /srv/search/verticals/docs.toml
    """
    if not find_spec("mcp"):
        raise search.SearchbotError('This needs the extra mcp. In Searchbot\'s folder, run: pip install ".[mcp]"')
    from search.assistants.server import server_for

    with search.open(name) as opened:
        server_for(opened).run("stdio")
