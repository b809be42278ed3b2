"""When an article was published. A page has many other dates: today's in its masthead, and those of its comments."""

import math
import re
from collections.abc import Iterator
from datetime import datetime

import lxml.html
from lxml import etree

from search.extract import dates
from search.extract.blocks import HEADINGS, Block, Element, is_beside_the_article
from search.extract.markup import Markup
from search.extract.text import is_sentence, word_count
from search.vertical.keys import DAY

_UPDATED = re.compile(r"(last |zuletzt )?(updated|modified|aktualisiert|geändert)", re.IGNORECASE)
_PUBLISHED = re.compile(r"(first )?published|posted|veröffentlicht|erschienen|publié|publicado|pubblicato", re.I)
_CREDIT = re.compile(rf"(by|von) |{_PUBLISHED.pattern}", re.IGNORECASE)
_OTHER_META = re.compile("image|copyright|expir", re.IGNORECASE)
_LONGEST_LABEL = 120


def published(markup: Markup, headline: str, now: float) -> datetime | None:
    """What the page states for machines, else what it shows. A page that states the future has no date."""
    if (moment := markup.published(now)) is not None:
        return moment
    if any(dates.believable(moment, math.inf) for moment in markup.stated_dates):
        return None
    places = [number for number, block in enumerate(markup.blocks) if headline in block.text]
    at = min(places, key=lambda number: _unlike_a_headline(markup.blocks[number]), default=None)
    day = next(_date_lines(markup, at, now), None) or _day_in_the_markup(markup, at or 0, now)
    times = (time.get("datetime", "") for time in markup.root.iter("time") if not is_beside_the_article(time))
    moment = dates.parse(next((time for time in times if day and time.startswith(day)), day))
    return moment if moment and dates.believable(moment, now) else None


def _unlike_a_headline(block: Block) -> tuple[bool, bool]:
    return block.element.tag != "h1", block.is_link or block.element.tag not in HEADINGS


def _date_lines(markup: Markup, at: int | None, now: float) -> Iterator[str]:
    """The days in short lines next to the headline, in those that say "published", and at the headline's start."""
    if at is None:
        return
    headline, below = markup.blocks[at], markup.blocks[at + 1 :]
    article = next(headline.element.iterancestors("article"), None)
    above = markup.blocks[max(0, at - 2) : at][::-1]
    for block in (*below[:5], *above, *(block for block in below if _PUBLISHED.match(block.text))):
        is_own = article in block.lineage or not block.chrome or headline.chrome
        day = _day_of(block, markup) if is_own else None
        if day and not (block in above and article not in block.lineage and _is_today(day, now)):
            yield day
    if headline.text[0].isdigit() and (moment := dates.search(headline.text[:20], markup.language)):
        yield moment.date().isoformat()


def _day_of(block: Block, markup: Markup) -> str | None:
    is_prose = is_sentence(block.text) and word_count(block.text) > 6 and not _CREDIT.match(block.text)
    if (
        is_prose
        or len(block.text) > _LONGEST_LABEL
        or _UPDATED.match(block.text)
        or is_beside_the_article(block.element)
    ):
        return None
    times = (time for time in block.element.iter("time") if "".join(time.itertext()).strip()[:8] in block.text)
    stated = (time.get("datetime", "")[:10] for time in times if not is_beside_the_article(time))
    moment = next(filter(None, map(dates.parse, stated)), None) or dates.search(block.text, markup.language)
    return moment.date().isoformat() if moment else None


def _day_in_the_markup(markup: Markup, at: int, now: float) -> str | None:
    from htmldate import find_date

    tree = lxml.html.document_fromstring(etree.tostring(markup.root, method="html", encoding="unicode"))
    for element in [element for element in tree.iter() if _has_other_dates(element)]:
        element.clear(keep_tail=True)
    # The extensive search always finds some date, which is a guess.
    day = find_date(tree, extensive_search=False, original_date=True, url=markup.url, max_date="2999-01-01")
    if not day or not _is_today(day, now) or day.replace("-", "") in re.sub(r"\D", "", markup.url):
        return day
    own = (block for block in markup.blocks[at:] if not block.chrome or _is_in_an_article(block.element))
    return day if any(_day_of(block, markup) == day for block in own) else None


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


def _is_today(day: str, now: float) -> bool:
    """In any time zone."""
    return (dates.stated(day, math.inf) or 0) > now - 1.5 * DAY
