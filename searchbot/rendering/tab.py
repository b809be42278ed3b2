"""One page in the browser: answering its requests, and telling when it is complete."""

import asyncio
import contextlib
import time
from collections.abc import Hashable
from importlib.resources import files

from playwright.async_api import Error, Page, Route
from scrapy import Request
from scrapy.http import Response

from search.causes import Cause
from search.model import Result
from searchbot.middlewares.errors import Abandoned, NotFetched, status_reason
from searchbot.rendering.endings import Loaded, Shown
from searchbot.rendering.resources import ResourceRequest, Resources

QUIET = 0.15  # A page is complete after so many seconds with no request and no change,
IDLE_TIMEOUT = 2.0  # or after so many with no request if it has next to no text, or keeps changing.
TIMER_ROUNDS = 3

TOO_SLOW = Cause("render_time_limit", "It is past the time limit for rendering of %(seconds)s s.")

_POLL = 0.04
_STEADY_POLLS = 3  # On a busy machine, time passes without the page getting any.
_PLACEHOLDER = 50  # Characters of a "Loading...".
_SCRIPT = (files(__package__) / "page.js").read_text(encoding="utf-8")
_CODE, _DATA = ("script", "stylesheet"), ("xhr", "fetch")
_NOT_PASSED_ON = ("content-length", "content-encoding", "transfer-encoding", "content-disposition", "refresh", "link")


class Finished(Exception):
    """The page has asked for another one, or is out of time. Either way it may never finish loading."""


class Tab:
    """`spent` is the time that the page has had, without the waits for a server's turn. The browser counts it up."""

    def __init__(self, url: str, response: Response, resources: Resources, seconds: float) -> None:
        self.shown, self.resources, self.spent = Shown(url), resources, 0.0
        self.has_opened = self.is_abandoned = False
        self._response, self._seconds = response, seconds
        self._answers: dict[Hashable, asyncio.Task[Response | None]] = {}
        self._pending: set[Route] = set()
        self._active = time.monotonic()  # When the last request ended.
        self._has_left = self._is_closed = False

    async def prepare(self, page: Page, _: Request) -> None:
        await page.add_init_script(_SCRIPT)
        await page.route("**/*", self._route)  # The later route wins over that of scrapy-playwright.

    async def settle(self, page: Page) -> None:
        """Timers that are due soon are run at once, which is quicker than waiting to see what they do."""
        await self._wait_until_quiet(page)
        for _ in range(TIMER_ROUNDS):
            if self.spent >= self._seconds or not await page.evaluate("__searchbot.runTimers()"):
                break
            await self._wait_until_quiet(page)
        late = TOO_SLOW(seconds=self._seconds)
        self.shown.loaded += [Loaded(route.request.url, None, late, Result.FAILED) for route in self._pending]
        self.close()
        is_loaded, self.shown.text_length = await page.evaluate("__searchbot.finish()")
        self.shown.url = page.url
        if not is_loaded:
            self.shown.html = await page.content()
            raise Finished

    def close(self) -> None:
        self._is_closed = True
        self.resources.cancel()

    async def _wait_until_quiet(self, page: Page) -> None:
        changed = self._active = time.monotonic()
        before, polls = None, 0
        while self.spent < self._seconds:
            is_loaded, text_length, _ = state = await page.evaluate("__searchbot.state()")
            now = time.monotonic()
            if self._has_left:
                raise Finished
            if self._pending or self._active > changed or state != before:
                before, changed, polls = state, now, 0
            polls += 1
            is_steady = is_loaded and text_length >= _PLACEHOLDER and polls > _STEADY_POLLS and now - changed >= QUIET
            if not self._pending and (is_steady or now - self._active >= IDLE_TIMEOUT):
                return
            await asyncio.sleep(_POLL)

    async def _route(self, route: Route) -> None:
        request = route.request
        is_wanted = request.resource_type in _CODE + _DATA and request.method in ("GET", "HEAD", "POST")
        with contextlib.suppress(Error):  # The page may be closed by now.
            if request.is_navigation_request():
                await self._navigate(route)
            elif is_wanted and not self._is_closed:
                await self._answer(route)
            else:
                await route.abort()

    async def _navigate(self, route: Route) -> None:
        """Only the page itself is opened. A 204 leaves the browser where it is."""
        request = route.request
        if not self.has_opened:
            self.has_opened = True
            headers = _headers(self._response)
            if "html" not in headers.get("content-type", ""):
                headers["content-type"] = "text/html"
            await route.fulfill(headers=headers, body=self._response.body)
            return
        is_other = request.url.partition("#")[0] != self.shown.url.partition("#")[0]
        if is_other and request.frame.parent_frame is None and request.method == "GET" and not self._is_closed:
            self.shown.url, self._has_left = request.url, True
        await route.fulfill(status=204)

    async def _answer(self, route: Route) -> None:
        """A page that asks again gets the same answer, and is not waited for: it may poll for ever."""
        request = route.request
        body, is_data = request.post_data_buffer or b"", request.resource_type in _DATA
        wanted = ResourceRequest(request.url, request.method, request.headers, body, is_data)
        if is_new := wanted.key not in self._answers:
            self._answers[wanted.key] = asyncio.create_task(self._load(wanted, request.resource_type))
            self._pending.add(route)
        try:
            if response := await asyncio.shield(self._answers[wanted.key]):
                await route.fulfill(status=response.status, headers=_headers(response), body=response.body)
            else:
                await route.abort()
        finally:
            if is_new:
                self._pending.remove(route)
                self._active = time.monotonic()

    async def _load(self, wanted: ResourceRequest, type_: str) -> Response | None:
        try:
            response = await self.resources.get(wanted)
            loaded = Loaded(wanted.url, response.status, status_reason(response.status))
        except NotFetched as error:
            self.is_abandoned |= isinstance(error, Abandoned) and not self._is_closed
            response, loaded = None, Loaded(wanted.url, None, error.reason, error.result)
        if type_ != "stylesheet" and not self._is_closed:
            self.shown.loaded.append(loaded)
        return None if response is None or 300 <= response.status < 400 else response


def _headers(response: Response) -> dict[str, str]:
    """Playwright takes several cookies on lines of their own."""
    named = ((name.decode("latin-1").lower(), values) for name, values in response.headers.items())
    return {
        name: (b"\n" if name == "set-cookie" else b", ").join(values).decode("latin-1")
        for name, values in named
        if name not in _NOT_PASSED_ON
    }
