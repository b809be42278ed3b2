"""Sending a query to outside engines, all at once and under one time limit."""

import re
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from urllib.parse import quote, urlsplit

from search.causes import Cause
from search.errors import VerticalError
from search.outbound import TOO_SLOW, Client, RequestError
from search.remotes import RELAYED
from search.remotes.answers import MAX_HITS, hits_of, xml_root
from search.results import Hit
from search.vertical import with_secrets
from search.vertical.keys import Remote

SECONDS = 2.8  # So that a search with a slow remote still ends within three seconds.
MAX_ANSWER_BYTES = 2 * 2**20

_NO_TEMPLATE = Cause(
    "no_template", "Its url has no {searchTerms}, and is no OpenSearch description that offers RSS, Atom or JSON."
)
_NO_SECRET = Cause("no_secret", "An environment variable in its url is not set.")

_TYPES = ("application/json", "application/atom+xml", "application/rss+xml")  # The first that is offered is used.
_PARAMETER = re.compile(r"\{([\w:.-]+)\??\}")
_DESCRIPTION_SECONDS = 3600
_templates: dict[str, tuple[float, str]] = {}  # By the URL of their description, each with the time when it expires.


class Questions:
    """Making one sends the query. The caller can search its own index while the answers come in."""

    def __init__(self, remotes: Mapping[str, Remote], query: str) -> None:
        self._query, self._deadline = query, time.monotonic() + SECONDS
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
        return lists, failures

    def _ask(self, name: str, remote: Remote) -> None:
        try:
            url = with_secrets(remote.url)
            host = urlsplit(url).hostname
            client = Client(lambda to: urlsplit(to).hostname == host, self._deadline, MAX_ANSWER_BYTES, {RELAYED: "1"})
            template = url if "{searchTerms" in url else _described(client, url)
            self._answers[name].set_result(hits_of(client.request(_filled(template, searchTerms=self._query)), name))
        except Exception as error:
            self._answers[name].set_exception(error)


def _described(client: Client, url: str) -> str:
    """The URL template that an OpenSearch description gives for results that can be read."""
    expires, template = _templates.get(url, (0.0, ""))
    if expires > time.monotonic():
        return template
    root = xml_root(client.request(url).body)
    offers = [
        (_TYPES.index(kind), offer)
        for offer in (() if root is None else root.iter("{*}Url"))
        if (kind := offer.get("type", "").partition(";")[0].strip().lower()) in _TYPES
        and "results" in (offer.get("rel") or "results").split()
        and "{searchTerms" in offer.get("template", "")
    ]
    if not offers:
        raise RequestError(_NO_TEMPLATE())
    best = min(offers, key=lambda pair: pair[0])[1]
    firsts = {"startIndex": best.get("indexOffset", "1"), "startPage": best.get("pageOffset", "1")}
    template = _filled(best.get("template"), searchTerms=None, **firsts)
    _templates[url] = time.monotonic() + _DESCRIPTION_SECONDS, template
    return template


def _filled(template: str, **given: str | None) -> str:
    """As OpenSearch 1.1 says: an unknown parameter becomes empty. One that is given as None stays in the template."""
    values = {"count": str(MAX_HITS), "startIndex": "1", "startPage": "1", "language": "*"}
    values |= {"inputEncoding": "UTF-8", "outputEncoding": "UTF-8"}

    def value(match: re.Match[str]) -> str:
        text = given.get(match[1], values.get(match[1], ""))
        return match[0] if text is None else quote(text, safe="*", errors="replace")

    return _PARAMETER.sub(value, template)
