"""The decisions about how fast to ask a server and when to leave it alone. All are pure."""

import email.utils
from dataclasses import dataclass, field
from datetime import UTC

PATIENCE = 60.0  # A pause up to this long is waited out; a longer one is left to a later crawl.
MAX_RETRY_AFTER = 86400.0
MAX_CRAWL_DELAY = 3600.0
RETRY_WINDOW = 10.0
IP_FACTOR = 16  # Hosts on one address together get this many times one host's rate, and this many requests in flight.

BUSY_STATUSES = frozenset({429, 503})
RETRIED_STATUSES = BUSY_STATUSES | {408, 500, 502, 504, 520, 521, 522, 523, 524}


def retry_after(header: str, date: str, now: float) -> float | None:
    """The seconds that a Retry-After header asks for. A date counts from the server's own Date, if it gives one."""
    header = header.strip()
    if header.isascii() and header.replace(".", "", 1).isdigit():
        return min(float(header), MAX_RETRY_AFTER)
    until = _moment(header)
    return None if until is None else min(max(until - (_moment(date) or now), 0.0), MAX_RETRY_AFTER)


def back_off(tries: int, spent: float, asked: float | None) -> float | None:
    """Seconds before the next try, `spent` seconds after the first of `tries` began; None to give up."""
    if asked is not None:
        return asked if asked <= PATIENCE and spent + asked <= PATIENCE + RETRY_WINDOW else None
    wait = 2.0 ** (tries - 1)
    return wait if spent + wait <= RETRY_WINDOW else None


def throttled(gap: float, latency: float, status: int, *, floor: float, ceiling: float, concurrency: float) -> float:
    """AutoThrottle's next gap. Unlike Scrapy's, it has a floor for each server and slows down for a busy one."""
    target = latency / concurrency
    wanted = max(target, (gap + target) / 2)
    if status in BUSY_STATUSES:
        wanted = max(wanted, min(2 * gap, 4 * floor))
    if status >= 400:
        wanted = max(wanted, gap)  # Error pages are quick to make, so they say nothing for speeding up.
    return max(floor, min(wanted, ceiling))


def rest(duration: float, load_share: float | None) -> float:
    """The idle time after a request that keeps the server's busy time to the share."""
    return duration * (1 / load_share - 1) if load_share else 0.0


@dataclass(slots=True)
class Streak:
    """A server's failures since its last good answer."""

    since: float
    urls: set[str] = field(default_factory=set)
    outlasted_retries: bool = False

    def is_outage(self, now: float) -> bool:
        """A few broken pages in a row are no outage."""
        count, length = len(self.urls), now - self.since
        return count >= 200 or (count >= 10 and length >= RETRY_WINDOW) or (count >= 3 and length >= 45)


def _moment(text: str) -> float | None:
    try:
        moment = email.utils.parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
