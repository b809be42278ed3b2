"""Tells a news site's articles from its hubs: front pages, sections and tag lists."""

import re
from urllib.parse import urlsplit

from search.causes import Cause
from search.extract.markup import Markup, type_of
from search.extract.news.teasers import prose, teasers_of
from search.extract.text import is_sentence, word_count
from search.model import Lease

_FRONT_PAGE = Cause("front_page", "It is a front page, which is read only for its links.")
_START_URL = Cause("news_start_url", "It is a start URL of a news source, which is read only for its links.")
_LIST = Cause("list_page", "It lists other pages, as a section or a tag list does, so it is read only for its links.")

_FRONT_PATH = re.compile(r"/((index|default|home)\.\w+)?")
_LIST_PATH = re.compile(
    r"/(tags?|categor(y|ies|ia|ie)|kategorie|topics?|them(a|en)|schlagwort|sections?|rubri(k|que)|ressort|authors?"
    r"|autor(en)?|archives?|archiv|search)(/[^/]*)?/?$|/(page|seite)[/-]\d+/?$|/(19|20)\d\d(/\d\d?){0,2}/?$",
    re.IGNORECASE,
)
_SECTION_PATH = re.compile(r"(/[a-z]{2,}){1,2}/")
_STORY_PATH = re.compile(r"/(19|20)\d\d/\d\d?/.*[a-z]{3}|\d{5}|(\w+[-_]){3}\w", re.IGNORECASE)
_LIST_TYPE = re.compile("CollectionPage|SearchResultsPage|ProfilePage")
_INTRODUCTION = 500  # Characters that a section may say about itself.


def why_hub(markup: Markup, lease: Lease, *, has_body: bool) -> str | None:
    """`has_body` says that the source's own selector finds a body, which teasers may match too."""
    teasers = teasers_of(markup)
    in_teaser = {block for teaser in teasers for block in teaser}
    own = prose([block for block in markup.content if block not in in_teaser])
    teased = sum(len(block.text) for block in in_teaser if is_sentence(block.text) or not block.is_link)
    links = sum(block.is_link for block in markup.content)
    address = urlsplit(markup.url)
    signs = _signs_of_an_article(markup, address.path) + has_body
    if _FRONT_PATH.fullmatch(address.path) and not address.query and (lease.root or signs < 2):
        return _FRONT_PAGE()
    if lease.is_entry and not lease.root and (own or signs >= 0 or len(teasers) < 3):
        return None
    if lease.root and signs < 2 and (own < _INTRODUCTION or any(block.linked for block in markup.blocks)):
        return _START_URL()
    is_a_stub = signs < 1 and links and own < _INTRODUCTION / 4 and _SECTION_PATH.fullmatch(address.path)
    if is_a_stub or ((teasers or not has_body) and _is_list(own, teased, len(teasers), links, signs)):
        return _LIST()
    return None


def _is_list(own: int, teased: int, teasers: int, links: int, signs: int) -> bool:
    if signs >= 2:
        return not own and teasers >= 3 and signs == 2
    if not own:
        return bool(teasers or links or signs < 1)
    if signs == 1:
        return teasers >= 3 and own < _INTRODUCTION and teased > 4 * own
    if signs < 0:
        return bool(teasers or links) and own < max(2 * _INTRODUCTION, teased)
    return (teasers >= 2 and own < max(_INTRODUCTION, teased / 4) and (teased > own or teasers >= 3)) or (
        links >= 3 and own < _INTRODUCTION / 4
    )


def _signs_of_an_article(markup: Markup, path: str) -> int:
    """No one sign is proof: many sites call every page an article, and many say nothing at all."""
    headlines = [block for block in markup.headings if block.element.tag == "h1"]
    headline = headlines[-1] if 0 < len(headlines) < 3 else None
    article = next(headline.element.iterancestors("article"), None) if headline else None
    described = sum(type_of(item) == type_of(markup.article) for item in markup.items)
    words = word_count(headline.text) if headline else 0
    signs = [
        bool(markup.article) and described < 3,
        "article:published_time" in markup.meta or (markup.meta.get("og:type") == "article" and words not in (1, 2)),
        article is not None and len(article.findall(".//article")) < 2 and not (headline and headline.is_link),
        headline is not None and words >= 5 and not headline.is_link,
        bool(_STORY_PATH.search(path)),
    ]
    against = [bool(_LIST_PATH.search(path)), any(_LIST_TYPE.search(type_of(item)) for item in markup.items)]
    return sum(signs) - 2 * sum(against)
