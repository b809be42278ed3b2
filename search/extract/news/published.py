"""When an article was published. A page has many other dates: today's in its masthead, and those of its comments."""

import math
import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta, timezone
from functools import cached_property
from urllib.parse import urlsplit

import lxml.html
from lxml import etree

from search.extract import dates, language, timestamps
from search.extract.blocks import HEADINGS, Block, Element, is_beside_the_article, joined
from search.extract.markup import Markup
from search.extract.text import is_sentence, word_count
from search.vertical.keys import DAY

_UPDATED = re.compile(r"\W*(last |zuletzt )?(updated|modified|aktualisiert|geändert)", re.IGNORECASE)
_PUBLISHED = re.compile(r"(first )?published|posted|veröffentlicht|erschienen|publié|publicado|pubblicato", re.I)
_CREDIT = re.compile(rf"(by|von) |{_PUBLISHED.pattern}", re.IGNORECASE)
_OTHER_META = re.compile("image|copyright|expir", re.IGNORECASE)
_LONGEST_LABEL = 120
_LINES_READ = 400
_LIKELY_OFFSETS = (1, 2, 3, *range(-1, -11, -1))  # Hours. A day shown still later is more often that of an update.


def published(markup: Markup, headline: str, now: float, *, is_listed: bool = False) -> datetime | None:
    """What the page states for machines, else what it shows. A page that states the future has no date.

    `is_listed` says that a feed or sitemap gives a date, which is surer than one far from the headline.
    """
    shown = _ShownDates(markup, headline, now)
    if stated := markup.published(now):
        is_utc = stated.utcoffset() == timedelta(0)
        return _in_local_time(stated, next(shown.near_the_headline(), None) or shown.in_the_url()) if is_utc else stated
    if any(dates.believable(moment, math.inf) for moment in markup.stated_dates):
        return None
    moment = next(shown.near_the_headline(), None) or shown.in_the_markup()
    if moment is None and not is_listed:
        moment = next(shown.elsewhere(), None)
    return moment if moment and dates.believable(moment, now) else None


def _in_local_time(moment: datetime, shown: datetime | None) -> datetime:
    """Many sites state UTC to machines. The time or the day that they show to people tells their own zone."""
    if shown is None or moment.time() == time() or shown.date() == moment.date():
        return moment
    ahead = shown.replace(second=0, tzinfo=None) - moment.replace(second=0, tzinfo=None)
    is_exact = shown.time() != time() and abs(ahead) <= timedelta(hours=14) and not ahead % timedelta(minutes=30)
    offsets = [ahead] if is_exact else [timedelta(hours=hours) for hours in _LIKELY_OFFSETS]
    local = (moment.astimezone(timezone(offset)) for offset in offsets)
    return next((each for each in local if each.date() == shown.date()), moment)


class _ShownDates:
    def __init__(self, markup: Markup, headline: str, now: float) -> None:
        self._markup, self._now = markup, now
        places = (block for block in markup.blocks if headline in block.text)
        self._headline = min(places, key=_unlike_a_headline, default=markup.headline)
        at = markup.blocks.index(self._headline) if self._headline else 0
        self._above, self._below = markup.blocks[max(0, at - 2) : at][::-1], markup.blocks[at + 1 :][:_LINES_READ]

    @cached_property
    def _language(self) -> str | None:
        return language.tag(joined(self._markup.content), self._markup.language)

    def near_the_headline(self) -> Iterator[datetime]:
        """In the short lines next to it, in those that say "published", and at its own start."""
        if (headline := self._headline) is None:
            return
        article = next(headline.element.iterancestors("article"), None)
        for block in (*self._below[:5], *self._above, *(each for each in self._below if _PUBLISHED.match(each.text))):
            is_inside = article in block.lineage
            is_wanted = (is_inside or not block.chrome or headline.chrome) and not _UPDATED.match(block.text)
            moment = self._date_of(block) if is_wanted else None
            if moment and (is_inside or block not in self._above or not self._is_today(moment)):
                yield moment
        if headline.text[0].isdigit() and (moment := dates.search(headline.text[:20], self._language)):
            yield moment

    def elsewhere(self) -> Iterator[datetime]:
        """In any short line of the article that is no link to another one, and then in a header by the headline."""
        lines = (block for block in self._below if not block.chrome or _is_in_an_article(block.element))
        yield from filter(None, (self._date_of(block) for block in lines if not block.is_link))
        around = filter(None, map(self._date_of, (*self._below[:10], *self._above)))
        yield from (moment for moment in around if not self._is_today(moment))

    def in_the_url(self) -> datetime | None:
        return dates.search(urlsplit(self._markup.url).path, None)

    def in_the_markup(self) -> datetime | None:
        from htmldate import find_date

        markup = self._markup
        tree = lxml.html.document_fromstring(etree.tostring(markup.root, method="html", encoding="unicode"))
        for element in [element for element in tree.iter() if _has_other_dates(element)]:
            element.clear(keep_tail=True)
        # The extensive search always finds some date, which is a guess.
        day = find_date(tree, extensive_search=False, original_date=True, url=markup.url, max_date="2999-01-01")
        if (moment := dates.parse(day)) is None or not self._is_today(moment):
            return moment
        # Today's date may be that of the masthead, or of the moment at which the page was made.
        confirmed = filter(None, (self.in_the_url(), *self.elsewhere()))
        return next((other for other in confirmed if other.date() == moment.date()), None)

    def _date_of(self, block: Block) -> datetime | None:
        text = block.text
        is_prose = is_sentence(text) and word_count(text) > 6 and not _CREDIT.match(text)
        if is_prose or len(text) > _LONGEST_LABEL:
            return None
        times = (each for each in block.element.iter("time") if "".join(each.itertext()).strip()[:8] in text)
        stated = (dates.parse(each.get("datetime")) for each in times if not is_beside_the_article(each))
        moment, written = next(filter(None, stated), None), dates.search(text, self._language)
        if not (moment or written) or is_beside_the_article(block.element):
            return None
        return _in_local_time(moment, written) if moment and moment.utcoffset() == timedelta(0) else moment or written

    def _is_today(self, moment: datetime) -> bool:
        """In any time zone."""
        return timestamps.seconds(moment) > self._now - 1.5 * DAY


def _unlike_a_headline(block: Block) -> tuple[bool, bool]:
    return block.element.tag != "h1", block.is_link or block.element.tag not in HEADINGS


def _has_other_dates(element: Element) -> bool:
    if element.tag == "meta":
        return any(_OTHER_META.search(element.get(key, "")) for key in ("name", "property", "itemprop"))
    if element.tag in ("title", "h1"):
        return True
    if element.tag in ("header", "footer"):
        return element.find(".//h1") is None and not _is_in_an_article(element)
    return element.tag in ("aside", "nav", "div", "section", "ol", "ul") and is_beside_the_article(element)


def _is_in_an_article(element: Element) -> bool:
    return next(element.iterancestors("article", "main"), None) is not None
