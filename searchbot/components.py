"""The Scrapy components of a source's spider, and the settings that stand in for keys of the vertical file."""

import tomllib
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings
from scrapy.utils.misc import load_object

from search import urls
from search.errors import InputError
from search.vertical import Vertical
from search.vertical.keys import CrawlKeys
from searchbot import settings as project
from searchbot.console import warn_once
from searchbot.middlewares import politeness

# The keys that `-a` may set. They bound one run and, unlike the scope, take nothing out of the results.
RUN_KEYS = ("delay", "per_host", "max_pages", "time_limit")
_KEYS = {"DOWNLOAD_DELAY": "delay", "CONCURRENT_REQUESTS_PER_DOMAIN": "per_host"}
SOURCE_SETTINGS = (*_KEYS, "ROBOTSTXT_OBEY")

# Starting a crawler sets the project's settings once more, over any of the same priority.
_ABOVE_PROJECT = SETTINGS_PRIORITIES["project"] + 1
# Defaults for a source's spider alone. Those of searchbot.settings join them, for a project that has its own settings.
_DEFAULTS: dict[str, Any] = {
    **{name: value for name, value in vars(project).items() if name.isupper() and name != "ITEM_PIPELINES"},
    "AUTOTHROTTLE_START_DELAY": 0,
    "DNS_TIMEOUT": 10,
    # Naming TunnelError would import all of Twisted's HTTP client, which takes a fifth of the start-up time.
    "RETRY_EXCEPTIONS": [name for name in default_settings.RETRY_EXCEPTIONS if "TunnelError" not in str(name)],
    "RETRY_GIVE_UP_LOG_LEVEL": "DEBUG",
    "RETRY_HTTP_CODES": sorted(politeness.RETRIED_STATUSES),
    "URLLENGTH_LIMIT": urls.MAX_URL_LENGTH,
}
# The URL table has put the requests in order and keeps them over a restart, so the scheduler only hands them on.
_FIXED = {
    "JOBDIR": None,
    "SCHEDULER": "scrapy.core.scheduler.Scheduler",
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
    "DUPEFILTER_CLASS": "scrapy.dupefilters.BaseDupeFilter",
}
# The beginnings of the names of the settings that a crawl of a vertical does not use, and why not.
_UNUSED = {
    ("JOBDIR", "SCHEDULER", "DUPEFILTER_", "DEPTH_PRIORITY", "DEPTH_STATS_", "CRAWLSPIDER_", "REFERER_", "REFERRER_"): (
        "links go into the URL table, which orders and remembers them"
    ),
    ("REDIRECT_", "METAREFRESH_", "HTTPERROR_"): "a page's redirect or error is recorded in the URL table",
    ("HTTPCACHE_ENABLED",): "the store is the cache, and a page that is due is asked for again",
    ("DOWNLOAD_DELAY_JITTER", "RANDOMIZE_DOWNLOAD_DELAY"): "the delay is a floor",
    ("REQUEST_FINGERPRINTER_",): "the URL table tells whether a URL is known",
    ("CONCURRENT_REQUESTS_PER_IP",): "the hosts on one IP address share a fixed limit",
    ("ROBOTSTXT_PARSER",): "robots.txt is read by RFC 9309",
}
_TWISTED_ONLY = ("DNS_RESOLVER", "TWISTED_DNS_", "DOWNLOADER_CLIENTCONTEXTFACTORY", "DOWNLOADER_CLIENT_TLS_METHOD")
_HANDLER = "searchbot.middlewares.handler.HttpHandler"
# These go into the *_BASE settings, so that a user's own table adds to them and does not replace them.
_BASES: dict[str, Mapping[str, Any]] = {
    "ITEM_PIPELINES": project.ITEM_PIPELINES,
    "DOWNLOAD_HANDLERS": {
        **dict.fromkeys(("http", "https"), _HANDLER),
        **dict.fromkeys(("data", "file", "ftp", "s3")),
    },
    "DOWNLOADER_MIDDLEWARES": {
        "searchbot.middlewares.folders.FolderMiddleware": 10,
        "searchbot.rendering.middleware.RenderMiddleware": 20,
        "searchbot.middlewares.robots.RobotsMiddleware": 100,
        "searchbot.middlewares.backoff.BackoffMiddleware": 560,
        "searchbot.middlewares.bodies.BodyMiddleware": 595,
        "searchbot.middlewares.cookies.CookiesMiddleware": 700,
        "searchbot.middlewares.addresses.ProxyVariablesMiddleware": 740,
        "searchbot.middlewares.addresses.AddressGuardMiddleware": 9000,
        "searchbot.middlewares.slots.SlotMiddleware": 9100,
        "searchbot.middlewares.credentials.CredentialsMiddleware": 9200,
        "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,  # The vertical's scope decides.
        "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
        "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": None,
    },
    "EXTENSIONS": {
        "searchbot.middlewares.slots.ThrottleLimits": -1,
        "searchbot.middlewares.context.DownloadContext": -2,
        # Turned off by their settings already; this saves importing them.
        "scrapy.extensions.telnet.TelnetConsole": None,
        "scrapy.extensions.remote_control.RemoteControl": None,
    },
}


def install(settings: BaseSettings, vertical: Vertical) -> None:
    """Add the defaults and components, then the vertical's own settings."""
    settings.setdict(_DEFAULTS, priority="addon")
    for name, components in _BASES.items():
        settings.set(f"{name}_BASE", {**settings[f"{name}_BASE"], **components}, priority=_ABOVE_PROJECT)
    if vertical.contact:
        settings.set("USER_AGENT", f"{settings['USER_AGENT']} (+{vertical.contact})", priority=_ABOVE_PROJECT)
    settings.setdict({name.upper(): value for name, value in vertical.scrapy.items()}, priority="spider")


def prepare_crawl(settings: BaseSettings, vertical: Vertical) -> None:
    """Warn once of each setting that will have no effect, and fix those of the scheduler."""
    handlers = settings.getwithbase("DOWNLOAD_HANDLERS")
    others = [each for each in (handlers["http"], handlers["https"]) if each and each != _HANDLER]
    other = next((each for each in others if not issubclass(load_object(each), load_object(_HANDLER))), None)
    unused = _UNUSED if other else _UNUSED | {_TWISTED_ONLY: "it is for the download handlers that use Twisted"}
    for name in settings:
        if _priority(settings, str(name)) >= SETTINGS_PRIORITIES["project"]:
            for why in (why for beginnings, why in unused.items() if str(name).startswith(beginnings)):
                warn_once(f"{name} has no effect on the crawl of a vertical: {why}.")
    if other:
        warn_once(f"{other} looks up names by itself, so a host that changes its address is refused only afterwards.")
    for source in vertical.sources.values():
        if source.ca_file and other and handlers["https"] in others:
            warn_once(f"sources.{source.name}.ca_file has no effect under {other}. Name the file in SSL_CERT_FILE.")
    if not settings.frozen:  # They are under `scrapy shell`, which schedules nothing.
        settings.setdict(_FIXED, priority="cmdline")


def overridden(
    vertical: Vertical, settings: BaseSettings, arguments: Mapping[str, Any], only: str | None = None
) -> Vertical:
    """The vertical with what Scrapy's settings and `-a` say about the keys of its sources, or of `only` one."""
    keys = {key: _typed(settings[name]) for name, key in _KEYS.items() if _priority(settings, name) > 0}
    # A project's settings.py is for all its spiders, so it yields to what the vertical file says.
    weak = {key for name, key in _KEYS.items() if _priority(settings, name) < SETTINGS_PRIORITIES["spider"]}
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
    sources = {}
    for name in [only] if only else vertical.sources:
        kept = (weak - set(arguments)) & vertical.sources[name].model_fields_set
        sources[name] = vertical.sources[name].model_copy(
            update={key: getattr(valid, key) for key in keys.keys() - kept}
        )
    return vertical.model_copy(update={"sources": vertical.sources | sources})


def _priority(settings: BaseSettings, name: str) -> int:
    return settings.getpriority(name) or 0


def _typed(value: Any) -> Any:
    """A value from the command line as it would be read in the vertical file."""
    try:
        return tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return value
