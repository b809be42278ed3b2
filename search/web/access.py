"""Who is asking: a reader with the password, or the owner with the token."""

import base64
import hmac
import re
import secrets

from fastapi import Request

from search.web.ratelimits import WRONG_SECRETS
from search.web.service import service_of

SESSION_SECONDS = 7 * 86400

_SESSION = re.compile(r"((\d{1,12})-\w+)\.(\w+)", re.ASCII)


def is_reader(request: Request) -> bool:
    """HTTP Basic with any user name, which feed readers and scripts speak too; or the owner's token."""
    password = service_of(request).password
    if password is None or bears_token(request):
        return True
    try:
        credentials = base64.b64decode(_authorization(request, "basic")).decode()
    except ValueError:
        return False
    return bool(credentials) and is_secret(request, credentials.partition(":")[2], password)


def bears_token(request: Request) -> bool:
    given = _authorization(request, "bearer")
    return bool(given) and is_secret(request, given, service_of(request).token)


def is_secret(request: Request, given: str, secret: str) -> bool:
    """A client that keeps guessing gets no more answers, right or wrong."""
    rates = service_of(request).rates
    rates.check(WRONG_SECRETS, request)
    if not (right := same(given, secret)):
        rates.spend(WRONG_SECRETS, request)
    return right


def same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))


def new_session(token: str, now: float) -> str:
    """A cookie value that is signed with the token and does not reveal it."""
    claim = f"{int(now) + SESSION_SECONDS}-{secrets.token_hex(16)}"
    return f"{claim}.{_signature(token, 'session', claim)}"


def is_session(cookie: str, token: str, now: float) -> bool:
    parts = _SESSION.fullmatch(cookie)
    return parts is not None and same(parts[3], _signature(token, "session", parts[1])) and now < int(parts[2])


def form_token(session: str, token: str) -> str:
    """Goes into each of the owner's forms. Another site cannot know it, so cannot act in the owner's name."""
    return _signature(token, "form", session)


def _signature(token: str, purpose: str, text: str) -> str:
    return hmac.new(token.encode(errors="replace"), f"{purpose}:{text}".encode(), "sha256").hexdigest()


def _authorization(request: Request, scheme: str) -> str:
    given, _, credentials = request.headers.get("authorization", "").partition(" ")
    return credentials.strip() if given.lower() == scheme else ""
