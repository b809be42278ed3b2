"""Finding and reading vertical files, with errors that name the file, the key and the fix."""

import difflib
import os
import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from search.errors import VerticalError
from search.vertical import keys
from search.vertical.folders import with_start
from search.vertical.keys import CrawlKeys, Source, Table, Vertical, VerticalKeys

MAX_FILE_BYTES = 16 * 2**20
NAME = re.compile(r"\w[\w-]*")

_SUBTABLES: dict[str, type[Table]] = {
    "opensearch": keys.OpenSearch,
    "semantic": keys.Semantic,
    "remotes": keys.Remote,
    "revisit": keys.Revisit,
    "auth": keys.Auth,
    "ranking": keys.Ranking,
}
_EXPECTED = {
    "tuple_type": 'should be a list, such as ["a", "b"]',
    "model_type": "should be a table, such as { key = ... }",
    "dict_type": "should be a table, such as { key = ... }",
    "float_type": "should be a number, with no quotes",
    "int_type": "should be a whole number, with no quotes",
    "string_type": "should be text in quotes",
    "string_pattern_mismatch": "should be a URL or an e-mail address in ASCII",
    "bool_type": "should be true or false, with no quotes",
    "missing": "is missing",
}
_IN_QUOTES = 'Text goes in straight quotes, and a list has commas: key = ["a", "b"]'
_SLIPS = {
    r"[^\S \t\r]|[\u200b\ufeff]": "The line has a no-break or invisible space. Type it again.",
    r"^\s*(```|~~~)": "Delete the lines that fence it as code.",
    r"\\": "Text with a backslash goes in single quotes: 're:\\d+' or 'C:\\certs\\ca.pem'",
    r"^\s*[\w-]+\s*:": "A key takes = and not a colon.",
    r"=\s*(True|False)\b": "Write true and false in small letters.",
    r"=\s*\d+,\d": "Write a number with a decimal point and no commas.",
}

T = TypeVar("T", bound=Table)


def home() -> Path:
    """The folder that holds verticals/ and data/."""
    return Path(os.environ.get("SEARCHBOT_HOME") or ".").expanduser()


def names() -> list[str]:
    return sorted(path.stem for path in (home() / "verticals").glob("*.toml") if NAME.fullmatch(path.stem))


def path_of(name: str | os.PathLike[str]) -> Path:
    """The file of a vertical that is given by its name or its path."""
    if not isinstance(name, str) or name.lower().endswith(".toml"):
        return Path(name)
    if not NAME.fullmatch(name):
        raise VerticalError(f'"{name}" is not the name of a vertical. Use letters, digits, "-" and "_".')
    return home() / "verticals" / f"{name}.toml"


def load(name: str | os.PathLike[str]) -> Vertical:
    path = path_of(name)
    return parse(_read(path), path)


def parse(text: str, path: Path) -> Vertical:
    """The vertical that `text` would be if it stood in `path`."""
    try:
        top = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise VerticalError(f"{path}: this is not valid TOML: {error}. {_toml_advice(text, str(error))}") from None
    tables = top.pop("sources", {})
    if not isinstance(tables, dict):
        raise VerticalError(f"{path}: each source should be a table with a name, such as [sources.example].")
    settings = _validated(VerticalKeys, top, path, ())
    parent = path.absolute().parent
    root = parent.parent if parent.name == "verticals" else parent
    sources = {name: _source(name, table, top, settings, path, root) for name, table in tables.items()}
    fields = {**dict(settings), "title": settings.title or path.stem, "sources": sources}
    fields["opensearch"] = _with_paths(settings.opensearch, root, "ca_file")
    return Vertical.model_construct(name=path.stem, path=path.absolute(), data=root / "data" / path.stem, **fields)


def _toml_advice(text: str, error: str) -> str:
    """It does not quote the line, which may hold a secret."""
    number = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
    if re.search("twice|overwrite", error):
        return "A key or a [table] may stand only once."
    return next((advice for sign, advice in _SLIPS.items() if re.search(sign, line)), _IN_QUOTES)


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise VerticalError(f"{path}: the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB.")
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        hint = _nearest(path.stem, names()) or f" Create it with: searchbot add {path.stem} URL"
        raise VerticalError(f"{path}: there is no such vertical.{hint}") from None
    except UnicodeDecodeError:
        raise VerticalError(f"{path}: the file is not UTF-8. Save it again with the encoding UTF-8.") from None
    except OSError as error:
        raise VerticalError(f"{path}: cannot be read: {error.strerror}. Check its permissions.") from None


def _source(name: str, table: Any, top: dict[str, Any], settings: VerticalKeys, path: Path, root: Path) -> Source:
    if not NAME.fullmatch(name) or not isinstance(table, dict):
        raise VerticalError(
            f'{path}: sources.{name} should be a table named with letters, digits, "-" and "_", as [sources.example].'
        )
    if "name" in table:
        raise VerticalError(f"{path}: sources.{name} has no key \"name\". The table's own name is the source's.")
    for key in set(keys.FROM_THE_TOP) & set(table):
        raise VerticalError(f'{path}: sources.{name} has no key "{key}".{_hint(key, Source)}')
    merged = {key: value for key, value in top.items() if key in CrawlKeys.model_fields}
    for key, value in table.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if both_tables else value
    if str(merged.get("kind")).strip().lower() == "news" and "folder" not in table:
        merged = keys.NEWS_DEFAULTS | merged
    source = _validated(Source, {**merged, "name": name}, path, ("sources", name))
    for key in set(source.select.model_extra or ()) - set(settings.fields):
        hint = _nearest(key, [*keys.Select.model_fields, *settings.fields])
        declare = f' To make it a field, add at the top: fields = {{ {key} = "keyword" }}'
        raise VerticalError(f'{path}: sources.{name}.select has no key "{key}".{hint or declare}')
    inherited = {key: getattr(settings, key) for key in keys.FROM_THE_TOP}
    inherited["exclude"] = tuple(dict.fromkeys(settings.exclude + source.exclude))
    return with_start(_with_paths(source.model_copy(update=inherited), root, "ca_file", "folder"), path.stem)


def _with_paths(table: T, root: Path, *names: str) -> T:
    """A relative path is read from the folder that holds verticals/."""
    paths = {name: root / path.expanduser() for name in names if (path := getattr(table, name))}
    return table.model_copy(update=paths)


def _validated(model: type[T], table: dict[str, Any], path: Path, place: tuple[str, ...]) -> T:
    try:
        return model.model_validate(table)
    except ValidationError as errors:
        first = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise VerticalError(f"{path}: {_explained(first, model, place)}") from None


def _explained(error: ErrorDetails, model: type[Table], place: tuple[str, ...]) -> str:
    steps = [*place, *(step for step in error["loc"] if isinstance(step, str))]
    if error["type"] == "extra_forbidden":
        *table, key = steps
        owner = _SUBTABLES[table[len(place)]] if len(table) > len(place) else model
        return f'{".".join(table) or "the top level"} has no key "{key}".{_hint(key, owner)}'
    if error["type"] == "value_error":
        return f"{'.'.join(steps)}: {str(error['ctx']['error']).rstrip('.')}."
    return f"{'.'.join(steps)} {_EXPECTED.get(error['type'], error['msg'].removeprefix('Input '))}."


def _hint(key: str, owner: type[Table]) -> str:
    if owner is VerticalKeys and key in Source.model_fields and key != "name":
        return " It belongs in a source, under a line such as [sources.example]."
    if owner is Source and key in VerticalKeys.model_fields:
        return " It belongs at the top of the file, above the first [table]."
    known = [*(name for name in owner.model_fields if name != "name"), *(["sources"] if owner is VerticalKeys else [])]
    return _nearest(key, known) or f" Its keys are {', '.join(sorted(known))}."


def _nearest(word: str, known: list[str]) -> str:
    close = difflib.get_close_matches(word.lower(), known, n=1)
    return f' Did you mean "{close[0]}"?' if close else ""
