"""The text of a message. Titles come from other people's pages, so in every form they stay plain text."""

import html
import re
from collections.abc import Sequence
from urllib.parse import quote

from search.store.alerts import AlertMatch

_MAX_TITLE_LENGTH = 200
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MARKDOWN = re.compile(r"[\\`*_~\[\]()#|!$:]")


def new_matches(count: int) -> str:
    return f"{count:,} new match{'' if count == 1 else 'es'}"


def one_line(text: str) -> str:
    """With no line break to start another header, and nothing that a terminal would obey."""
    return _CONTROLS.sub("", " ".join(text.split()))


def excerpt(text: str, position: int, length: int) -> str:
    """About `length` characters that begin a few words before `position`."""
    start = text.find(" ", position - length // 4, position) + 1 or position if position > length // 4 else 0
    part = text[start : start + length]
    ending = part if start + length >= len(text) else part.rsplit(" ", 1)[0] + " …"
    return one_line(("… " if start else "") + ending)


def plain(heading: str, matches: Sequence[AlertMatch]) -> str:
    lines = [one_line(heading), ""]
    for match in matches:
        details = [match.url, one_line(match.snippet), *(f"also at {url}" for url in match.copies)]
        lines += [_headline(match), *(f"  {detail}" for detail in details if detail), ""]
    return "\n".join(lines)


def slack(heading: str, matches: Sequence[AlertMatch]) -> str:
    items = (f"• {_without_mentions(_headline(match))}\n{html.escape(_link(match), quote=False)}" for match in matches)
    return "\n".join([_without_mentions(one_line(heading)), *items])


def mattermost(heading: str, matches: Sequence[AlertMatch]) -> str:
    """A URL is the target of a Markdown link, where an "@" in it mentions nobody."""
    targets = (re.sub(r"[()]", r"\\\g<0>", _link(match)) for match in matches)
    items = (f"• [{_markdown(_headline(match))}]({target})" for match, target in zip(matches, targets, strict=True))
    return "\n".join([_markdown(one_line(heading)), *items])


def _link(match: AlertMatch) -> str:
    """Only what no URL may hold is escaped: "/@u" and "/%40u" are different pages."""
    return quote(match.url, safe="%:/?#[]@!$&'()*+,;=")


def _markdown(text: str) -> str:
    """Mattermost reads Slack's marks and Markdown too."""
    return _without_mentions(_MARKDOWN.sub(r"\\\g<0>", text))


def _without_mentions(text: str) -> str:
    """Slack's mentions and links are written in <>. Mattermost's @channel ends at a zero-width space."""
    return html.escape(text, quote=False).replace("@", "@\u200b")


def _headline(match: AlertMatch) -> str:
    title = excerpt(match.title, 0, _MAX_TITLE_LENGTH) or "(no title)"
    about = ", ".join(filter(None, [match.source, (match.published or "")[:10]]))
    return one_line(f"{title} ({about})") if about else title
