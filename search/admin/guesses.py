"""The `guesses` command: every guess in force, and the line that overrules it."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Sequence

from search import causes, urls
from search.causes import Cause
from search.discovery.guesses import MIRROR, SESSION_ID, SOFT_404, TRAP, is_trusted, keeps_parameter
from search.reports import Guess
from search.store.database import Database
from search.store.tables import Tables
from search.store.urls import UrlRow
from search.vertical import Source, Vertical

EXAMPLES = 3
_KINDS = {TRAP: "trap", MIRROR: "mirror", SOFT_404: "soft_404"}
_OVERRULE = Cause("overrule", "To overrule that guess, write %(line)s in [sources.%(source)s].")


def guesses(vertical: Vertical, db: Database) -> list[Guess]:
    """Those with the most URLs first. One that the vertical file already overrules is left out."""
    store = Tables(db)
    with db.transaction(write=False):
        return in_force(vertical, store)


def in_force(vertical: Vertical, store: Tables, host: str | None = None) -> list[Guess]:
    groups: dict[tuple[str, str, str, str], list[str]] = defaultdict(list)
    reasons = {}
    for source, url, reason, family in store.urls.held_by_guesses(host):
        kind = _KINDS.get(causes.cause_of(reason) or SESSION_ID)
        if kind and source in vertical.sources and not is_trusted(vertical.sources[source], url):
            group = kind, source, urls.server(url), (family or "") if kind == "trap" else ""
            groups[group].append(url)
            reasons[group] = reason
    # A mirror is a guess also while none of its pages waits.
    for source in vertical.sources:
        for mirror, original in store.hosts.mirrors(source).items():
            if host in (None, mirror) and not is_trusted(vertical.sources[source], f"https://{mirror}/"):
                groups.setdefault(("mirror", source, mirror, ""), [])
                reasons["mirror", source, mirror, ""] = MIRROR(host=mirror, original=original)
    found = []
    for group, held in groups.items():
        kind, source, server, _ = group
        line = _trust_line(vertical.sources[source], _patterns(held) if kind == "trap" else [f"{server}/*"])
        found.append(Guess(kind, source, server, reasons[group], len(held), tuple(held[:EXAMPLES]), line))
    for each in store.parameters.session_ids():
        owner = vertical.sources.get(each.source or "")
        if owner and host in (None, each.host) and not keeps_parameter(owner, each.name):
            line, reason = _keep_line(owner, each.name), SESSION_ID(name=each.name)
            found.append(Guess("session_id", owner.name, each.host, reason, each.urls, tuple(each.examples), line))
    return sorted(found, key=lambda guess: (-guess.urls, guess.source, guess.host, guess.overrule))


def how_to_overrule(source: Source, row: UrlRow) -> str:
    """A sentence for `why`, or "" if no guess holds the URL back."""
    if isinstance(row.reason, causes.Reason) and row.cause == SESSION_ID and "name" in row.reason.details:
        return _OVERRULE(line=_keep_line(source, str(row.reason.details["name"])), source=source.name)
    if row.cause not in _KINDS:
        return ""
    pattern = _patterns([row.url]) if row.cause == TRAP else [f"{row.host}/*" if row.cause == MIRROR else row.url]
    return _OVERRULE(line=_trust_line(source, pattern), source=source.name)


def common_start(texts: Sequence[str]) -> str:
    return os.path.commonprefix(texts)  # noqa: RUF071 - By characters, as patterns match.


def _patterns(held: Sequence[str]) -> list[str]:
    """What the URLs start with, up to their first number: https://a.example/days/2026/03 gives a.example/days/*."""
    by_step = defaultdict(list)
    for path in map(urls.path_and_query, held):
        by_step[re.split(r"[/?\d]", path[1:])[0]].append(path)
    starts = {re.split(r"[\d*]", common_start(paths))[0] for paths in by_step.values()}
    cut = sorted({re.sub(r"[^/?=]*$", "", start) or "/" for start in starts})
    return [f"{urls.server(held[0])}{start}*" for start in (cut if len(cut) <= EXAMPLES else ["/"])]


def _trust_line(source: Source, patterns: list[str]) -> str:
    return f"trust = {json.dumps([*source.trust, *patterns], ensure_ascii=False)}"


def _keep_line(source: Source, name: str) -> str:
    return f"keep_params = {json.dumps([*source.keep_params, name], ensure_ascii=False)}"
