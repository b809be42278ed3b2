"""Running a vertical's spider to its end, the same under `searchbot crawl` and `scrapy crawl`."""

import asyncio
import contextlib
import logging
import os
import signal
import sys
from collections.abc import Mapping
from typing import Any, cast

from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings
from scrapy.utils.project import get_project_settings

from search.errors import SearchbotError, VerticalError
from search.pace import tune_for_throughput
from searchbot import settings as defaults
from searchbot.console import note
from searchbot.loader import VerticalLoader
from searchbot.spiders.leased import LeasedSpider, is_on
from searchbot.target import Edits, Target, keep_going

_OPEN_FILES = 4096
_SETTING_ERRORS = (ImportError, NameError, ValueError, TypeError, RuntimeError)


def crawl(
    target: Target, *, verbose: bool = False, overrides: Mapping[str, Any] | None = None, **arguments: Any
) -> None:
    """Crawl with no need for a scrapy.cfg, once in a process. `overrides` are as -s, and `arguments` as -a."""
    settings = get_project_settings()
    if settings["SPIDER_LOADER_CLASS"] != defaults.SPIDER_LOADER_CLASS:  # No project, or one that is not ours.
        settings = Settings()
        settings.setmodule(defaults, priority="project")
    settings.setdict({"LOG_LEVEL": "ERROR", "LOG_VERSIONS": []}, priority="project")
    settings.setdict({**({"LOG_LEVEL": "DEBUG"} if verbose else {}), **(overrides or {})}, priority="cmdline")
    Launch(AsyncCrawlerProcess(settings), target, arguments).run()


class Launch:
    """Stops cleanly on a signal, and under follow starts anew whenever the vertical file is edited."""

    def __init__(self, process: AsyncCrawlerProcess, target: Target, arguments: Mapping[str, Any]) -> None:
        self._process, self._target, self._arguments = process, target, dict(arguments)
        self._loop = asyncio.get_event_loop()
        self._crawler: Crawler | None = None
        self._edited: Target | None = None
        self._fallback: Target | None = None
        self._is_interrupted = False
        self._error: BaseException | None = None

    def run(self) -> None:
        """Raises what ended the crawl, since Scrapy itself would exit with 0."""
        _allow_many_connections()
        tune_for_throughput()
        self._start(self._target)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)
        if is_on(self._arguments.get("follow")):
            self._loop.call_soon(self._watch, Edits(self._target))
        self._process.start(install_signal_handlers=False)
        if self._error:
            raise self._error

    @property
    def _spider(self) -> LeasedSpider | None:
        return cast(LeasedSpider | None, self._crawler and self._crawler.spider)

    def _start(self, target: Target) -> None:
        spider = cast(VerticalLoader, self._process.spider_loader).spider_for(target)
        try:
            crawler = self._process.create_crawler(spider)
        except ValueError as error:
            raise self._in_one_line(error) or error from None
        # Scrapy filters by level only in its handler, after it has made several records for each page.
        logging.getLogger("scrapy").setLevel(crawler.settings["LOG_LEVEL"])
        if self._crawler:  # -O overwrites what was there before the command, and not what the command has written.
            feeds = {uri: {**options, "overwrite": False} for uri, options in crawler.settings.getdict("FEEDS").items()}
            crawler.settings.set("FEEDS", feeds, priority="cmdline")
        self._target, self._crawler = target, crawler
        self._process.crawl(self._crawler, **self._arguments).add_done_callback(self._ended)
        for once in ("all", "extractor"):
            self._arguments.pop(once, None)

    def _ended(self, task: asyncio.Task[None]) -> None:
        feeder = self._spider.feeder if self._spider else None
        error = self._in_one_line(task.exception()) or (feeder.error if feeder else None)
        if self._is_interrupted:
            self._error = error
        elif error and self._fallback and not (feeder and feeder.began):
            keep_going(error)
            fallback, self._fallback = self._fallback, None
            self._start(fallback)
        elif self._edited and not error:
            self._fallback, edited, self._edited = self._target, self._edited, None
            self._start(edited)
        elif self._spider and self._spider.starts_again and not error:
            self._start(self._target)
        else:
            self._error = error

    def _in_one_line(self, error: BaseException | None) -> BaseException | None:
        """What Scrapy raises while it builds its components is most often a mistake in a setting."""
        if isinstance(error, _SETTING_ERRORS) and not isinstance(error, SearchbotError):
            cause = str(error).rstrip(".")
            return VerticalError(
                f"{self._target.vertical.path}: Scrapy cannot start: {cause}. Check its [scrapy] table."
            )
        return error

    def _watch(self, edits: Edits) -> None:
        self._loop.call_later(0.5, self._watch, edits)
        if self._spider and self._spider.feeder.began and (edited := edits.poll()):
            try:
                cast(VerticalLoader, self._process.spider_loader).spider_for(edited)
            except VerticalError as error:
                keep_going(error)
                return
            note(f"{edited.vertical.path} has changed. The crawl starts again with its new settings.")
            self._edited = edited
            self._spider.feeder.stop()

    def _interrupt(self, number: int, _frame: object) -> None:
        if self._is_interrupted:
            os._exit(128 + number)  # The store is as sound as after any crash, and the child processes follow.
        self._is_interrupted = True
        self._loop.call_soon_threadsafe(self._stop, number)

    def _stop(self, number: int) -> None:
        if number == signal.SIGINT:
            note("Stopping. Press Ctrl-C again to quit at once.")
        if self._spider:
            self._spider.feeder.stop()


def _allow_many_connections() -> None:
    """macOS starts a process with room for only 256 open files."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < _OPEN_FILES:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (min(_OPEN_FILES, hard) if hard > 0 else _OPEN_FILES, hard))
