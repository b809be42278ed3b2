"""What a request is about, and what it can rely on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from search.admin.opening import has_only_the_index, open_store
from search.api import OpenVertical, OpenVerticals
from search.errors import NotCrawledError
from search.querylog.writer import QueryLog
from search.store.database import FILE_NAME
from search.vertical import Vertical, parse
from search.web.language import N_
from search.web.options import ServerOptions
from search.web.ratelimits import RateLimits
from search.web.reloading import WatchedFile


class ServerState:
    """What one worker process keeps between requests."""

    def __init__(self, options: ServerOptions) -> None:
        self.options = options
        self.files = {path.stem: WatchedFile(path, is_public=options.is_public) for path in options.files}
        self.rates = RateLimits(options)
        self.query_log = QueryLog(self._settings)

    def close(self) -> None:
        self.query_log.close()
        for file in self.files.values():
            file.close()

    def _settings(self) -> list[Vertical]:
        return [loaded.vertical.settings for file in self.files.values() if (loaded := file.current())]


@dataclass(frozen=True)
class Service:
    """One vertical; or, at the top level of a server with several, all those that this reader may see."""

    server: ServerState
    verticals: Sequence[OpenVertical] = ()  # Empty for a request that is refused.
    folder: str = ""  # Where its pages are on this server.
    is_relayed: bool = False  # Another Searchbot asks.

    @property
    def is_combined(self) -> bool:
        return len(self.server.files) > 1 and not self.folder

    @property
    def vertical(self) -> OpenVertical:
        if self.is_combined:
            raise HTTPException(404, N_("This server has several searches. Put the name of one before this path."))
        return self.verticals[0]

    @property
    def searched(self) -> OpenVertical | OpenVerticals:
        return self.verticals[0] if len(self.verticals) == 1 else OpenVerticals(self.verticals)

    @cached_property
    def settings(self) -> Vertical:
        """For showing a page. Those of several verticals are merged."""
        each = [vertical.settings for vertical in self.verticals]
        if each and not self.is_combined:
            return each[0].model_copy(update={"submissions": "off"}) if has_only_the_index(each[0]) else each[0]
        merged = {
            "name": ",".join(one.name for one in each),
            "title": " + ".join(one.title for one in each) or "Searchbot",
            "sources": {name: source for one in each for name, source in one.sources.items()},
            "fields": {name: kind for one in each for name, kind in one.fields.items()},
            "remotes": {name: remote for one in each for name, remote in one.remotes.items()},
            "query_log": max((one.query_log for one in each), default=0),
            "submissions": "off",
        }
        return (each[0] if each else parse("", self.server.options.files[0])).model_copy(update=merged)

    def title_of(self, name: str) -> str:
        """A vertical that this reader may not see shows only its name."""
        return next((each.settings.title for each in self.verticals if each.settings.name == name), name)

    def named(self, name: str | None) -> OpenVertical:
        """The vertical that a hit comes from."""
        return next((each for each in self.verticals if each.settings.name == name), self.verticals[0])

    def holding(self, url: str) -> OpenVertical:
        """The first vertical that has a document for the URL, or else the last."""
        *others, last = self.verticals
        return next((each for each in others if has_document(each, url)), last)

    def base_url(self, request: Request) -> str:
        """For feeds and OpenSearch. Pages link relatively, so they work under any sub-path."""
        return (self.server.options.public_url or str(request.base_url)) + self.folder

    def ensure_store(self) -> None:
        """URLs may be sent in before the first crawl, though not to a machine that may only be searching a cluster."""
        settings = self.vertical.settings
        open_store(settings, create=not has_only_the_index(settings)).close()


def has_store(vertical: OpenVertical) -> bool:
    """There is none before the first crawl, nor on a machine that only searches an OpenSearch index."""
    return (vertical.settings.data / FILE_NAME).exists()


def has_document(vertical: OpenVertical, url: str) -> bool:
    try:
        return vertical.document(url) is not None
    except NotCrawledError:
        return False


def service_of(request: Request) -> Service:
    service: Service = request.state.service
    return service


async def _served(request: Request) -> Service:
    return service_of(request)


Served = Annotated[Service, Depends(_served)]
