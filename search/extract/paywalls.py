"""Paywalls: whether an article has one, and where its teaser ends and the sales text begins."""

import re

from search.extract.blocks import Block, names
from search.extract.markup import Markup

_LONGEST_PITCH = 2000
_BOX = re.compile(
    r"pay-?_?wall|reg-?wall|piano-offer|subscri\w+[-_](wall|gate|barrier|prompt|only)|paid-?barrier", re.I
)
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
    r"|(jetzt )?weiterlesen mit\b|jetzt [^.]{0,30}abonnieren und [^.]{0,20}weiterlesen|sie (sind|haben) (bereits|schon) [^.]{0,20}abo"
    r"|dieser (artikel|inhalt|beitrag) ist [^.]{0,30}(für abonnent|kostenpflichtig)|um (den artikel )?weiterzulesen"
    r"|lesen sie (diesen artikel |den ganzen artikel |weiter )mit|(bereits|schon) abonnent(in)?\?"
    r"|(la suite de )?cet article est réservée? aux abonnés|il vous reste [\d.,]+ ?% de cet article|déjà abonné"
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
    boxes = [box for box in markup.root.iter("div", "section", "aside", "p") if _BOX.search(names(box))]
    for box in boxes:
        inside = set(box.iter())
        blocks = [block for block in markup.blocks if block.element in inside]
        selling = sum(len(block.text) for block in blocks if _SALES.search(block.text))
        size = sum(len(block.text) for block in blocks)
        if 0.4 * size < selling and size < _LONGEST_PITCH and box.find(".//h1") is None:
            return blocks
    return []


def teaser(text: str) -> str | None:
    """The text before a closing demand to subscribe, if there is such a demand."""
    start = max(0, len(text) - _LONGEST_PITCH)
    lines = text[start:].split("\n")
    for number, line in enumerate(lines):
        if gate := _GATE.search(line):
            return (text[:start] + "\n".join([*lines[:number], line[: gate.start()]])).strip()
    return None


def without_pitch(text: str) -> str:
    """For an article known to be paywalled, where any closing talk of subscriptions is sales text."""
    lines = text.split("\n")
    while (
        len(lines) > 1 and len(lines[-1]) < 400 and re.search(r"subscri|abonn|\babo\b|suscri|abbona", lines[-1], re.I)
    ):
        lines.pop()
    return "\n".join(lines)
