"""Session ids under names of a site's own, told by what they do: the value keeps changing and the page does not."""

import re
import zlib
from collections import defaultdict
from dataclasses import dataclass, field

from search import urls
from search.store.hosts import HostTable
from search.store.urls import UrlRow

_REPEATS = 4  # Pages whose links gave a known page under a new value,
_PAGES = 3  # of a parameter that stands in the URLs of this many different pages.
_REMEMBERED = 50_000
_SUSPECT = re.compile(r"[^=]+=(?=.*\d)[\w%-]{5,}|(sid|sess|session|token)=.+", re.IGNORECASE)


@dataclass(slots=True)
class _Evidence:
    texts: dict[str, int] = field(default_factory=dict)  # By the URL without the parameter.
    repeats: set[int | None] = field(default_factory=set)
    matters: bool = False

    def is_enough(self) -> bool:
        return not self.matters and len(self.repeats) >= _REPEATS and len(set(self.texts.values())) >= _PAGES


class Sessions:
    def __init__(self, hosts: HostTable) -> None:
        self._hosts = hosts
        self._evidence: dict[tuple[str, str], _Evidence] = defaultdict(_Evidence)
        self._observed = 0
        self._verdicts: dict[tuple[str, str], bool] = {}

    def observe(self, row: UrlRow, text: str) -> list[str]:
        """Learn from a page at its first fetch. Gives the names that have just proved to be session ids."""
        proved = []
        for pair in filter(_SUSPECT.fullmatch, _pairs(row.key)):
            self._observed += 1
            if self._observed % _REMEMBERED == 0:
                self._evidence.clear()
            name, _, value = pair.partition("=")
            evidence, bare = self._evidence[row.host, name], _without(row.key, {pair})
            digest = zlib.crc32(text.replace(value, "").encode(errors="replace"))
            if bare not in evidence.texts:
                evidence.texts[bare] = digest
            elif evidence.texts[bare] == digest:
                evidence.repeats.add(row.referrer_id)
            else:
                evidence.matters = True
            if not self._is_session(row.host, name) and evidence.is_enough():
                self._hosts.charge(row.host, f"session {name}", 1)
                self._verdicts[row.host, name] = True
                proved.append(name)
        return proved

    def dropped_from(self, url: str) -> str:
        """A normal URL without the parameters that have proved to be its host's session ids."""
        ids = {pair for pair in _pairs(url) if self._is_session(urls.server(url), pair.partition("=")[0])}
        return _without(url, ids) if ids else url

    def _is_session(self, host: str, name: str) -> bool:
        if (host, name) not in self._verdicts:
            if len(self._verdicts) >= _REMEMBERED:
                self._verdicts.clear()
            self._verdicts[host, name] = self._hosts.debt(host, f"session {name}") > 0
        return self._verdicts[host, name]


def _pairs(url: str) -> list[str]:
    return url.partition("?")[2].split("&") if "?" in url else []


def _without(url: str, pairs: set[str]) -> str:
    query = "&".join(pair for pair in _pairs(url) if pair not in pairs)
    return url.partition("?")[0] + (f"?{query}" if query else "")
