"""The one place that decides whether a URL may enter a vertical, and whose it is."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from search import urls
from search.causes import Cause
from search.model import Role, State
from search.patterns import Pattern, first_match, host_or_pattern
from search.vertical import Source, Vertical

_SPELLED_OUT = 5
_NO_FOLDER = Cause("no_folder", "It is not in the listing of any folder of the vertical.")

_TOO_LONG = Cause("url_too_long", "It is past the URL length limit of %(limit)s.")
_NOT_INCLUDED = Cause("not_included", "No source includes it. To crawl it, %(advice)s.")
_EXCLUDED = Cause("excluded", 'It matches the exclude pattern "%(pattern)s" of the source %(source)s.')
_PRIVATE = Cause("private", "It is at a private address, which is fetched only if the vertical file names the host.")
_BLOCKED = Cause("blocked", 'It matches "%(pattern)s" in the block list.')
_REMOVED = Cause("removed", 'The owner removed "%(pattern)s". `remove --lift` undoes that.')
_ADD_SOURCE = Cause("advice", "add a source that starts there")
_ADD_PATTERN = Cause("advice", 'add "%(pattern)s" to include in [sources.%(source)s]')
_WRITE_INCLUDE = Cause("advice", "write include = [%(patterns)s] in [sources.%(source)s]")


@dataclass(frozen=True, slots=True)
class Decision:
    """The source that takes a URL, or the state and the sentence with which it is refused."""

    source: str | None = None
    state: State = State.QUEUED
    reason: str = ""


class _SourceScope:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.roots = [urls.key(url) for url in (*source.start, *source.feeds, *source.sitemaps)]
        self.exclude = [Pattern(text) for text in source.exclude]
        patterns = [Pattern(text) for text in source.include]
        self.everywhere = [pattern for pattern in patterns if pattern.is_everything]
        self._include = [pattern for pattern in patterns if not pattern.is_everything]
        self._prefixes: dict[str, tuple[str, ...]] = {}  # By site.
        for url in () if patterns or source.folder else source.start:
            self._prefixes[urls.site(url)] = (*self._prefixes.get(urls.site(url), ()), default_prefix(url, source))
        spelled = [urls.site(pattern.host) for pattern in self._include if pattern.host]
        self.servers = {urls.site(url) for url in self.roots} | set(spelled)
        self._hosts = {urls.hostname(f"http://{server}/") for server in self.servers}
        # "*.corp.example" and "10.0.*" name hosts; "*.com" is the open web by another name.
        self._families = [host for host in self._hosts if re.fullmatch(r"\*(\.[^.*]+){2,}|[\d.]+\*", host)]
        self.sites = self._prefixes.keys() | {
            urls.site(pattern.host) if pattern.host and "*" not in pattern.host else None for pattern in self._include
        }

    def includes(self, url: str) -> bool:
        prefixes = self._prefixes.get(urls.site(url), ())
        return urls.site_and_path(url).startswith(prefixes) or first_match(self._include, url) is not None

    def names(self, host: str) -> bool:
        return host in self._hosts or any(
            fnmatch.fnmatchcase(host, family) and (family[0] == "*" or urls.address(host)) for family in self._families
        )


class Scope:
    """Takes normal URLs. `removed` holds the patterns that the owner has removed, which act like `block`."""

    def __init__(self, vertical: Vertical, removed: Iterable[str] = ()) -> None:
        self._sources = {name: _SourceScope(source) for name, source in vertical.sources.items()}
        self._block = [host_or_pattern(text) for text in vertical.block]
        self._removed = [host_or_pattern(text) for text in removed]
        self._roots = {url: scope for scope in reversed(self._sources.values()) for url in scope.roots}
        self._position = {name: position for position, name in enumerate(self._sources)}
        self._open = [scope for scope in self._sources.values() if scope.source.open_web]
        self._folders = [scope for scope in self._sources.values() if scope.source.folder]
        self._by_site: dict[str | None, list[_SourceScope]] = defaultdict(list)
        for scope in self._sources.values():
            for site in scope.sites:
                self._by_site[site].append(scope)

    def decide(self, url: str, finder: str | None = None, role: Role = Role.PAGE, *, listed: bool = False) -> Decision:
        """Judge a link, redirect, entry or submission.

        `finder` is the source that came upon it, and `listed` says that one of its feeds or sitemaps lists it.
        """
        if refusal := self.blocks(url):
            return refusal
        if len(url) > urls.MAX_URL_LENGTH:
            return Decision(None, State.REJECTED, _TOO_LONG(limit=urls.MAX_URL_LENGTH))
        if root := self._roots.get(urls.key(url)):
            return Decision(root.source.name)
        own = self._sources.get(finder or "")
        owner = self._folder(url, own) if self._folders else None
        if owner is None and url.startswith(urls.FOLDER):
            return _outside(_NO_FOLDER())
        if owner is None:
            own = None if own and own.source.folder else own  # A file may link to a site, but never owns its URLs.
            owner = own if own and role is not Role.PAGE else self._owner(url, own, listed)
        if owner is None:
            source = own.source if own else self._nearest(url)
            advice = how_to_include(source, f"{urls.folder(url)}*") if source else _ADD_SOURCE()
            return _outside(_NOT_INCLUDED(advice=advice))
        if role is not Role.PROBE and (pattern := first_match(owner.exclude, url)):
            return _outside(_EXCLUDED(pattern=pattern.text, source=owner.source.name))
        address = urls.address(urls.hostname(url))
        if address and not address.is_global and not self.names_host(url):
            return _outside(_PRIVATE())
        return Decision(owner.source.name)

    def blocks(self, url: str) -> Decision | None:
        if pattern := first_match(self._block, url):
            return Decision(None, State.BLOCKED, _BLOCKED(pattern=pattern.text))
        if pattern := first_match(self._removed, url):
            return Decision(None, State.BLOCKED, _REMOVED(pattern=pattern.text))
        return None

    def names_host(self, url: str, source: str | None = None) -> bool:
        """Whether the file (or one source) spells out the URL's host, on any port: its owner then vouches for it."""
        host = urls.site(urls.hostname(url))
        return any(scope.names(host) for scope in ([self._sources[source]] if source else self._sources.values()))

    def names_server(self, url: str, source: str) -> bool:
        """Whether a source spells out the URL's very host and port, as it must for its secrets to be sent there."""
        return urls.site(url) in self._sources[source].servers

    def _folder(self, url: str, finder: _SourceScope | None) -> _SourceScope | None:
        """Nothing that another source finds leads into a folder."""
        holders = (each for each in self._folders if url.startswith(each.source.start) and finder in (None, each))
        return max(holders, key=lambda each: len(each.source.start[0]), default=None)

    def _nearest(self, url: str) -> Source | None:
        scopes = self._by_site.get(urls.site(url)) or self._sources.values()
        return next((scope.source for scope in scopes if not scope.source.folder), None)

    def _owner(self, url: str, finder: _SourceScope | None, listed: bool) -> _SourceScope | None:
        site = urls.site(url)
        candidates = self._by_site.get(site, []) + self._by_site.get(None, [])
        for scope in sorted(candidates, key=lambda scope: self._position[scope.source.name]):
            if scope.includes(url):
                return scope
        if finder and listed and not (finder.source.start or finder.source.include):
            return finder
        takers = [scope for scope in self._open if first_match(scope.everywhere, url)]
        return finder if finder in takers else next(iter(takers), None)


def how_to_include(source: Source, pattern: str) -> str:
    """The edit that widens a source. A first `include` replaces the default scope, so it has to repeat that."""
    if source.include:
        return _ADD_PATTERN(pattern=pattern, source=source.name)
    own = dict.fromkeys(f"{_default_folder(url, source)}*" for url in source.start[:_SPELLED_OUT])
    more = ["..."] if len(source.start) > _SPELLED_OUT else []
    patterns = [*(f'"{each}"' for each in own), *more, f'"{pattern}"']
    return _WRITE_INCLUDE(patterns=", ".join(patterns), source=source.name)


def default_prefix(start: str, source: Source) -> str:
    return urls.site_and_path(_default_folder(start, source))


def _default_folder(start: str, source: Source) -> str:
    return urls.origin(start) + "/" if source.kind == "news" else urls.folder(start)


def _outside(reason: str) -> Decision:
    return Decision(None, State.OUT_OF_SCOPE, reason)
