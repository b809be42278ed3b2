"""Posting a message as JSON: in Searchbot's own form, Slack's or Mattermost's."""

import json
import re
import time
import urllib.error
import urllib.request
from collections.abc import Sequence
from dataclasses import asdict
from http import HTTPStatus
from http.client import HTTPException
from typing import Any

from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from search.alerts import wording
from search.errors import InputError, SearchbotError
from search.store.alerts import Alert, AlertMatch, AlertMessage, Channel
from search.vertical import with_secrets

TIMEOUT_SECONDS = 15
SLACK_PAUSE_SECONDS = 1.0  # Slack takes one message a second for each webhook.
MAX_WAIT_SECONDS = 60  # For one message. A receiver that asks for more gets it in a later run.

_URL = re.compile(r"https?://[^/?#@]+([/?][!-~]*)?", re.IGNORECASE)
_VARIABLE = re.compile(r"\$\{\w+\}")
_STORIES_IN_TEXT = 40
_ATTEMPTS = 5


class RateLimitError(SearchbotError):
    """The receiver asks for a pause of `seconds`."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"the webhook asks for a pause of {seconds:,.0f} s")
        self.seconds = seconds


class Poster:
    """Posts as fast as each receiver allows. The alerts of one run share it, since they may share a webhook."""

    def __init__(self) -> None:
        self._free_at: dict[str, float] = {}

    def post(self, alert: Alert, body: dict[str, Any]) -> None:
        deadline = time.monotonic() + MAX_WAIT_SECONDS
        for attempts_left in reversed(range(_ATTEMPTS)):
            free_at = self._free_at.get(alert.address, 0.0)
            wait = max(0.0, free_at - time.monotonic())
            if free_at > deadline:
                raise RateLimitError(wait)
            time.sleep(wait)
            pause = SLACK_PAUSE_SECONDS if alert.channel is Channel.SLACK else 0.0
            try:
                _post(alert.address, body)
                return
            except RateLimitError as error:
                pause = max(pause, error.seconds)
                if not attempts_left:
                    raise
            finally:
                self._free_at[alert.address] = time.monotonic() + pause


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib follows a redirect with a GET and no body, whose success would pass for a delivery."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def check(address: str) -> None:
    if not (_VARIABLE.fullmatch(address) or _URL.fullmatch(address)):
        raise InputError(
            "A webhook is an http or https URL with no spaces and no user name, such as https://example.org/hook. "
            "To keep it out of the store, write '${NAME}' and set that environment variable."
        )


def without_secret(address: str) -> str:
    if _VARIABLE.fullmatch(address):
        return address
    return re.sub(r"(?<=[^:/])[/?].+", "/…", address, count=1)


def payload(
    vertical: str, alert: Alert, heading: str, message: AlertMessage, titled: Sequence[AlertMatch]
) -> dict[str, Any]:
    """`titled` are the message's matches with their sources' titles, for the text that people read."""
    if alert.channel is Channel.MATTERMOST:
        return {"text": wording.mattermost(heading, titled)}
    text = wording.slack(heading, titled[:_STORIES_IN_TEXT])
    if alert.channel is Channel.SLACK:
        return {"text": text, "mrkdwn": False, "unfurl_links": False}
    matches = [asdict(match) for match in message.matches]
    return {
        "id": message.key,
        "vertical": vertical,
        "alert": alert.id,
        "query": alert.query,
        "text": text,
        "hits": matches,
    }


def _post(address: str, body: dict[str, Any]) -> None:
    """The errors never hold the URL, which is a secret."""
    try:
        url = with_secrets(address).strip()
    except InputError:
        raise InputError(f"an environment variable in {without_secret(address)} is not set") from None
    if not _URL.fullmatch(url):
        raise InputError(f"{without_secret(address)} does not give an http or https URL")
    headers = {"Content-Type": "application/json", "User-Agent": "searchbot"}
    try:
        request = urllib.request.Request(url, json.dumps(body).encode(), headers)
        urllib.request.build_opener(_NoRedirects).open(request, timeout=TIMEOUT_SECONDS).close()
    except urllib.error.HTTPError as error:
        error.close()
        if (seconds := _pause_asked(error)) is not None:
            raise RateLimitError(seconds) from None
        raise SearchbotError(f"the webhook answered {error.code} {error.reason}") from None
    except OSError as error:
        raise SearchbotError(f"the webhook cannot be reached: {getattr(error, 'reason', error)}") from None
    except (HTTPException, ValueError) as error:
        raise SearchbotError(f"the webhook's URL or its answer is not HTTP ({type(error).__name__})") from None


def _pause_asked(answer: urllib.error.HTTPError) -> float | None:
    """Retry-After is a number of seconds or a date. A 429 without it is taken to ask for a second."""
    if answer.code not in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        return None
    try:
        return Retry().parse_retry_after(answer.headers.get("Retry-After", ""))
    except InvalidHeader:
        return 1.0 if answer.code == HTTPStatus.TOO_MANY_REQUESTS else None
