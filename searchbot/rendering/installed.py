"""Whether the extra and a browser are installed."""

import shutil
from importlib.util import find_spec

from scrapy.settings import BaseSettings

from search.errors import SearchbotError
from search.vertical import Vertical

_BROWSERS = (
    *("chromium-headless-shell", "chrome-headless-shell"),  # With no windows to build, these take less CPU time.
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)


def browser_path(settings: BaseSettings) -> str | None:
    named = settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS").get("executable_path")
    return next(filter(None, map(shutil.which, [named] if named else _BROWSERS)), None)


def check(vertical: Vertical, settings: BaseSettings) -> None:
    if not find_spec("scrapy_playwright"):
        raise SearchbotError(
            f'{vertical.path}: render needs the extra of that name. In the clone, run: pip install ".[render]"'
        )
    if not browser_path(settings):
        raise SearchbotError(
            f"{vertical.path}: render needs Chromium or Chrome. Install one (on Debian: apt install chromium), or "
            'write its path under [scrapy]: PLAYWRIGHT_LAUNCH_OPTIONS = { executable_path = "..." }'
        )
