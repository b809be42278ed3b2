"""Paywalls: whether an article has one, and where its teaser ends and the sales text begins."""

import re
from collections.abc import Iterator

from search.extract.blocks import HEADINGS, Block, Element, names
from search.extract.markup import Markup

_LONGEST_PITCH = 2000
_PITCH = re.compile(
    r"^(subscribe|become a|unlock|start your|get (unlimited|full)|abonnez|suscríbete|jetzt .{0,40}(testen|abonnieren))"
    r"|cancel any ?time|unlimited (digital )?access|(jederzeit|monatlich) kündbar|(unbegrenzte[nr]|voller) zugriff",
    re.IGNORECASE,
)
_BOX_TAGS = ("div", "section", "aside", "p")
_BOX = re.compile(
    r"pay-?_?wall|reg-?wall|piano-offer|subscri\w+[-_](wall|gate|barrier|prompt|only)|paid-?barrier", re.I
)
_OFFER = re.compile(r"offer|subscribe|upsell|barrier|\babo\b", re.IGNORECASE)
_SELLING_VOICE = re.compile(r"^[^\"“„«]*\b(our|your?|unsere?n?|sie)\b", re.IGNORECASE)
_SALES = re.compile(
    r"subscri|abonn|\babo\b|suscri|abbona|assin[ae]|(log|sign) ?in|unlimited|trial|per month|[€$£]", re.I
)
_GATE = re.compile(
    r"(?:^|(?<=[.!?…] ))(?:"
    r"(please )?(subscribe|sign up|register|(log|sign) in|become a (member|subscriber))\b[^.]{0,50}"
    r" to (continue|keep|read|unlock) ?(reading|on\b|the (full|rest|whole)|this (article|story)|[.!]|$)"
    r"|to (continue reading|keep reading|read (on|the (full|rest|whole)))[^.]{0,60}(subscri|(log|sign) in|register)"
    r"|(continue|keep) reading[^.]{0,30}(subscri|free trial)|unlock this (article|story)"
    r"|(the rest of )?this (article|story|content|post) is (only |available |exclusive(ly)? |reserved )*(for|to)"
    r" (our |paid |paying |premium )*(subscribers|members)"
    r"|you(.ve| have) (reached|read|used) [^.]{0,30}(free (articles|stories)|article limit)"
    r"|already (a subscriber|have a subscription)\?|(for )?subscribers only[.!]?$"
    r"|(jetzt )?weiterlesen mit\b|jetzt [^.]{0,30}abonnieren und [^.]{0,20}weiterlesen"
    r"|sie (sind|haben) (bereits|schon) [^.]{0,20}abo"
    r"|dieser (artikel|inhalt|beitrag) ist [^.]{0,30}(für abonnent|kostenpflichtig)|um (den artikel )?weiterzulesen"
    r"|lesen sie (diesen artikel |den ganzen artikel |weiter )mit|(bereits|schon) abonnent(in)?\?"
    r"|(la suite de )?cet article est réservée? aux abonnés|il vous reste [\d.,]+ ?% de cet article"
    r"|déjà abonné|pour lire la suite"
    r"|suscríbete para seguir leyendo|contenido exclusivo para suscriptores|abbonati per (continuare|leggere)"
    r")",
    re.IGNORECASE,
)


def is_declared(markup: Markup) -> bool:
    """By schema.org's isAccessibleForFree or Open Graph's content tier."""
    values = [item.get("isAccessibleForFree") for item in markup.items] + [markup.meta.get("isaccessibleforfree")]
    is_locked = markup.meta.get("article:content_tier", "").lower() == "locked"
    return is_locked or any(str(value).lower().endswith("false") for value in values)


def sales_text(markup: Markup) -> list[Block]:
    """The blocks that ask for money. Publishers also name the paid text itself "paywall", so the name is not enough."""
    boxes: dict[Element, list[Block]] = {box: [] for box in markup.root.iter(*_BOX_TAGS) if _BOX.search(names(box))}
    for block in markup.blocks if boxes else ():
        for box in boxes.keys() & block.lineage:
            boxes[box].append(block)
    for box, blocks in boxes.items():
        has_button = box.find(".//button") is not None or any(block.is_link for block in blocks)
        selling = sum(
            len(block.text) for block in blocks if _SALES.search(block.text) or (has_button and _is_pitch(block))
        )
        size = sum(len(block.text) for block in blocks)
        if 0.4 * size < selling and size < _LONGEST_PITCH and box.find(".//h1") is None:
            return blocks
    return []


def without_offer(blocks: list[Block], *, is_declared: bool) -> list[Block]:
    """Without the box that follows a teaser to ask for money, whatever else it says and in whichever language."""
    teaser, start = set(blocks[0].lineage if blocks else ()), len(blocks)
    size = 0
    while start > 1 and (size := size + len(blocks[start - 1].text)) < _LONGEST_PITCH:
        start -= 1
    for number, block in enumerate(blocks[start:], start):
        boxes = [element for element in block.lineage if element not in teaser and element.tag != "p"]
        is_named = is_declared and any(_OFFER.search(names(box)) for box in boxes)
        if boxes and (is_named or _GATE.search(block.text)):
            first = next(place for place, other in enumerate(blocks) if boxes[0] in other.lineage)
            opening = [*blocks[first:number], *([] if is_named or _GATE.match(block.text) else [block])]
            return blocks[:first] if first and all(map(_is_pitch, opening)) else blocks
    return blocks


def _is_pitch(block: Block) -> bool:
    """Sales text speaks for the publisher and to the reader, which a report does only in quotations."""
    return block.element.tag in HEADINGS or _SELLING_VOICE.search(block.text) is not None


def before_the_gate(text: str) -> str | None:
    """The teaser before a closing demand to subscribe, if there is such a demand."""
    for start, line in _closing_lines(text):
        if gate := _GATE.search(line):
            return text[: start + gate.start()].strip()
    return None


def without_pitch(text: str) -> str:
    """For an article known to be paywalled, where a closing offer of any wording is sales text."""
    return next((text[:start].strip() for start, line in _closing_lines(text) if start and _PITCH.search(line)), text)


def _closing_lines(text: str) -> Iterator[tuple[int, str]]:
    return ((line.start(), line[0]) for line in re.finditer(".+", text) if line.end() > len(text) - _LONGEST_PITCH)
