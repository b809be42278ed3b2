"""The parameters of a URL, and which of them look as if they might be session ids."""

import re
from typing import NamedTuple

from search import urls
from search.discovery.guesses import is_trusted, keeps_parameter
from search.store.parameters import ParameterTable
from search.vertical import Source

# Names that session ids often have. Conferences, parliaments and story numbers have them too.
SESSION_NAME = r"(?:\w*sess(?:ion)?(?:[_-]?(?:id|key|token))?|sid|s|token|cfid)"
TOKEN = re.compile(r"(?=[\w,%-]*[^\W_]{8})(?:[\w,%-]{16,}|(?=\d*[a-f])[0-9a-f]{8,})", re.IGNORECASE)

_SESSION_NAME = re.compile(SESSION_NAME, re.IGNORECASE)
_IN_PATH = re.compile(r";([^/;=]+)=([^/;]*)")
_NUMBERED = re.compile(r"(?=.*\d)[\w%-]{5,}")
_DATE = re.compile(r"(19|20)\d\d[-_]?[01]\d([-_]?[0-3]\d(T.*)?)?|\d\d?([-_]|%2F)\d\d?([-_]|%2F)(19|20)\d\d")


class Pair(NamedTuple):
    """A parameter in the query, or in the path as in /page;sid=1."""

    name: str
    value: str

    @property
    def may_be_session(self) -> bool:
        is_named_so = len(self.name) > 1 and _SESSION_NAME.fullmatch(self.name)
        is_id = is_named_so or _NUMBERED.fullmatch(self.value) or TOKEN.fullmatch(self.value)
        return bool(self.value and is_id and not _DATE.fullmatch(self.value))

    @property
    def is_likely_session(self) -> bool:
        """It has both the name of a session id and a value like one, as in sid=9f86d081."""
        return bool(_SESSION_NAME.fullmatch(self.name) and TOKEN.fullmatch(self.value))


def pairs(url: str) -> list[Pair]:
    path, mark, query = url.partition("?")
    found = [Pair(*match) for match in _IN_PATH.findall(path)] if ";" in path else []
    return found + [Pair(*part.partition("=")[::2]) for part in query.split("&")] if mark else found


def without(url: str, pair: Pair) -> str:
    path, _, query = url.partition("?")
    path = _IN_PATH.sub(lambda match: "" if match.groups() == pair else match[0], path)
    query = "&".join(part for part in query.split("&") if part != "=".join(pair))
    return f"{path}?{query}" if query else path


def path_of(url: str) -> str:
    """With numbers masked, so that /talks/1 and /talks/2 count as one path."""
    return re.sub(r"\d+", "0", re.split("[?;]", urls.path_and_query(url))[0])[:200]


def session_ids_in(url: str, known: ParameterTable, source: Source) -> list[Pair]:
    """The parameters that are dropped from this URL."""
    found = [pair for pair in pairs(url) if pair.may_be_session and not keeps_parameter(source, pair.name)]
    on_host = known.on(urls.server(url)) if found and not is_trusted(source, url) else {}
    return [
        pair
        for pair in found
        if (parameter := on_host.get(pair.name)) and parameter.is_session and path_of(url) not in parameter.kept_on
    ]


def adds_session_id(url: str, target: str) -> bool:
    """Whether a redirect from the one normal URL to the other only hands out a session id."""
    ids = (pair for pair in pairs(target) if _SESSION_NAME.fullmatch(pair.name) and pair.may_be_session)
    return any(urls.key(without(target, pair)) == urls.key(url) for pair in ids)
