"""Who is asking: a reader with the password, or the owner with the token or a session."""

import base64
import contextlib
import hashlib
import hmac
import os
import secrets
from collections.abc import Sequence

from fastapi import HTTPException, Request

from search.api import OpenVertical
from search.store.visitors import SessionTable
from search.web.language import N_
from search.web.ratelimits import WRONG_SECRETS
from search.web.reloading import LoadedVertical
from search.web.service import Service, service_of

SESSION_SECONDS = 7 * 86400


def readable(request: Request, offered: Sequence[LoadedVertical]) -> list[OpenVertical]:
    """Those that are open, or whose password came by HTTP Basic with any user name. The owner's token opens all."""
    passwords = [each.password for each in offered if each.password]
    if not passwords or bears_token(request):
        return [each.vertical for each in offered]
    given = _basic_password(request)
    given = given if given is not None and is_secret(request, given, *passwords) else None
    return [each.vertical for each in offered if each.password in (None, given)]


def bears_token(request: Request) -> bool:
    given = _authorization(request, "bearer")
    return bool(given) and is_secret(request, given, service_of(request).server.options.token)


def is_secret(request: Request, given: str, *known: str) -> bool:
    """A client that keeps guessing gets no more answers, right or wrong."""
    rates = service_of(request).server.rates
    rates.check(WRONG_SECRETS, request)
    if not (right := any(_same(given, secret) for secret in known)):
        rates.spend(WRONG_SECRETS, request)
    return right


class OwnerSessions:
    """The cookie is a random value that the server remembers, so signing out ends it wherever it was copied to."""

    def __init__(self, service: Service) -> None:
        self._data, self._options = service.vertical.settings.data, service.server.options
        # Servers on different ports of one host share their cookies, so each vertical has its own name.
        self.cookie = "searchbot-" + hashlib.sha256(bytes(service.vertical.settings.path)).hexdigest()[:8]

    def begin(self, now: float) -> str:
        with contextlib.suppress(OSError):
            self._data.mkdir(parents=True, exist_ok=True)
        session = secrets.token_urlsafe(32)
        self._stored.add(self._digest("session", session), now + SESSION_SECONDS, now)
        return session

    def is_valid(self, session: str, now: float) -> bool:
        return self._stored.holds(self._digest("session", session), now)

    def end(self, session: str) -> None:
        self._stored.delete(self._digest("session", session))

    def form_token(self, session: str) -> str:
        """Goes into each of the owner's forms. Another site cannot know it, so cannot act in the owner's name."""
        return self._digest("form", session)

    @property
    def _stored(self) -> SessionTable:
        """Beside read-only data, sessions last only as long as the server."""
        return SessionTable(self._data if os.access(self._data, os.W_OK) else self._options.scratch)

    def _digest(self, purpose: str, session: str) -> str:
        """Keyed with the token, so that a new token ends every session."""
        token, text = (each.encode(errors="replace") for each in (self._options.token, f"{purpose}:{session}"))
        return hmac.new(token, text, "sha256").hexdigest()


def session_of(request: Request) -> str:
    return request.cookies.get(OwnerSessions(service_of(request)).cookie, "")


def is_owner(request: Request, now: float) -> bool:
    return bears_token(request) or OwnerSessions(service_of(request)).is_valid(session_of(request), now)


def require_owners_form(request: Request, form_token: str, now: float) -> None:
    """No browser sends a bearer token unasked, so that needs no form token."""
    expected = OwnerSessions(service_of(request)).form_token(session_of(request))
    if not (bears_token(request) or (is_owner(request, now) and _same(form_token, expected))):
        raise HTTPException(403, N_("This form has expired. Sign in as the owner and try again."))


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))


def _basic_password(request: Request) -> str | None:
    try:
        credentials = base64.b64decode(_authorization(request, "basic")).decode()
    except ValueError:
        return None
    return credentials.partition(":")[2] if credentials else None


def _authorization(request: Request, scheme: str) -> str:
    given, _, credentials = request.headers.get("authorization", "").partition(" ")
    return credentials.strip() if given.lower() == scheme else ""
