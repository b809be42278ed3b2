"""Reaching Redis, and telling the user when it cannot be reached without showing the password."""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import SplitResult, parse_qs, unquote, urlsplit

from redis import AuthenticationError, Redis, RedisError, ResponseError, exceptions
from redis.backoff import NoBackoff
from redis.retry import Retry
from scrapy.settings import BaseSettings
from scrapy_redis.connection import get_redis_from_settings

from search.errors import InputError, SearchbotError
from searchbot.console import note

_PORT = 6379
_FIRST_ANSWER = 5.0
# Refusals that pass. redis-py has classes for some error codes, and leaves the others in the message.
_PASSING = (exceptions.OutOfMemoryError, exceptions.NoScriptError, exceptions.MasterDownError, exceptions.ReadOnlyError)
_PASSING_CODES = re.compile(r"\b(OOM|BUSY|MISCONF|NOREPLICAS|READONLY|UNBLOCKED)\b")
_CLUSTER_MODE = (exceptions.AskError, exceptions.ClusterCrossSlotError, exceptions.ClusterDownError)


class Connection:
    """Safe to share between threads."""

    def __init__(self, url: str, params: dict[str, Any] | None = None) -> None:
        """Raises unless the server answers. `params` are scrapy-redis's REDIS_PARAMS."""
        self._url = parts = _completed(_parsed(url))
        self.place = parts.path if parts.scheme == "unix" else parts.netloc.rpartition("@")[2]
        self.public_url = f"{parts.scheme}://{self.place}{'' if parts.scheme == 'unix' else parts.path}"
        self._params = params or {}
        self._is_lost, self._opened = False, time.monotonic()
        try:
            with self._client(socket_timeout=_FIRST_ANSWER) as probe:
                probe.ping()
        except AuthenticationError:
            raise SearchbotError(
                f"Redis at {self.place} asks for a password, or refuses this one. "
                "Give it as redis://:PASSWORD@host:port, with --redis or in REDIS_URL."
            ) from None
        except (RedisError, OSError) as error:
            raise SearchbotError(
                f"Redis cannot be reached at {self.place}: {self.cause(error)}. "
                "Start redis-server there, or check the URL."
            ) from None
        except (TypeError, ValueError) as error:
            raise InputError(f"The Redis URL has an option that cannot be used: {self.cause(error)}.") from None
        self.redis = self._client()

    @contextlib.contextmanager
    def outages_survived(self) -> Iterator[None]:
        """A block that Redis fails in ends there, and the caller tries again later. The user is told once."""
        try:
            yield
        except RedisError as error:
            self.raise_if_permanent(error)
            if not self._is_lost:
                note(f"Redis at {self.place} fails: {self.cause(error)}. The crawl waits for it, and loses nothing.")
            self._is_lost = True
        else:
            if self._is_lost:
                note(f"Redis at {self.place} is back.")
            self._is_lost = False

    def raise_if_permanent(self, error: RedisError) -> None:
        """Raise for an error that no waiting will mend."""
        if isinstance(error, exceptions.ReadOnlyError) and time.monotonic() - self._opened < 2 * _FIRST_ANSWER:
            advice = "Name the primary server, not a replica."  # Later on it is a failover, which passes.
        elif isinstance(error, _PASSING) or _PASSING_CODES.search(str(error)):
            return
        elif isinstance(error, _CLUSTER_MODE):
            advice = "It runs in cluster mode. Use a server with cluster-enabled no."
        elif isinstance(error, AuthenticationError):
            advice = "Check the password."
        elif isinstance(error, ResponseError):
            advice = "Searchbot needs Redis 5 or later, and a user who may run scripts and use the keys searchbot:*."
        else:
            return
        raise SearchbotError(f"Redis at {self.place} refuses the crawl: {self.cause(error)}. {advice}") from None

    def close(self) -> None:
        self.redis.close()

    def _client(self, **options: Any) -> Redis:
        # A command is never sent again behind our back: it may have run, and only the caller knows if that matters.
        fixed = {"retry": Retry(NoBackoff(), 0), "retry_on_timeout": False, "decode_responses": False, "protocol": 2}
        params = {"socket_connect_timeout": _FIRST_ANSWER, **self._params, **fixed, **options}
        url = f"{self._url.scheme}://{self._url.netloc}{self._url.path}?{self._url.query}"
        client: Redis = get_redis_from_settings(BaseSettings({"REDIS_URL": url, "REDIS_PARAMS": params}))
        return client

    def cause(self, error: Exception) -> str:
        """A server that does not know a command quotes its arguments."""
        text = " ".join(str(error).split()).rstrip(".")
        secrets = [unquote(self._url.password or ""), *parse_qs(self._url.query).get("password", [])]
        for secret in filter(None, [*secrets, self._params.get("password")]):
            text = text.replace(str(secret), "***")
        return text[:300]


def _parsed(url: str) -> SplitResult:
    """No message quotes the URL, since there is no telling which part of a broken one is the password."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(url.strip())
        if parts.scheme == "unix" and parts.path and "@" not in parts.path:
            return parts
        is_whole = parts.hostname and parts.port != 0 and "@" not in parts.query + parts.fragment
        if parts.scheme in ("redis", "rediss") and is_whole and (parts.path.strip("/") or "0").isdigit():
            return parts
    raise InputError(
        "This is not a Redis URL. Write it as redis://host:6379, redis://:PASSWORD@host:6379/0, or rediss:// for TLS. "
        "In a password, write / as %2F, ? as %3F and # as %23."
    )


def _completed(given: SplitResult) -> SplitResult:
    """With the password and TLS options of REDIS_URL if it names the same server, which keeps them out of `ps`."""
    try:
        known = _parsed(os.environ.get("REDIS_URL", ""))
    except InputError:
        return given
    if given.password or _server(given) != _server(known):
        return given
    return known._replace(
        scheme="rediss" if given.scheme == "rediss" else known.scheme,
        path=given.path if given.path.strip("/") else known.path,
        query="&".join(filter(None, (given.query, known.query))),
    )


def _server(url: SplitResult) -> object:
    return url.path if url.scheme == "unix" else (url.hostname, url.port or _PORT)
