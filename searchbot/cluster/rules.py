"""The crawl rules that a coordinator and its workers must agree on, as digests that tell where two files differ."""

import hashlib
from collections.abc import Mapping
from typing import Any

from scrapy.settings import BaseSettings

from search.vertical import Source, Vertical
from searchbot import components

_TOP_KEYS = ("block", "contact")
_PATHS = ("ca_file", "folder")  # Each machine has its own.
_SOURCE_KEYS = [key for key in Source.model_fields if key not in ("name", *_PATHS)]
_SOURCE = "sources."


def rules_of(
    vertical: Vertical, settings: Mapping[str, Any] | None = None, arguments: Mapping[str, Any] | None = None
) -> dict[str, str]:
    """A digest for each key and for each source. `settings` and `arguments` are those of -s and -a."""
    given = {name.upper(): value for name, value in vertical.scrapy.items()} | dict(settings or {})
    sources = sorted(components.overridden(vertical, BaseSettings(given, "spider"), arguments or {}).sources.items())
    values = {name: {key: _plain(getattr(source, key)) for key in _SOURCE_KEYS} for name, source in sources}
    return (
        {key: _digest(getattr(vertical, key)) for key in _TOP_KEYS}
        | {key: _digest([each[key] for each in values.values()]) for key in _SOURCE_KEYS}
        | {_SOURCE + name: _digest(each) for name, each in values.items()}
    )


def difference(own: Mapping[str, str], theirs: Mapping[str, str]) -> str:
    """Where a worker's rules differ from the coordinator's, in words. Empty if they are the same."""
    if extra := [name for name in own if name not in theirs]:
        return f"the coordinator has no {_listed(extra)}"
    if missing := [name for name in theirs if name not in own]:
        return f"this worker has no {_listed(missing)}"
    names = [name for name in own if own[name] != theirs[name]]
    sources = [name for name in names if name.startswith(_SOURCE)]
    keys = [name for name in names if name not in sources]
    return f"they differ in {_listed(keys)}{f' ({_listed(sources)})' if sources else ''}" if names else ""


def _plain(value: Any) -> Any:
    return sorted(value.items()) if isinstance(value, dict) else value


def _digest(value: Any) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def _listed(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
