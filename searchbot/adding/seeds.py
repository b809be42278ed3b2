"""The URLs to add: typed as arguments, or listed in an OPML or text file."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from html.entities import html5
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple

from w3lib.encoding import html_to_unicode

from search import urls
from search.errors import InputError
from searchbot.adding.naming import label

MAX_FILE_BYTES = 8 * 2**20

_MAX_FOLDER_DEPTH = 8
_FILE_NAME = re.compile(r"(\.{0,2}[/\\](?!/)|~|[a-z]:[/\\]).*|([^.:/]+/)*[^:/]+\.(txt|opml|xml|csv|tsv|list)", re.I)
_MARKUP = re.compile(r"\s*<(\?xml|!|opml|html|body|outline)", re.IGNORECASE)
_URL_COLUMN = re.compile(r'([,;])"?(?:url|link|website|feed)s?\b|\b(?:url|link|website|feed)s?"?([,;])', re.I)
_PATH = re.compile(r"(?<![:/])/|[?=]|\.(s?html?|php|aspx?|xml|rss)$")
_BREAK = re.compile(r"[\s\"“”„<>|]+|\]\(|[,;](?=[a-z]+://|www\.)", re.IGNORECASE)
_AMPERSAND = re.compile(r"&(?!#\w+;)(\w+;)?")
_HOST = re.compile(r"(localhost|\d{1,3}(\.\d{1,3}){3}|([\w-]+\.)+[^\W\d][\w-]+|[\w-]+(?=:\d))(:\d+)?([/?#].*)?", re.I)


@dataclass(frozen=True, slots=True)
class Seed:
    url: str
    is_feed: bool = False  # An OPML file says so.
    site: str | None = None  # The page that such a feed belongs to.
    title: str = ""  # Its name in an OPML file,
    tags: tuple[str, ...] = ()  # and the folders that it is in.


class _Listed(NamedTuple):
    line: int
    url: str  # As it is written.
    is_feed: bool = False
    site: str = ""
    title: str = ""
    tags: tuple[str, ...] = ()


def read(arguments: Iterable[str]) -> tuple[list[Seed], list[str]]:
    """The seeds, each once, and a sentence for each line of a file that gave none."""
    seeds: dict[str, Seed] = {}
    problems = []
    for argument in arguments:
        for found in in_file(argument) if is_file(argument) else [Seed(_url(argument))]:
            if isinstance(found, Seed):
                first = seeds.get(spelling(found.url), found)
                seeds[spelling(found.url)] = replace(first, tags=tuple(dict.fromkeys((*first.tags, *found.tags))))
            else:
                problems.append(found)
    return list(seeds.values()), problems


def spelling(url: str) -> str:
    """The same for the ways in which people write one address: scheme, www, index file and last slash."""
    path, mark, query = urls.site_and_path(urls.key(url)).partition("?")
    return re.sub(r"/(index\.(html?|php))?$", "", path) + mark + query


def is_file(argument: str) -> bool:
    if argument == "-" or _FILE_NAME.fullmatch(argument):
        return True
    try:
        return Path(argument).is_file()
    except (OSError, ValueError):  # Many URLs are too long or too odd to be a file's name.
        return False


def _url(text: str) -> str:
    text = re.sub(r"^feed:(//)?", "", text.strip(), flags=re.IGNORECASE)
    if re.match(r"(\w+://)?[^/]*@", text):
        raise InputError('A URL cannot hold a user or password. Leave it out, and set the source\'s "auth" key.')
    return urls.typed(text)


def in_file(name: str) -> Iterator[Seed | str]:
    text = html_to_unicode(None, _bytes(name))[1]
    listed = _outlines(text) if _MARKUP.match(text) else _lines(text)
    if not any(entry.url for entry in listed):
        raise InputError(f"{name}: it lists no URLs. Give an OPML file, or a text file with one URL a line.")
    for number, url, is_feed, site, title, tags in listed:
        try:
            if not url:
                raise InputError("There is no URL. Start a comment with #.")
            yield Seed(_url(url), is_feed, _url(site) if site.startswith("http") else None, title, tags)
        except InputError as error:
            yield f"{name}, line {number}: {error}"


def _bytes(name: str) -> bytes:
    try:
        with open(sys.stdin.fileno() if name == "-" else Path(name).expanduser(), "rb", closefd=name != "-") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}. Start a web address with https://.") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{name}: the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB. Split it.")
    return content


def _lines(text: str) -> list[_Listed]:
    """Lines above the first URL are a title or a header. A later one that has words but no URL gets an empty one."""
    lines = [re.split(r"(?:^|\s)#", line, maxsplit=1)[0] for line in text.splitlines()]
    listed: list[_Listed] = []
    separator = None
    for number, line in enumerate(lines, start=1):
        if not listed and "/" not in line and (header := _URL_COLUMN.search(line)):
            separator = header[1] or header[2]
        is_row = separator and len(line) < csv.field_size_limit()
        row = next(csv.reader([line], delimiter=separator or ","), []) if is_row else [line]
        found = _urls_in(row) or ([""] if listed and re.search(r"\w", line) else [])
        listed += [_Listed(number, url) for url in found]
    return listed


def _urls_in(row: list[str]) -> list[str]:
    """A row may hold names, notes and list markup. Bare host names count only where it has no full URL."""
    words = [_trimmed(word) for cell in row for piece in _BREAK.split(cell) for word in _split(piece)]
    return [word for word in words if "://" in word] or [word for word in words if _HOST.fullmatch(word)]


def _split(piece: str) -> list[str]:
    """Commas and semicolons are part of many URLs, so they end one only where no more of a path or query follows."""
    parts = re.split(r"(?=[,;])", piece)
    in_path = [position for position, part in enumerate(parts) if _PATH.search(part)]
    if in_path:
        parts[in_path[0] : in_path[-1] + 1] = ["".join(parts[in_path[0] : in_path[-1] + 1])]
    return [part.lstrip(",;") for part in parts]


def _trimmed(cell: str) -> str:
    cell = cell.lstrip("(['\ufeff\u200b").rstrip(".'\u200b")
    return cell[:-1] if cell.count(")") + cell.count("]") > cell.count("(") + cell.count("[") else cell


def _outlines(text: str) -> list[_Listed]:
    parser = _Outlines()
    # In HTML, "&reg" needs no semicolon, so a bare "&region=2" would become "®ion=2".
    parser.feed(_AMPERSAND.sub(lambda match: match[0] if match[1] in html5 else f"&amp;{match[0][1:]}", text))
    return parser.listed


class _Outlines(HTMLParser):
    """Feed readers export OPML with bare ampersands and in any letter case, which an HTML parser accepts."""

    def __init__(self) -> None:
        super().__init__()
        self.listed: list[_Listed] = []
        self._open: list[str] = []  # The name of each outline that is not closed yet, or "" if it is no folder.

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag != "outline":
            return
        values = {name: (value or "").strip() for name, value in attrs}
        feed, site = values.get("xmlurl"), values.get("htmlurl") or values.get("url") or ""
        name = values.get("text") or values.get("title", "")
        if url := feed or site:
            folders = [*self._open[:_MAX_FOLDER_DEPTH], *re.split("[,/]", values.get("category", ""))]
            tags = tuple(filter(None, map(label, folders)))
            self.listed.append(_Listed(self.getpos()[0], url, bool(feed), site if feed else "", label(name), tags))
        self._open.append("" if url else name)

    def handle_endtag(self, tag: str) -> None:
        if tag == "outline" and self._open:
            self._open.pop()
