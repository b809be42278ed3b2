"""Changing a vertical file so that its comments, layout, byte order mark and line endings stay as they are."""

import codecs
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Array, InlineTable

from search import vertical as verticals
from search.errors import VerticalError
from searchbot.adding.plan import Placement

_NEW_FILE = """\
# A vertical of Searchbot. `searchbot add` extends this file, and you can edit it too.

# Goes into the User-Agent, so that a webmaster can reach you:
# contact = "https://example.org/bot"
"""
_ORDER = ("title", "tags", "kind", "start", "feeds", "sitemaps", "include")
_LINE_WIDTH = 100


def save(path: Path, placements: Sequence[Placement]) -> bool:
    """Makes the file if there is none. Returns whether anything was written."""
    try:
        before = path.read_bytes() if path.exists() else None
        text = _NEW_FILE if before is None else before.decode("utf-8-sig")
        newline = "\r\n" if "\r\n" in text else "\n"
        text = text.replace("\r\n", "\n")
        changed = edited(text, placements)
        if before is not None and changed == text:
            return False
        verticals.parse(changed, path)
        mark = codecs.BOM_UTF8 if before and before.startswith(codecs.BOM_UTF8) else b""
        _replace(path.resolve(), mark + changed.replace("\n", newline).encode())
    except OSError as error:
        raise VerticalError(f"{path}: cannot be written: {error.strerror}. Check the folder's permissions.") from None
    return True


def edited(text: str, placements: Sequence[Placement]) -> str:
    document = tomlkit.parse(text)
    sources: Any = document.get("sources", {})
    new: dict[str, Any] = {}
    for placement in placements:
        name = placement.source
        table = sources[name] if name in sources else new.setdefault(name, tomlkit.table())
        for key in sorted(placement.added, key=lambda key: (*_ORDER, key).index(key)):
            value = placement.added[key]
            if isinstance(value, list):
                _extend(table, key, value)
            else:
                table[key] = value
    if isinstance(sources, InlineTable):
        sources.update({name: table.unwrap() for name, table in new.items()})
        return document.as_string()
    text = document.as_string()
    ending: list[str] = []
    before = {placement.source: placement.before for placement in placements if placement.before}
    for name, table in new.items():
        written = tomlkit.dumps({"sources": {name: table}})
        if name in before:
            text, ending = _inserted(written, _joined(text, ending), before[name]), []
        else:
            ending.append(written)
    return _joined(text, ending)


def _joined(text: str, tables: list[str]) -> str:
    """At the very end, a new table parts no comment from the table that it stands above."""
    return "\n".join([text.removesuffix("\n") + "\n", *tables]) if tables else text


def _inserted(table: str, text: str, before: str) -> str:
    """Above another source's table and the comment lines that introduce it."""
    header = re.search(rf"""^(#.*\n)*[ \t]*\[\s*sources\s*\.\s*["']?{before}["']?\s*\]""", text, re.MULTILINE)
    if header is None:
        raise VerticalError(
            f"The new source must come first. Write {before} as a table, [sources.{before}], and retry."
        )
    return f"{text[: header.start()]}{table}\n{text[header.start() :]}"


def _extend(table: Any, key: str, items: list[str]) -> None:
    present = table.get(key)
    if isinstance(present, Array):
        present.extend(items)
        return
    values = items if present is None else [str(present), *items]
    is_long = sum(len(value) + 4 for value in values) > _LINE_WIDTH and not isinstance(table, InlineTable)
    array = tomlkit.array()
    array.extend(values)
    table[key] = array.multiline(is_long)


def _replace(path: Path, content: bytes) -> None:
    """Whole or not at all, even on a full disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.write_bytes(content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
