"""The passages that best answer a query, for quoting to a language model."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from search import urls
from search.errors import QueryError
from search.passages import MOST_CHARS, MOST_PASSAGES, Cut, cuts, tidied
from search.rank.nearby import Nearby
from search.rank.pages import MatchedPage, Pages
from search.rank.retrieval import Found
from search.rank.sections import link
from search.rank.snippets import whole_words
from search.results import Passage

DOCUMENTS = 100  # So many of the best hits may give passages.

_WORTH_QUOTING = 0.2  # A further passage of a document fits the query at least so well as its best one.
_COSINE_RANGE = 0.2  # A passage that is so much less near than its document's nearest gets nothing for meaning.
_SHORTEST = 200  # Characters. A further passage is not cut shorter to fit.


class Candidate(NamedTuple):
    passage: Passage
    focus: int  # Where in its text the best match starts.

    def shortened(self, length: int) -> "Candidate":
        """Around the focus, in whole words where the script has spaces."""
        text = self.passage.text
        if len(text) <= length:
            return self
        start = max(0, min(self.focus - length // 4, len(text) - length))
        start = (text.find(" ", start - 1, self.focus) + 1 or start) if start else 0
        return Candidate(replace(self.passage, text=whole_words(text, start, length)), self.focus - start)


def check_bounds(limit: int, max_chars: int) -> None:
    for name, value, most in (("limit", limit, MOST_PASSAGES), ("max_chars", max_chars, MOST_CHARS)):
        if not 0 <= value <= most:
            raise QueryError(f"{name} is {value}, and must be from 0 to {most:,}.")


def candidates(hits: Sequence[Found], pages: Pages, nearby: Nearby | None, limit: int) -> list[Candidate]:
    """Best first. A document's best passage has the document's score, so the later hits are seldom read."""
    by_text: dict[str, Candidate] = {}
    best: list[Candidate] = []
    for hit in hits:
        if best[limit - 1 :] and best[limit - 1].passage.score >= hit.score:
            break
        for page in pages.read([hit.id]):
            for each in itertools.islice(_of_document(page, hit.score, nearby), limit):
                by_text.setdefault(each.passage.text, each)
        best = sorted(by_text.values(), key=lambda each: -each.passage.score)[:limit]
    return best


def merged(lists: Iterable[list[Candidate]]) -> Iterator[Candidate]:
    """Those of several verticals, by rank. A document gives passages from the first vertical that offers it."""
    offered_by: dict[str, int] = {}
    texts: set[str] = set()
    for row in itertools.zip_longest(*lists):
        for place, each in enumerate(row):
            is_new = each and each.passage.text not in texts
            if is_new and offered_by.setdefault(urls.key(each.passage.url), place) == place:
                texts.add(each.passage.text)
                yield each


def within(found: Iterable[Candidate], max_chars: int) -> list[Passage]:
    """As many as fit. The last may be cut."""
    kept: list[Passage] = []
    for each in found:
        if len(each.passage.text) > max_chars < (_SHORTEST if kept else 1):
            break
        kept.append(each.shortened(max_chars).passage)
        max_chars -= len(kept[-1].text)
    return kept


def _of_document(page: MatchedPage, score: float, nearby: Nearby | None) -> Iterator[Candidate]:
    document = page.stored.document
    if document.noarchive or document.nosnippet or document.max_snippet == 0:
        return
    quotable = page.prepared.quotable_text
    for cut, fit in _fitting(page, nearby):
        if not (text := tidied(quotable[cut.start : cut.end])):
            continue
        window = page.finder.window(page.finder.highlighter.matches(text))
        headings = document.quotable_headings(cut.section)
        opens = document.shown_on or link(document.url, cut.section)
        passage = Passage(document.url, opens, document.title, headings, text, score * fit)
        found = Candidate(passage, window[0].start if window else 0)
        if document.max_snippet is not None:
            yield found.shortened(document.max_snippet)
            return
        yield found


def _fitting(page: MatchedPage, nearby: Nearby | None) -> list[tuple[Cut, float]]:
    """The passages worth quoting, best first, each with how well it fits beside the best. Else the first one."""
    document = page.stored.document
    by_section = {cut.as_section: cut for cut in cuts(document)}
    fits = dict.fromkeys(by_section.values(), 0.0)
    matched = page.finder.ranked(page.prepared, list(by_section))
    cosines, weight = (nearby.cosines(page.stored), nearby.weight) if nearby else ({}, 0.0)
    for each in matched:
        words = each.score / max(1.0, matched[0].score)
        fits[by_section[each.section]] += words * (1 - weight if cosines else 1)
    least = max(cosines.values(), default=0) - _COSINE_RANGE
    for cut in cosines.keys() & fits.keys():
        fits[cut] += weight * max(0.0, cosines[cut] - least) / _COSINE_RANGE
    text = page.prepared.own_text
    for cut, below in itertools.pairwise(list(fits)):  # A heading alone answers nothing. The text below it may.
        if tuple(text[cut.start : cut.end].splitlines()) == cut.section.headings[-1:]:
            fits[below] = max(fits[below], fits.pop(cut))
    if not (best := max(fits.values(), default=0)):
        return [(cut, 1.0) for cut in list(fits)[:1]]
    worth = [(cut, fit / best) for cut, fit in fits.items() if fit >= _WORTH_QUOTING * best]
    return sorted(worth, key=lambda pair: -pair[1])
