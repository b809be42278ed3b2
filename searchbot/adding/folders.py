"""Adding a folder on disk as a source."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from search.errors import InputError
from search.vertical import Vertical
from searchbot.adding import naming
from searchbot.adding.plan import Placement


def is_folder(argument: str) -> bool:
    """A bare host name stays one, even beside a folder that a mirroring tool has named after it."""
    is_host = re.fullmatch(r"([\w-]+(\.[\w-]+)+|localhost)(:\d+)?(/.*)?", argument)
    return bool(argument) and not is_host and os.path.isdir(os.path.expanduser(argument))  # noqa: PTH111, PTH112


def placements(vertical: Vertical, arguments: Sequence[str], taken: Sequence[str]) -> list[Placement]:
    """One for each folder. A folder inside one that the vertical has is there already."""
    known = {source.folder.resolve(): name for name, source in vertical.sources.items() if source.folder}
    found: list[Placement] = []
    for argument in arguments:
        path = Path(os.path.abspath(Path(argument).expanduser()))  # noqa: PTH100  # A link stays as it is typed.
        if not os.access(path, os.R_OK | os.X_OK):
            raise InputError(f"{argument}: the folder cannot be read. Check its permissions.")
        if not str(path).isprintable():
            raise InputError(f"{argument!r}: a vertical file cannot hold this name. Add a link to the folder instead.")
        if home := next((name for folder, name in known.items() if path.resolve().is_relative_to(folder)), None):
            found.append(Placement(home))
            continue
        wanted = re.sub(r"\W+", "-", path.name.lower()).strip("-") or "files"
        name = known[path.resolve()] = naming.free(wanted, [*vertical.sources, *taken, *known.values()])
        found.append(Placement(name, True, {"title": naming.label(path.name) or name, "folder": str(path)}))
    return found
