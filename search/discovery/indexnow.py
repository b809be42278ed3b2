"""IndexNow: a site announces its changed URLs, and a key file on its host proves that it is the site."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus

from search import urls
from search.discovery import submit
from search.model import Outcome, Result, Role
from search.scope import Scope
from search.store.database import Database
from search.store.site_keys import Proof, SiteKey, SiteKeys
from search.vertical import Vertical
from search.vertical.keys import DAY

MAX_URLS = 10_000
MAX_HELD_URLS = 200_000
MAX_PENDING_KEYS = 1_000
MAX_PENDING_KEYS_PER_HOST = 20

_KEY = re.compile(r"[A-Za-z0-9-]{8,128}")
_RECHECK_AFTER = DAY
_FORGET_AFTER = 30 * DAY
_MAX_HOPS = 3


@dataclass(frozen=True, slots=True)
class Announcement:
    """One request, as the site sent it."""

    urls: Sequence[str]
    key: str
    host: str | None = None
    key_location: str | None = None


@dataclass(frozen=True, slots=True)
class Acknowledgement:
    status: HTTPStatus
    message: str


class _Refusal(Exception):
    def __init__(self, message: str, status: HTTPStatus = HTTPStatus.UNPROCESSABLE_ENTITY) -> None:
        self.answer = Acknowledgement(status, message)


def announce(vertical: Vertical, db: Database, announcement: Announcement, now: float) -> Acknowledgement:
    """Queue the URLs, or hold them until a crawl has checked the key file. Nothing is fetched here."""
    try:
        announced, location = _understood(announcement)
        wanted, source = _in_scope(submit.scope_of(vertical, db), announced, location)
        with db.transaction():
            key = _key_on_record(db, location, announcement.key, source, now)
            if key.proof is Proof.REFUSED:
                return Acknowledgement(HTTPStatus.FORBIDDEN, f"{key.reason} The next crawl looks at {location} again.")
            count = f"{len(wanted):,} of {len(announced):,} URLs are in scope"
            if key.proof is Proof.PROVEN:
                submit.submit(vertical, db, wanted, now)
                return Acknowledgement(HTTPStatus.OK, f"{count} and queued.")
            _hold(SiteKeys(db), key, wanted)
            return Acknowledgement(
                HTTPStatus.ACCEPTED, f"{count}. The next crawl checks {location} and then fetches them."
            )
    except _Refusal as refusal:
        return refusal.answer


def key_fetched(vertical: Vertical, db: Database, outcome: Outcome, now: float) -> None:
    """Settle the keys of a fetched key file. One that could not be reached settles nothing."""
    if outcome.result is Result.POSTPONED or (outcome.result is Result.FAILED and outcome.status not in (401, 403)):
        return
    keys = SiteKeys(db)
    for key in keys.awaiting(outcome.lease.url):
        if key.hops < _MAX_HOPS and (target := _same_file_elsewhere(outcome)):
            keys.expect(key, target, key.hops + 1)
            submit.queue_key_file(db, target, outcome.lease.source, now)
        elif flaw := _flaw(outcome, key.key):
            keys.settle(key, Proof.REFUSED, flaw, now)
        else:
            submit.submit(vertical, db, keys.settle(key, Proof.PROVEN, "", now), now)


def _understood(announcement: Announcement) -> tuple[list[str], str]:
    """The normal URLs, and the key file that covers them all."""
    if not 1 <= len(announcement.urls) <= MAX_URLS:
        raise _Refusal(f"Send between 1 and {MAX_URLS:,} URLs at a time.", HTTPStatus.BAD_REQUEST)
    try:
        announced = list(dict.fromkeys(map(urls.normalise, announcement.urls)))
        location = urls.normalise(announcement.key_location) if announcement.key_location else None
        host = urls.hostname(urls.typed(announcement.host) if announcement.host else announced[0])
    except urls.BadURLError as error:
        raise _Refusal(str(error), HTTPStatus.BAD_REQUEST) from None
    if not _KEY.fullmatch(announcement.key):
        raise _Refusal("A key has 8 to 128 letters, digits and dashes.")
    location = location or f"{urls.origin(announced[0])}/{announcement.key}.txt"
    for url in (location, *announced):
        if urls.hostname(url) != host:
            raise _Refusal(f"{url[:200]} is not on the host {host}.")
    # One request may mix http and https.
    folder = urls.folder(location).partition("://")[2]
    for url in announced:
        if not url.partition("://")[2].startswith(folder):
            raise _Refusal(f"{url[:200]} is outside {folder[:200]}, the folder of the key file.")
    return announced, location


def _in_scope(scope: Scope, announced: list[str], location: str) -> tuple[list[str], str]:
    """The URLs that the vertical takes, and the source that is to fetch their key file."""
    sources = {url: source for url in announced if (source := scope.decide(url).source)}
    if not sources:
        raise _Refusal("This search engine does not cover these URLs.")
    source = scope.decide(location, next(iter(sources.values())), Role.KEY).source
    if source is None:
        raise _Refusal("This search engine may not fetch the key file. Name another one with keyLocation.")
    return list(sources), source


def _key_on_record(db: Database, location: str, text: str, source: str, now: float) -> SiteKey:
    """The key as it stands, with a check of its file queued unless it was proven lately."""
    keys = SiteKeys(db)
    keys.forget(now - _FORGET_AFTER)
    key = keys.get(location, text)
    if key is None:
        on_host = keys.count_pending(urls.server(location))
        if on_host >= MAX_PENDING_KEYS_PER_HOST or keys.count_pending() >= MAX_PENDING_KEYS:
            raise _Refusal("Too many keys wait to be checked. Try again later.", HTTPStatus.TOO_MANY_REQUESTS)
        key = keys.add(location, text, now)
    if key.proof is not Proof.PROVEN or now - key.since > _RECHECK_AFTER:
        keys.expect(key, location)
        submit.queue_key_file(db, location, source, now)
    return key


def _hold(keys: SiteKeys, key: SiteKey, wanted: list[str]) -> None:
    if keys.count_held() + len(wanted) > MAX_HELD_URLS:
        raise _Refusal("Too many URLs wait for their keys. Try again later.", HTTPStatus.TOO_MANY_REQUESTS)
    keys.hold(key, wanted)


def _same_file_elsewhere(outcome: Outcome) -> str | None:
    """The target of a redirect that changes only the scheme or "www.". A file anywhere else proves nothing."""
    try:
        target = urls.normalise(outcome.target or "")
    except urls.BadURLError:
        return None
    return target if urls.site_and_path(outcome.lease.url) == urls.site_and_path(target) else None


def _flaw(outcome: Outcome, key: str) -> str:
    if outcome.result is Result.MOVED:
        return "The key file redirects elsewhere."
    if outcome.result is Result.DISALLOWED:
        return "robots.txt forbids fetching the key file."
    if outcome.page is None:
        return "The key file was not found."
    holds_key = outcome.page.body.decode("utf-8-sig", "replace").strip() == key
    return "" if holds_key else "The key file does not hold the key."
