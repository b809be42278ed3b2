"""Where a reader opens a file of a folder that has no `base_url`: at this server's /file."""

from dataclasses import replace
from urllib.parse import urlencode

from search import urls
from search.results import Results


def opened_at(link: str, base: str) -> str:
    """`base` is this server's address. A link to the web stays as it is."""
    url, mark, anchor = link.partition("#")
    return f"{base}file?{urlencode({'url': url})}{mark}{anchor}" if url.startswith(urls.FOLDER) else link


def with_links(found: Results, base: str) -> Results:
    hits = [
        replace(
            hit,
            link=opened_at(hit.link or hit.url, base),
            more_sections=tuple(replace(part, link=opened_at(part.link, base)) for part in hit.more_sections),
        )
        if hit.url.startswith(urls.FOLDER)
        else hit
        for hit in found.hits
    ]
    return replace(found, hits=tuple(hits))
