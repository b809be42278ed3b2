"""The Scrapy components of a source's spider, and the settings that stand in for keys of the vertical file."""

import tomllib
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from search.errors import InputError
from search.vertical import Vertical
from search.vertical.keys import CrawlKeys
from searchbot import settings as project

# The keys that `-a` may set. They bound one run and, unlike the scope, take nothing out of the results.
RUN_KEYS = ("delay", "per_host", "max_pages", "time_limit")
SOURCE_SETTINGS = ("DOWNLOAD_DELAY", "CONCURRENT_REQUESTS_PER_DOMAIN", "ROBOTSTXT_OBEY")

# Starting a crawler sets the project's settings once more, over any of the same priority.
_ABOVE_PROJECT = SETTINGS_PRIORITIES["project"] + 1
_REPLACED = {
    "DOWNLOADER": "searchbot.middlewares.downloader.PoliteDownloader",
    "SCHEDULER": "searchbot.leases.scheduler.LeaseScheduler",
}
# These go into the *_BASE settings, so that a user's own table adds to them and does not replace them.
_BASES: dict[str, Mapping[str, Any]] = {
    "ITEM_PIPELINES": project.ITEM_PIPELINES,
    "DOWNLOAD_HANDLERS": {
        **dict.fromkeys(("http", "https"), "searchbot.middlewares.handler.GuardedHandler"),
        **dict.fromkeys(("data", "file", "ftp", "s3")),
    },
    "DOWNLOADER_MIDDLEWARES": {
        "searchbot.middlewares.robots.RobotsMiddleware": 100,
        "searchbot.middlewares.redirects.RedirectMiddleware": 600,
        "searchbot.middlewares.cookies.CookiesMiddleware": 700,
        "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
        "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
        "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
        "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": None,
        "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware": None,
        "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": None,
        "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": None,
    },
    # These judge the Requests that a spider yields, which here go into the URL table as links.
    "SPIDER_MIDDLEWARES": {
        "scrapy.spidermiddlewares.referer.RefererMiddleware": None,
        "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": None,
        "scrapy.spidermiddlewares.depth.DepthMiddleware": None,
        "scrapy.spidermiddlewares.metacopy.MetaCopyDetectionMiddleware": None,
    },
    # Turned off by their settings already; this saves importing them.
    "EXTENSIONS": {
        "scrapy.extensions.telnet.TelnetConsole": None,
        "scrapy.extensions.remote_control.RemoteControl": None,
    },
}


def install(settings: BaseSettings, vertical: Vertical) -> None:
    """Add the components, then the vertical's own settings."""
    settings.setdict(_REPLACED, priority=_ABOVE_PROJECT)
    for name, components in _BASES.items():
        settings.set(f"{name}_BASE", {**settings[f"{name}_BASE"], **components}, priority=_ABOVE_PROJECT)
    if vertical.contact:
        settings.set("USER_AGENT", f"{settings['USER_AGENT']} (+{vertical.contact})", priority=_ABOVE_PROJECT)
    settings.setdict({name.upper(): value for name, value in vertical.scrapy.items()}, priority="spider")


def overridden(
    vertical: Vertical, settings: BaseSettings, arguments: Mapping[str, Any], only: str | None = None
) -> Vertical:
    """The vertical with what Scrapy's settings and `-a` say about the keys of its sources, or of `only` one."""
    keys: dict[str, Any] = {}
    if _is_set(settings, "DOWNLOAD_DELAY"):
        keys["delay"] = _typed(settings["DOWNLOAD_DELAY"])
    if _is_set(settings, "CONCURRENT_REQUESTS_PER_DOMAIN"):
        keys["per_host"] = _typed(settings["CONCURRENT_REQUESTS_PER_DOMAIN"])
    if not settings.getbool("ROBOTSTXT_OBEY", default=True):
        keys["robots"] = "ignore"
    keys |= {key: _typed(arguments[key]) for key in RUN_KEYS if key in arguments}
    if not keys:
        return vertical
    try:
        valid = CrawlKeys.model_validate(keys)
    except ValidationError as errors:
        key, message = errors.errors()[0]["loc"][0], errors.errors()[0]["msg"]
        raise InputError(f'"{keys[str(key)]}" cannot stand in for the key {key}: {message}.') from None
    update = {key: getattr(valid, key) for key in keys}
    sources = {
        name: vertical.sources[name].model_copy(update=update) for name in ([only] if only else vertical.sources)
    }
    return vertical.model_copy(update={"sources": vertical.sources | sources})


def _is_set(settings: BaseSettings, name: str) -> bool:
    return (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["default"]


def _typed(value: Any) -> Any:
    """A value from the command line as it would be read in the vertical file."""
    try:
        return tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return value
