"""One life of the system's Chromium, under scrapy-playwright. Every private name of that library is used here."""

import asyncio
import contextlib
import logging
import os
import signal

from playwright.async_api import Error
from scrapy.crawler import Crawler
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler

from searchbot.rendering.installed import browser_path

CLOSE_TIMEOUT = 10.0

_FLAGS = (
    # The browser has no network: no name resolves, not even a number. What Playwright cannot route therefore fails.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-gpu",
    "--blink-settings=imagesEnabled=false",
    "--js-flags=--max-old-space-size=1024",
)


class Chromium(ScrapyPlaywrightDownloadHandler):  # type: ignore[misc, unused-ignore]
    """It is called directly and is no download handler of the crawl, since Scrapy has fetched the page already."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        logging.getLogger("scrapy-playwright").setLevel(max(logging.INFO, logging.getLogger("scrapy").level))
        own, config = self.config.launch_options, self.config
        config.launch_options = {
            "chromium_sandbox": not (hasattr(os, "geteuid") and os.geteuid() == 0),  # As root it would not start.
            "handle_sigint": False,
            "handle_sigterm": False,
            **own,
            "executable_path": browser_path(crawler.settings),
            "args": [*own.get("args", ()), *_FLAGS],
        }
        config.browser_type_name, config.cdp_url, config.connect_url = "chromium", None, None
        config.navigation_timeout_ms, config.target_closed_max_retries = 0, 0
        config.restart_disconnected_browser = False
        self.is_lost = False
        self._process_id: int | None = None

    async def start(self) -> None:
        await self._launch()
        await self._maybe_launch_browser()
        self._session = await self.browser.new_browser_cdp_session()
        processes = (await self._session.send("SystemInfo.getProcessInfo"))["processInfo"]
        self._process_id = next(process["id"] for process in processes if process["type"] == "browser")

    @property
    def is_running(self) -> bool:
        return self._process_id is not None and not self.is_lost and self.browser.is_connected()

    async def close_context(self, name: str) -> None:
        """That also ends a script that never returns. A browser that no longer answers is given up."""
        try:
            async with asyncio.timeout(CLOSE_TIMEOUT):
                if wrapper := self.context_wrappers.get(name):
                    await wrapper.context.close()
                await self._session.send("Browser.getVersion")
        except Exception:  # Playwright raises a bare one if its driver has died.
            await self.end()

    async def end(self) -> None:
        """The browser holds nothing worth keeping, and a frozen one would not close when asked."""
        if self.is_lost:
            return
        self.is_lost = True
        if self._process_id and self.browser.is_connected():
            with contextlib.suppress(OSError):
                os.kill(self._process_id, getattr(signal, "SIGKILL", signal.SIGTERM))
        with contextlib.suppress(Error, TimeoutError, AttributeError):
            async with asyncio.timeout(CLOSE_TIMEOUT):
                await self.browser_provider.close()
