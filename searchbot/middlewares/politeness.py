"""The decisions about how fast to ask a server and when to leave it alone. All are pure."""

import email.utils
from dataclasses import dataclass, field
from datetime import UTC

from scrapy.http import Response

MAX_WAIT = 60.0  # A pause up to this long is waited out; a longer one is left to a later crawl.
MAX_RETRY_AFTER = 86400.0
MAX_CRAWL_DELAY = 3600.0
RETRIES = 3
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


def asked_pause(response: Response, now: float) -> float | None:
    """The seconds for which a busy server asks to be left alone."""
    if response.status not in BUSY_STATUSES:
        return None
    header, date = ((response.headers.get(name) or b"").decode("latin-1") for name in ("Retry-After", "Date"))
    return retry_after(header, date, now) or None


def back_off(tries: int, retries: int, spent: float, asked: float | None) -> float | None:
    """Seconds before the next try, `spent` seconds after the first of `tries` began; None to give up.

    Someone who allows more retries than the default gets them all, however long they take.
    """
    wait = min(2.0 ** (tries - 1), 4.0) if asked is None else asked
    is_late = retries <= RETRIES and spent + wait > RETRY_WINDOW + (MAX_WAIT if asked else 0)
    return None if tries > retries or wait > MAX_WAIT or is_late else wait


def delay_after(status: int, delay: float, target: float, floor: float) -> float:
    """What AutoThrottle leaves out: it never slows down for a quick 503, nor speeds up again on a revisit's 304s."""
    if status in BUSY_STATUSES:
        return max(delay, min(2 * delay, 4 * floor))
    return max(floor, min(delay, (delay + target) / 2)) if 200 < status < 400 else delay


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
