"""The document of an image, audio or video."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from search.document import Document, Medium
from search.extract.text import field

_LONGEST_TITLE = 160


def described(medium: Medium, page: Document, subtitles: Iterable[str]) -> Document:
    """It is under its page's rules, and has its page's language, date and fields."""
    # Only what is still in the page's text: not what a paywall, the publisher or a pipeline took out of it.
    quotable, name = page.quotable_text, _file_name(medium.url)
    nearby = [line for line in medium.nearby if line in quotable]
    names = [medium.title, medium.alt, medium.caption]
    if medium.type == "image":
        names = [medium.alt, medium.caption, medium.title, name]
    title = next(filter(None, (*names, page.title)), name)
    title = title if len(title) <= _LONGEST_TITLE else title[:_LONGEST_TITLE].rsplit(" ", 1)[0] + "…"
    lines = [medium.caption, medium.alt, medium.title, *nearby, *subtitles, page.title, name]
    return Document(
        medium.url,
        "\n".join(line for line in dict.fromkeys(lines) if line and line != title),
        title,
        type=medium.type,
        language=page.language,
        published=page.published,
        utc_offset=page.utc_offset,
        paywalled=page.paywalled,
        noarchive=page.noarchive,
        nosnippet=page.nosnippet,
        max_snippet=page.max_snippet,
        no_thumbnails=page.no_thumbnails,
        expires=page.expires,
        fields=page.fields,
        shown_on=page.url,
    )


def _file_name(url: str) -> str:
    return field(re.sub(r"[-_+.]+", " ", PurePosixPath(unquote(urlsplit(url).path)).stem))
