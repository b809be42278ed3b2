"""A worker checks that there is a coordinator, that they have the same rules, and whether the crawl is over."""

import os
import sys
import time
from pathlib import Path

from search.errors import VerticalError
from search.vertical import Vertical
from searchbot.cluster.messages import PLAN, VERSION, MalformedError, Plan, VersionError, decode
from searchbot.cluster.registry import Registry
from searchbot.cluster.rules import difference
from searchbot.console import note

_ALONE_FOR = 2.0
_EDIT_GRACE = 5.0  # Under follow, an edit of the vertical file reaches the coordinator and the worker a moment apart.


class Membership:
    def __init__(
        self, registry: Registry, vertical: Vertical, rules: dict[str, str], url: str, *, follow: bool
    ) -> None:
        self.run = ""  # The latest that it has agreed to.
        self.is_over = False
        self._registry, self._vertical, self._rules, self._url, self._follow = registry, vertical, rules, url, follow
        # A crawl that was complete before then is an earlier one, and the worker waits for the next.
        self._since = time.monotonic() - (0 if follow else _age_of_process())
        self._alone_since: float | None = time.monotonic()  # None once the user is told.
        self._checked = time.monotonic()
        self._disagreed_since: float | None = None
        self._dropped: bytes | None = None

    def check(self) -> None:
        """Raises if the coordinator has another protocol or other rules."""
        state, now = self._registry.run_state(), time.monotonic()
        if state.completed is not None and now - state.completed > self._since:
            self.is_over = True
            return
        was_cut_off, self._checked = now - self._checked > _ALONE_FOR, now
        if was_cut_off and self._alone_since is not None:
            self._alone_since = now  # So was the coordinator, perhaps.
        if state.run:
            if self._alone_since is None and state.run == self.run.encode():
                note("The coordinator is back.")
            self._alone_since = now
            if state.run != self.run.encode() and (plan := self._plan()):
                self._agree(plan, now)
        elif self._alone_since is not None and now - self._alone_since >= _ALONE_FOR:
            self._alone_since = None
            note(f"Waiting for a coordinator. Start it with: searchbot crawl {self._registry.name} --redis {self._url}")

    def _plan(self) -> Plan | None:
        data = self._registry.plan()
        if data is None or data == self._dropped:
            return None
        try:
            return decode(PLAN, data)
        except VersionError as error:
            raise VerticalError(
                f"This worker has protocol version {VERSION}, and the coordinator has version {error.version}. "
                "Install the same version of Searchbot on both."
            ) from None
        except MalformedError as error:
            self._dropped = data
            note(f"The coordinator's malformed plan was dropped: {error}.")
            return None

    def _agree(self, plan: Plan, now: float) -> None:
        if not (where := difference(self._rules, plan.rules)):
            self.run, self._disagreed_since = plan.run, None
            note(f"Working on {self._registry.name} for the coordinator {plan.name}.")
            return
        self._disagreed_since = self._disagreed_since or now
        if not self._follow or now - self._disagreed_since >= _EDIT_GRACE:
            raise VerticalError(
                f"{self._vertical.path}: this worker has other crawl rules than the coordinator {plan.name}: {where}. "
                "Copy the coordinator's vertical file here."
            )


def _age_of_process() -> float:
    """A small crawl can be over before a worker that was started with it has loaded Scrapy."""
    stat = Path("/proc/self/stat")
    if sys.platform == "linux" and stat.exists():
        ticks = int(stat.read_bytes().rpartition(b")")[2].split()[19])
        return time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
    return time.process_time()
