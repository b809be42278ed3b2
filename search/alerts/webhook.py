"""Posting a message as JSON: in Searchbot's own form, Slack's or Mattermost's."""

import json
import re
import urllib.error
import urllib.request
from dataclasses import asdict
from http.client import HTTPException
from typing import Any

from search.alerts import wording
from search.errors import InputError, SearchbotError
from search.store.alerts import Alert, AlertMessage, Channel
from search.vertical import with_secrets

TIMEOUT_SECONDS = 15

_URL = re.compile(r"https?://[^/?#@]+([/?][!-~]*)?", re.IGNORECASE)
_VARIABLE = re.compile(r"\$\{\w+\}")
_STORIES_IN_TEXT = 40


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


def payload(vertical: str, alert: Alert, heading: str, message: AlertMessage) -> dict[str, Any]:
    if alert.channel is Channel.MATTERMOST:
        return {"text": wording.mattermost(heading, message.matches)}
    text = wording.slack(heading, message.matches[:_STORIES_IN_TEXT])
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


def post(address: str, body: dict[str, Any]) -> None:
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
        raise SearchbotError(f"the webhook answered {error.code} {error.reason}") from None
    except OSError as error:
        raise SearchbotError(f"the webhook cannot be reached: {getattr(error, 'reason', error)}") from None
    except (HTTPException, ValueError) as error:
        raise SearchbotError(f"the webhook's URL or its answer is not HTTP ({type(error).__name__})") from None
