"""The keys that follow from `folder`: its files get URLs, and the rest of a crawl needs nothing else."""

import math
import re
from pathlib import Path

from search import urls
from search.vertical.keys import Source

# Keys at the top of the file are meant for web sites. These values hold for a folder all the same.
_NO_SERVER = {"kind": "site", "delay": 0.0, "robots": "ignore", "render": "never", "backfill": math.inf}


def with_start(source: Source, vertical: str) -> Source:
    """A folder's one start URL is its `base_url`, or else folder://SOURCE.VERTICAL/."""
    if source.folder is None:
        return source
    start = (source.base_url or f"{urls.FOLDER}{_label(source.name)}.{_label(vertical)}").removesuffix("/") + "/"
    exclude = [*source.exclude, *(each for text in source.exclude for each in _as_urls(text, source.folder, start))]
    return source.model_copy(update={**_NO_SERVER, "start": (start,), "exclude": tuple(dict.fromkeys(exclude))})


def _as_urls(pattern: str, folder: Path, start: str) -> list[str]:
    """A pattern may be a path, on disk or from the folder's top. One that names a subfolder takes in all of it."""
    if pattern.startswith(("*", "re:")) or "://" in pattern:
        return []
    path = pattern.removeprefix(f"{folder.as_posix()}/").strip("/")
    path = re.sub("[%#?;]", lambda match: f"%{ord(match[0]):02X}", path)
    return [start + path, f"{start}{path}/*"]


def _label(name: str) -> str:
    return re.sub(r"[^a-z0-9_-]", "-", name.lower() if name.isascii() else name.lower().encode("punycode").decode())
