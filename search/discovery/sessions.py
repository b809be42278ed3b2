"""Session ids: parameters whose value changes while the page does not.

A parameter is dropped from a host's links only after pages have been fetched with different values, or with and without
it, and were the same. From then on a few links keep it, as samples. One that gives another page withdraws the guess.
"""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import NamedTuple

from search import urls
from search.causes import Cause
from search.dedup.words import words
from search.discovery import reconsider
from search.discovery.guesses import is_trusted, keeps_parameter
from search.discovery.novelty import TIMESTAMP
from search.discovery.parameters import TOKEN, Pair, pairs, path_of, session_ids_in, without
from search.document import Document
from search.ingest.context import CrawlContext
from search.model import Link, State
from search.store.parameters import Parameter
from search.store.urls import UrlRow

_LIKELY_REPEATS = 2  # Pages that must come again under another value, if it looks like sid=9f86d081.
_REFERRERS, _PAGES = 4, 3  # For any other: pages whose links led to a repeat, and different pages with the parameter.
_CHOICES = 5  # A page that links to one URL with this many values offers a choice, such as the talks of a conference.
_SAMPLES_AT = frozenset(4**power for power in range(2, 16))  # Numbers of URLs that have lost the parameter.
_MAX_PATHS = 20
_REMEMBERED = 20_000

_DROPPED = Cause("notice", '"%(name)s" changes no page on %(host)s, so it is dropped from links.')


class ValueSample(NamedTuple):
    """What a URL gave with one value of the parameter, or with "" for none."""

    value: str
    digest: int
    title: str
    vocabulary: frozenset[str] | None  # Kept only for a likely session id.


@dataclass(slots=True)
class Evidence:
    """What this run has seen of one parameter on one host."""

    contents: dict[str, ValueSample] = field(default_factory=dict)  # By the URL without the parameter.
    repeats: list[str] = field(default_factory=list)
    referrers: set[int] = field(default_factory=set)
    tests: int = 0


class Sessions:
    def __init__(self, context: CrawlContext) -> None:
        self._context = context
        self._store = context.store
        self._evidence: dict[tuple[str, str], Evidence] = defaultdict(Evidence)
        self._awaited: dict[str, Pair] = {}  # URLs that are fetched without a parameter, to test it.
        self._next_links: dict[tuple[str, str], dict[str, tuple[str, set[Pair]]]] = defaultdict(dict)  # By path.
        self._fresh: set[tuple[str, str]] = set()  # Hosts and parameters whose value was another at a second fetch.
        self._observed = 0

    def sort_out(self, page: UrlRow, found: dict[str, tuple[str, Link]]) -> tuple[list[Link] | None, list[str]]:
        """A page's links without session ids, or None if they stay as they are; and the URLs to fetch as a test."""
        values: dict[tuple[str, str], dict[str, Pair]] = defaultdict(dict)
        for url, link in found.values():
            for pair in self._suspects(url, page) if urls.server(url) == page.host and not link.refused else ():
                values[pair.name, without(url, pair)][url] = pair
        again = [page.url] if self._doubts_next_link(page, values) else []
        tests = self._choose_tests(page, values) if values else {}
        links = [replace(link, url=url) for url, link in found.values() if url in tests]
        changed = bool(tests)
        for url, link in found.values():
            plain = without(url, tests[url]) if url in tests else self.without_ids(url, page)
            links.append(link if plain == url else replace(link, url=plain))
            changed |= plain != url
        fetches = [each for url, pair in tests.items() for each in (url, without(url, pair))]
        return links if changed else None, [*fetches, *again]

    def without_ids(self, url: str, finder: UrlRow) -> str:
        return reduce(without, self.ids_in(url, finder), url)

    def ids_in(self, url: str, finder: UrlRow) -> list[Pair]:
        return session_ids_in(url, self._store.parameters, self._context.source(finder))

    def observe(self, row: UrlRow, document: Document) -> None:
        """Learn from a page that has just been fetched. A file that cannot be read has no text, and is no evidence."""
        if not document.text:
            return
        if pair := self._awaited.pop(row.key, None):
            self._compare(row, row.key, pair, _content(document, "", pair))
        for pair in self._suspects(row.key, row):
            parameter = self._store.parameters.get(row.host, pair.name)
            if parameter.is_session or _may_become_session(parameter, pair, row.url):
                self._compare(row, without(row.key, pair), pair, _content(document, pair.value, pair))

    def _suspects(self, url: str, page: UrlRow) -> list[Pair]:
        source = self._context.source(page)
        found = [pair for pair in pairs(url) if pair.may_be_session and not keeps_parameter(source, pair.name)]
        return [] if found and is_trusted(source, url) else found

    def _doubts_next_link(self, page: UrlRow, values: dict[tuple[str, str], dict[str, Pair]]) -> bool:
        """Whether to fetch a page again that links to itself with another value.

        A fresh session id differs again by then. The "next" link of a list with some empty days stays as it is.
        """
        for own in self._suspects(page.url, page) if values else ():
            plain, parameter = without(page.url, own), self._store.parameters.get(page.host, own.name)
            others = set(values.get((own.name, plain), {}).values()) - {own}
            if not (others and own.is_likely_session and _may_become_session(parameter, own, plain)):
                continue
            checks = self._next_links[page.host, own.name]
            key, before = (
                checks.setdefault(path_of(plain), (page.key, others)) if len(checks) < _MAX_PATHS else ("", set())
            )
            if key == page.key and before is others:
                return (page.host, own.name) not in self._fresh
            if key == page.key and before & others:
                self._contradict(parameter, plain, own)
            elif key == page.key:
                self._fresh.add((page.host, own.name))
        return False

    def _choose_tests(self, page: UrlRow, values: dict[tuple[str, str], dict[str, Pair]]) -> dict[str, Pair]:
        tests: dict[str, Pair] = {}
        carriers = defaultdict(list)
        uses = Counter(pair for links in values.values() for pair in links.values())
        usual = {pair.name: pair for pair, count in reversed(uses.most_common()) if count > 1}
        carried = Counter(pair.name for pair in uses.elements())
        for (name, plain), links in values.items():
            parameter, (url, pair) = self._store.parameters.get(page.host, name), next(iter(links.items()))
            if len(links) >= _CHOICES:
                self._keep(parameter, plain, pair)
            elif parameter.is_session and path_of(url) not in parameter.kept_on:
                # A session id stands on all of a page's links, mostly with one value.
                is_odd = len(links) > 1 or carried[name] == 1 or usual.get(name, pair) != pair
                if self._is_sample(page, parameter, url, plain, is_doubtful=is_odd):
                    tests[url] = pair
            elif pair.is_likely_session and _may_become_session(parameter, pair, url):
                carriers[name].append((url, plain, pair))
        # A likely session id on links to several pages is tested at once, before the site is crawled with it.
        for name, found in carriers.items():
            evidence = self._evidence[page.host, name]
            found.sort(key=lambda each: each[1] == page.url)
            if len(found) > 1 and evidence.tests < 2 * _LIKELY_REPEATS:
                evidence.tests += _LIKELY_REPEATS
                tests |= {url: pair for url, _, pair in found[:_LIKELY_REPEATS]}
        for url, pair in tests.items():
            self._awaited[urls.key(without(url, pair))] = pair
            self._evidence[page.host, pair.name].contents.pop(urls.key(without(url, pair)), None)
        return tests

    def _is_sample(self, page: UrlRow, parameter: Parameter, url: str, plain: str, *, is_doubtful: bool) -> bool:
        """Count a link that loses its session id, and say whether it is also to be fetched with it."""
        known = self._store.urls.find(urls.key(plain))
        is_due = self._context.now - parameter.tested >= self._context.source(page).revisit.max
        is_doubtful |= known is not None and known.state in (State.GONE, State.FAILING, State.REJECTED)
        is_doubtful &= path_of(url) not in parameter.sampled_on and len(parameter.sampled_on) < _MAX_PATHS
        if is_due:
            parameter.tested, parameter.sampled_on = self._context.now, []
        if is_doubtful:
            parameter.sampled_on.append(path_of(url))
        if known is None:
            self.count(parameter, url)
        elif is_due or is_doubtful:
            self._store.parameters.save(parameter)
        return is_due or is_doubtful or (known is None and parameter.urls in _SAMPLES_AT)

    def count(self, parameter: Parameter, url: str) -> None:
        """Note, for `searchbot guesses`, that a URL is fetched without the parameter."""
        parameter.urls += 1
        parameter.examples = list(dict.fromkeys([*parameter.examples, url]))[:3]
        self._store.parameters.save(parameter)

    def _compare(self, row: UrlRow, plain: str, pair: Pair, content: ValueSample) -> None:
        self._observed += 1
        if self._observed % _REMEMBERED == 0:
            self._evidence.clear()
        parameter, evidence = self._store.parameters.get(row.host, pair.name), self._evidence[row.host, pair.name]
        earlier = evidence.contents.setdefault(plain, content)
        if earlier.value == content.value:
            evidence.contents[plain] = content
            known = self._store.urls.find(plain) if parameter.is_session and content.value else None
            if known and known.state == State.GONE and not known.pending:
                self._contradict(parameter, plain, pair)
        elif earlier.digest == content.digest or (
            _are_alike(earlier, content) and "" in (earlier.value, content.value)
        ):
            self._repeat(row, plain, pair, parameter, evidence)
        elif not _are_alike(earlier, content):
            self._contradict(parameter, plain, pair)

    def _repeat(self, row: UrlRow, plain: str, pair: Pair, parameter: Parameter, evidence: Evidence) -> None:
        if parameter.is_session or not _may_become_session(parameter, pair, plain):
            return
        evidence.repeats.append(
            row.url if row.key != plain else f"{plain}{'&' if '?' in plain else '?'}{'='.join(pair)}"
        )
        referrer = self._store.urls.get(row.referrer_id)
        # A "next" link to the same page, or a link that passes its own page's value on, is how a calendar works.
        if referrer and not _is_stepping(referrer.key, plain, pair):
            evidence.referrers.add(referrer.id)
        different = {content.digest for content in evidence.contents.values()}
        is_likely = pair.is_likely_session and len(evidence.repeats) >= _LIKELY_REPEATS
        if is_likely or (len(evidence.referrers) >= _REFERRERS and len(different) >= _PAGES):
            parameter.is_session, parameter.tested, parameter.source = True, self._context.now, row.source
            parameter.urls, parameter.examples = len(evidence.repeats), evidence.repeats[:3]
            self._store.parameters.save(parameter)
            self._context.summary(row).note(_DROPPED(name=pair.name, host=row.host))

    def _contradict(self, parameter: Parameter, plain: str, pair: Pair) -> None:
        was_dropped = parameter.is_session and path_of(plain) not in parameter.kept_on
        self._keep(parameter, plain, pair)
        if was_dropped:
            self._evidence.pop((parameter.host, parameter.name), None)
            reconsider.restore_parameter(self._context, parameter)

    def _keep(self, parameter: Parameter, url: str, pair: Pair) -> None:
        """The parameter chooses the page on this path. On other paths it may still be a session id."""
        is_open = parameter.is_session or _may_become_session(parameter, pair, url)
        if is_open and path_of(url) not in parameter.kept_on:
            parameter.kept_on.append(path_of(url))
            self._store.parameters.save(parameter)


def _may_become_session(parameter: Parameter, pair: Pair, url: str) -> bool:
    """A parameter that chooses some page is never dropped, unless it looks like a session id on other paths."""
    if not pair.is_likely_session:
        return not parameter.kept_on
    return path_of(url) not in parameter.kept_on and len(parameter.kept_on) < _MAX_PATHS


def _is_stepping(referrer: str, plain: str, pair: Pair) -> bool:
    own: Iterable[Pair] = [each for each in pairs(referrer) if each.name == pair.name]
    return any(each == pair or without(referrer, each) == plain for each in own)


def _content(document: Document, value: str, pair: Pair) -> ValueSample:
    """A page may print its session id or the time, so these are left out."""
    text = TIMESTAMP.sub("", "\n".join([document.title, document.main or document.own_text, *document.alt]))
    if not pair.is_likely_session:
        text = re.sub(rf"\b{re.escape(pair.name)}\W{{1,2}}[\w%-]+", "", text)
        return ValueSample(value, zlib.crc32(text.encode(errors="replace")), "", None)
    text = re.sub(r"[\w%-]{8,}", lambda word: "" if _is_token(word[0]) else word[0], text)
    vocabulary = frozenset([word for word in words(text) if not word.isdigit()][:300])
    return ValueSample(value, zlib.crc32(text.encode(errors="replace")), document.title, vocabulary)


def _is_token(word: str) -> bool:
    return not word.isalpha() and TOKEN.fullmatch(word) is not None


def _are_alike(one: ValueSample, other: ValueSample) -> bool:
    """Whether they may be one page with a counter or an advertisement that changes at each fetch."""
    if one.vocabulary is None or other.vocabulary is None or one.title != other.title:
        return False
    return len(one.vocabulary & other.vocabulary) >= 0.7 * len(one.vocabulary | other.vocabulary)
