"""Pages that have no new word, and still say something of their own: a weather report, a part's sizes, a score.

Numbers that follow from the URL, lead to the next pages or change at each fetch say nothing. Nor does another order
or choice of known items, as in a sorted list.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple
from urllib.parse import unquote

from search import urls
from search.dedup.words import is_figure, url_words, words
from search.discovery import reconsider
from search.discovery.novelty import DATE, MAX_CHARACTERS, STAMP, SeenContent, is_dated
from search.discovery.shapes import first_step
from search.document import Document
from search.ingest.context import CrawlContext
from search.model import Link
from search.store.urls import Tier, UrlRow

LIMIT = 4000  # In one section of a host and one crawl, for pages that may be computed without end.
_RECURRENCES = 20
_REFETCH_AT = frozenset(30 * 4**power for power in range(10))
_MAX_ITEMS = 600
_SENTENCE_WORDS, _MAX_SENTENCES = 6, 20
_PAGE_SIZES = (1, 5, 10, 12, 15, 20, 24, 25, 30, 40, 50, 100)
_ITEM_END = re.compile(r"[\n;|·•]|, (?!\d{4}\b)")
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_DIGITS = re.compile(r"\d{1,18}")
_CITED = re.compile(r"\d{3,18}")
_DAY = re.compile(r"(?<!\d)(\d{4})\D?(\d\d)\D?(\d\d)(?!\d)")


class Figure(NamedTuple):
    label: str  # The two words before it.
    value: str
    item: str  # The line, or the part of a line, in which it stands.
    is_stamp: bool = False  # A date, a time of day or a long id.


class FirstFetch(NamedTuple):
    url_id: int
    figures: list[Figure]
    is_entry: bool


@dataclass(slots=True)
class FolderCounts:
    """Counts of the pages below one first step of a host's paths that were new only by their values."""

    pages: int = 0
    different: int = 0
    limited: int = 0
    sample: FirstFetch | None = None


class Values:
    def __init__(self, context: CrawlContext, seen: SeenContent) -> None:
        self._context = context
        self._seen = seen
        self._sections: dict[tuple[str, str], FolderCounts] = defaultdict(FolderCounts)
        self._refetched: dict[int, FirstFetch] = {}
        self._counters: dict[str, set[str]] = defaultdict(set)  # By host, the labels of figures such as "Visitor 812".

    def are_new(self, row: UrlRow, document: Document, links: Sequence[Link], *, is_listed: bool) -> bool:
        """An *entry* of a list is told from the next by any detail. A page that may be a calendar's needs figures."""
        is_entry = is_listed and not is_dated(row.url) and not DATE.search(document.title)
        items, section = _items(document), self._sections[row.host, first_step(row.url)]
        figures = self._figures(row, items, links, is_entry=is_entry)
        wordings = _wordings(row.url, items)
        wording = list(filter(None, map(wordings.get, items)))
        has_known_form = not self._seen.is_new(row.url, ["form", *_form(wording)])
        facts = [f"{wordings.get(each.item)} {each.value}" for each in figures] + _references(row.url, links)
        if has_known_form:
            facts += _wordings(row.url, _sentences(document, links)).values()
        has_new_item = self._seen.has_any_new(row.url, facts)
        has_new_wording = is_entry and self._seen.is_new(row.url, ["wording", *wording])
        if not (has_new_item or (has_known_form and (has_new_wording or self._may_recur(row, figures, section)))):
            return False
        section.pages += 1
        section.different += has_new_item
        self._look_for_counters(section, FirstFetch(row.id, figures, is_entry))
        if is_entry and not all(figure.is_stamp for figure in figures):
            return True
        section.limited += 1
        return section.limited <= LIMIT

    def mistaken(self, row: UrlRow, document: Document, links: Sequence[Link]) -> int:
        """After a second fetch: how many pages were taken for new, though their figures turn out to be counters."""
        first = self._refetched.pop(row.id, None)
        if first is None:
            return 0
        again = self._figures(row, _items(document), links, is_entry=first.is_entry)
        counters = {label for label, _ in _pairs(first.figures) - _pairs(again)}
        if not counters:
            return 0
        self._counters[row.host] |= counters
        section = self._sections[row.host, first_step(row.url)]
        section.different = 0
        return min(section.pages, min(_REFETCH_AT))

    def _figures(self, row: UrlRow, items: list[str], links: Sequence[Link], *, is_entry: bool) -> list[Figure]:
        found = [each for each in own_figures(row.url, items, links) if each.label not in self._counters[row.host]]
        return [each for each in found if is_entry or not each.is_stamp]

    def _may_recur(self, row: UrlRow, figures: list[Figure], section: FolderCounts) -> bool:
        """Real readings recur, as when a river stands at 104 cm again. The more they vary, the more often they may."""
        values = [figure.value for figure in figures]
        times = range(min(section.different, _RECURRENCES) + 1) if values else ()
        return any(self._seen.is_new(row.url, ["figures", *values, str(time)]) for time in times)

    def _look_for_counters(self, section: FolderCounts, page: FirstFetch) -> None:
        """Now and then have the page before this one fetched again."""
        earlier, section.sample = section.sample, page if section.pages + 1 in _REFETCH_AT and page.figures else None
        row = self._context.store.urls.get(earlier.url_id) if earlier else None
        if earlier and row and row.due is not None:
            self._refetched[row.id] = earlier
            reconsider.fetch_whole(self._context, row, Tier.ROOT)


def own_figures(url: str, items: list[str], links: Sequence[Link]) -> list[Figure]:
    """Without numbers that follow from the URL, those in links, and runs such as the days of a month."""
    echoes, address = _echoes(url), unquote(url)
    in_links = Counter(number for link in links for number in _NUMBER.findall(STAMP.sub(" ", link.text)))
    stamps: list[Figure] = []
    numbers: list[Figure] = []
    for previous, item in zip(["", *items], items, strict=False):
        if _DIGITS.search(item):
            for match in STAMP.finditer(item):
                stamps.append(Figure(_label(previous, match), match[0], "", is_stamp=True))
            plain = STAMP.sub(" ", item)
            numbers += [Figure(_label(previous, match), match[0], item) for match in _NUMBER.finditer(plain)]
    whole = [int(each.value) if _DIGITS.fullmatch(each.value) else -9 for each in numbers]
    starts = [at for at in range(len(whole) - 3) if whole[at : at + 4] == list(range(whole[at], whole[at] + 4))]
    in_runs = {at + step for at in starts for step in range(4)}
    found = [
        stamp for stamp in stamps if stamp.value not in address and not any(stamp.value in link.text for link in links)
    ]
    for at, figure in enumerate(numbers):
        in_links[figure.value] -= 1
        if in_links[figure.value] < 0 and at not in in_runs and not _is_echo(figure.value, echoes):
            found.append(figure)
    return found


def _references(url: str, links: Sequence[Link]) -> list[str]:
    """The numbers by which the page cites something outside its section, such as a link "#4711" to /bugs/4711."""
    echoes, section = _echoes(url), f"{urls.origin(url)}/{first_step(url).partition('0')[0]}"
    others = [link for link in links if not link.url.startswith(section) and _CITED.search(link.text)]
    cited = [(number, link.url) for link in others for number in _CITED.findall(STAMP.sub(" ", link.text))]
    return [
        f"cites {number}" for number, to in cited if number in to and int(number) not in echoes and not is_dated(to)
    ]


def _sentences(document: Document, links: Sequence[Link]) -> list[str]:
    """Lines of prose with no link, and with no number, which may be part of a date in a language that is not known."""
    lines = map(str.strip, document.own_text[:MAX_CHARACTERS].splitlines())
    prose = [line for line in lines if line.endswith(".") and len(line.split()) >= _SENTENCE_WORDS][:_MAX_SENTENCES]
    anchors = {link.text.strip() for link in links} - {""}
    return [line for line in prose if not _DIGITS.search(STAMP.sub("", line)) and not any(a in line for a in anchors)]


def _items(document: Document) -> list[str]:
    text = "\n".join([document.title, *document.alt, document.own_text])[:MAX_CHARACTERS]
    return list(filter(None, map(str.strip, _ITEM_END.split(text))))[:_MAX_ITEMS]


def _wordings(url: str, items: list[str]) -> dict[str, str]:
    """Each item without its figures and the words of the URL."""
    echo = url_words(url)
    found = {item: words(STAMP.sub(" ", item) if _DIGITS.search(item) else item) for item in items}
    return {item: " ".join(word for word in found[item] if word not in echo and not is_figure(word)) for item in found}


def _form(wording: list[str]) -> list[str]:
    """What stays the same when a table is filled in with other values: the word that starts each row."""
    rows = [item for item, count in Counter(wording).items() if count == 1]
    starts = [row.partition(" ")[0] for row in rows]
    counts = Counter(starts)
    return [start if counts[start] == 1 else row for start, row in zip(starts, rows, strict=True)]


def _pairs(figures: list[Figure]) -> set[tuple[str, str]]:
    return {(figure.label, figure.value) for figure in figures}


def _label(previous: str, match: re.Match[str]) -> str:
    before = f"{previous[-80:]} {match.string[max(0, match.start() - 80) : match.start()]}"
    return _NUMBER.sub("#", " ".join(before.split()[-2:]))


def _is_echo(number: str, echoes: set[int]) -> bool:
    return echoes.issuperset(map(int, _DIGITS.findall(number)))


def _echoes(url: str) -> set[int]:
    """The numbers of a URL, and what follows from them: a date's week, or "41 to 50" and "page 6" from ?page=5."""
    path = unquote(urls.path_and_query(url))
    numbers = [int(digits) for digits in _DIGITS.findall(path)]
    echoes = set(numbers)
    if match := _DAY.search(path):
        with suppress(ValueError):
            echoes |= {int(number) for number in f"{date(*map(int, match.groups())):%Y %m %d %j %U %V %W}".split()}
    for last in numbers[-1:]:
        echoes |= {last - 1, last + 1}
        for size in _PAGE_SIZES if last > 31 else ():
            echoes |= {last + size, *((last + step) * size + first for step in (-1, 0, 1) for first in (0, 1))}
    return echoes
