"""Sending a query to outside engines, all at once and under one time limit."""

import contextlib
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from urllib.parse import urlsplit

from search.causes import Cause
from search.errors import VerticalError
from search.outbound import TOO_SLOW, Client, RequestError
from search.remotes import RELAYED
from search.remotes.answers import UNREADABLE, hits_of
from search.remotes.templates import Template, offered
from search.results import Hit
from search.vertical import with_secrets
from search.vertical.keys import Remote

SECONDS = 2.8  # So that a search with a slow remote still ends within three seconds.
_LOADING_SECONDS = 0.8  # The most of it that goes to loading, so that a busy machine is not taken for a slow remote.
MAX_ANSWER_BYTES = 2 * 2**20

_NO_SECRET = Cause("no_secret", "An environment variable in its url is not set.")

_DESCRIPTION_SECONDS = 3600
_templates: dict[str, tuple[float, list[Template]]] = {}  # By the URL of their description, with their expiry.


class Questions:
    """Making one sends the query. The caller can search its own index while the answers come in."""

    def __init__(self, remotes: Mapping[str, Remote], query: str, started: float) -> None:
        self._query, self._deadline = query, max(started, time.monotonic() - _LOADING_SECONDS) + SECONDS
        self._answers: dict[str, Future[list[Hit]]] = {name: Future() for name in remotes}
        for name, remote in remotes.items():
            # A daemon, so that a DNS look-up that hangs does not hold up the end of a command.
            threading.Thread(target=self._ask, args=(name, remote), name="remote", daemon=True).start()

    def answers(self) -> tuple[list[list[Hit]], dict[str, str]]:
        """The hits of each remote that answered, and the reason for each that did not."""
        lists = []
        failures: dict[str, str] = {}
        for name, answer in self._answers.items():
            try:
                lists.append(answer.result(max(0.0, self._deadline - time.monotonic())))
            except TimeoutError:
                failures[name] = TOO_SLOW()
            except RequestError as error:
                failures[name] = error.args[0]
            except VerticalError:
                failures[name] = _NO_SECRET()
            except Exception:  # Whatever an answer holds, it must not cost the other hits.
                failures[name] = UNREADABLE()
        return lists, failures

    def _ask(self, name: str, remote: Remote) -> None:
        try:
            url = with_secrets(remote.url)
            host = urlsplit(url).hostname
            client = Client(lambda to: urlsplit(to).hostname == host, self._deadline, MAX_ANSWER_BYTES, {RELAYED: "1"})
            self._answers[name].set_result(_answer_of(client, url, self._query, name))
        except Exception as error:
            self._answers[name].set_exception(error)


def _answer_of(client: Client, url: str, query: str, name: str) -> list[Hit]:
    """An engine's JSON may be in a form of its own, so the other types that it offers are tried after it."""
    *preferred, last = [Template(url)] if "{searchTerms" in url else _described(client, url)
    for template in preferred:
        with contextlib.suppress(RequestError):
            return hits_of(client.request(template.url(query)), name)
    return hits_of(client.request(last.url(query)), name)


def _described(client: Client, url: str) -> list[Template]:
    if url not in _templates or _templates[url][0] <= time.monotonic():
        _templates[url] = time.monotonic() + _DESCRIPTION_SECONDS, offered(client.request(url))
    return _templates[url][1]
