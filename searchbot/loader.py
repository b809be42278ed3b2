"""Scrapy's spider loader: a spider for each vertical and each source, beside those in SPIDER_MODULES."""

import builtins
import contextlib
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from scrapy import Request, Spider
from scrapy.settings import BaseSettings
from scrapy.spiderloader import SpiderLoader
from scrapy.utils.conf import closest_scrapy_cfg
from scrapy.utils.misc import load_object, walk_modules_iter
from scrapy.utils.spider import iter_spider_classes

from search import vertical as verticals
from search.errors import VerticalError
from search.scope import Scope
from search.vertical import Source, Vertical
from searchbot.console import note
from searchbot.spiders.leased import LeasedSpider
from searchbot.spiders.source import SourceSpider
from searchbot.spiders.vertical import VerticalSpider
from searchbot.target import Target


class VerticalLoader(SpiderLoader):
    """Vertical files are read only when asked for, so a broken one stops no other."""

    def __init__(self, settings: BaseSettings) -> None:
        super().__init__(settings)
        self._written = {name: cls for name, cls in self._spiders.items() if issubclass(cls, SourceSpider)}
        self._plain = {name: cls for name, cls in self._spiders.items() if name not in self._written}

    def is_plain(self, name: str) -> bool:
        """Whether the name is that of an ordinary Scrapy spider, which belongs to no vertical."""
        return name in self._plain

    def load(self, spider_name: str) -> type[Spider]:
        if self.is_plain(spider_name):
            return self._plain[spider_name]
        if spider_name not in self.list():
            raise KeyError(f"Spider not found: {spider_name}")
        return self.spider_for(Target.named(spider_name))

    def list(self) -> builtins.list[str]:
        names = list(self._plain)
        for vertical in _valid_verticals():
            names += [vertical.name, *(f"{vertical.name}.{source}" for source in vertical.sources)]
        return names

    def find_by_request(self, request: Request) -> builtins.list[str]:
        found = [name for name, cls in self._plain.items() if cls.handles_request(request)]
        for vertical in _valid_verticals():
            with contextlib.suppress(VerticalError):
                members = self._members(Target(vertical), Scope(vertical)).values()
                found += [member.name for member in members if member.handles_request(request)]
        return found

    def spider_for(self, target: Target) -> type[LeasedSpider]:
        scope = Scope(target.vertical)
        members = self._members(target, scope)
        if target.source:
            return members[target.source]
        fields = {"name": target.vertical.name, "vertical": target.vertical, "scope": scope, "sources": target.sources}
        return type("VerticalSpider", (VerticalSpider,), {**fields, "members": members})

    def _members(self, target: Target, scope: Scope) -> dict[str, type[SourceSpider]]:
        vertical = target.vertical
        # The folder that holds verticals/ also holds the user's spiders and pipelines.
        if (root := str(vertical.data.parent.parent)) not in sys.path:
            sys.path.append(root)
        written = {**self._written, **_in_own_modules(vertical)}
        return {name: _bound(vertical, vertical.sources[name], scope, written) for name in target.sources}


def use_project_folder() -> None:
    """Let `scrapy` find the verticals from a subfolder of the project, as it finds scrapy.cfg."""
    if not Path("verticals").is_dir() and (config := closest_scrapy_cfg()):
        os.environ.setdefault("SEARCHBOT_HOME", str(Path(config).parent))


def _valid_verticals() -> Iterator[Vertical]:
    use_project_folder()
    for name in verticals.names():
        try:
            yield verticals.load(name)
        except VerticalError as error:
            note(str(error))


def _in_own_modules(vertical: Vertical) -> dict[str, type[Spider]]:
    names = BaseSettings(vertical.scrapy).getlist("SPIDER_MODULES")
    try:
        return {
            cls.name: cls for name in names for module in walk_modules_iter(name) for cls in iter_spider_classes(module)
        }
    except Exception as error:
        raise VerticalError(f"{vertical.path}: scrapy.SPIDER_MODULES cannot be imported: {error}.") from error


def _bound(vertical: Vertical, source: Source, scope: Scope, written: Mapping[str, type[Spider]]) -> type[SourceSpider]:
    name = f"{vertical.name}.{source.name}"
    place = f"{vertical.path}: sources.{source.name}"
    try:
        base: Any = load_object(source.spider) if source.spider else written.get(name, SourceSpider)
    except Exception as error:
        raise VerticalError(f'{place}.spider cannot be imported: {error}. Write it as "module.Class".') from error
    if not (isinstance(base, type) and issubclass(base, SourceSpider)):
        raise VerticalError(f"{place}: its spider must be a subclass of searchbot.spiders.source.SourceSpider.")
    fields = {"name": name, "vertical": vertical, "scope": scope, "source": source, "sources": (source.name,)}
    return type(base.__name__, (base,), {**fields, "__module__": base.__module__})
