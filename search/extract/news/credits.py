"""An article's headline and authors."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from search import urls
from search.extract.blocks import Element, is_beside_the_article, line_of, names
from search.extract.markup import Markup, string
from search.extract.text import absolute, field, word_count

_SEPARATOR = re.compile(r"\s+(?:[-–—|·•»«›/~]|::|--|\|\|)\s+|\s*[|｜]\s*")
_BY = re.compile(r"^((written |posted |text |story )?by|von|par|por|di|door|author|autor(in)?)\b:?\s+", re.IGNORECASE)
_AND = re.compile(r"\s*(?:[,;&](?:\s*(?:and|und)\s)?|\s(?:and|und|et)\s)\s*")
_BYLINE = re.compile(r"byline|(^|[\s_-])(author|autor)(s|[-_]*name)?(\s|$)", re.IGNORECASE)
_NOT_A_NAME = re.compile(r"\d|https?:|@|^admin(istrator)?$|^(all|more|view|about) ", re.IGNORECASE)
_FRONT_PAGE = re.compile(r"https?://[^/?#]+/?")
_MAX_AUTHORS = 50


def headline(markup: Markup, listed: str) -> str:
    """A heading that the metadata confirms, else the metadata without the site's name."""
    claims = [markup.meta.get("og:title"), string(markup.article.get("headline")), markup.meta.get("twitter:title")]
    stated = [claim for claim in (*claims, markup.title) if claim]
    site = _site_names(markup)
    bare = [title for claim in stated if _key(title := _without_site(claim, site)) not in site]
    own = [text for block in markup.headings if block.element.tag == "h1" and _key(text := block.text) not in site]
    titles = (*bare, *stated, listed)
    for tag in ("h1", "h2", "h3"):
        headings = [text for element in markup.root.iter(tag) for text in _wordings(element) if _key(text) not in site]
        parts = [text for element in markup.root.iter(tag) for text in _parts(element) if _key(text) not in site]
        for texts, agree in ((headings, _is_same), (parts, _is_same), (headings, _is_part)):
            if confirmed := next((text for text in texts if any(agree(text, title) for title in titles)), None):
                return _without_known_site(confirmed, site)
        # Titles for search engines often reword the headline that readers see.
        if (
            len(own) == 1
            and word_count(own[0]) > 2
            and (not any(claims) or any(_overlap(own[0], title) for title in bare))
        ):
            return field(own[0])
    return next(iter([*bare, *own]), listed or markup.title)


def _wordings(heading: Element) -> list[str]:
    """A heading's longest part, where a kicker stands in a part of its own, and then the whole of it."""
    whole = field(line_of(heading))
    parts = [field(line_of(part)) for part in heading if part.tag in ("span", "div", "small")]
    if len(parts) < 2:
        return (
            [whole]
            if not parts or not whole.startswith(parts[0])
            else [field(whole.replace(parts[0], parts[0] + " ", 1))]
        )
    longest = max(parts, key=len)
    return [longest, field(" ".join(heading.itertext()))] if word_count(longest) > 3 else [whole]


def _parts(heading: Element) -> list[str]:
    """Its own text, where a kicker or a date line stands in an element within it."""
    texts = (field(text) for text in (heading.text, *(part.tail for part in heading)))
    return [text for text in texts if word_count(text) > 3]


def authors(markup: Markup) -> list[str]:
    return stated_authors(markup) or _people(_bylines(markup), markup)


def stated_authors(markup: Markup) -> list[str]:
    """From JSON-LD, else from meta tags."""
    return _people(_linked_authors(markup), markup) or _people(_meta_authors(markup), markup)


def split_names(bylines: Iterable[str]) -> list[str]:
    found = []
    for line in islice(bylines, _MAX_AUTHORS):
        line = _SEPARATOR.split(_BY.sub("", field(line)))[0].strip(" ,")
        parts = _AND.split(line)
        # A comma between single words is that of "Doe, Jane", and one after a full name may bring a place.
        found += [part for part in parts if " " in part] or [line]
    return list(dict.fromkeys(filter(None, found)))[:_MAX_AUTHORS]


def _people(bylines: Iterable[str], markup: Markup) -> list[str]:
    return [name for name in split_names(bylines) if _is_name(name) and _key(name) not in _site_names(markup)]


def _site_names(markup: Markup) -> set[str]:
    publisher = markup.article.get("publisher")
    host = urls.site(markup.url).partition(":")[0]
    found = [markup.meta.get("og:site_name"), markup.meta.get("application-name"), host, host.rpartition(".")[0]]
    found.append(string(publisher.get("name")) if isinstance(publisher, dict) else None)
    logos = (link for heading in markup.root.iter("h1") for link in heading.iter("a"))
    found += [line_of(link) for link in logos if _FRONT_PAGE.fullmatch(absolute(markup.base, link.get("href")) or "")]
    known = {"", *(_key(name) for name in found if name)}
    return known | {_after_the_headline(markup, known)}


def _after_the_headline(markup: Markup, known: set[str]) -> str:
    """In a title of two parts, the second is the site's name, however long, if the first is the article's heading."""
    parts = [_key(part) for part in _SEPARATOR.split(markup.title)]
    headings = [(_key(block.text), block.element) for block in markup.headings]
    if len(parts) != 2 or known & set(parts):
        return ""
    first = next((element for key, element in headings if key == parts[0]), None)
    if first is None:
        return ""
    is_alone = first.tag == "h1" and all(key != parts[1] for key, _ in headings)
    return parts[1] if is_alone or next(first.iterancestors("article"), None) is not None else ""


def _without_known_site(heading: str, site: set[str]) -> str:
    cuts = (cut for cut in _SEPARATOR.finditer(heading) if _key(heading[cut.end() :]) in site)
    return next((heading[: cut.start()] for cut in cuts), heading)


def _without_site(title: str, site: set[str]) -> str:
    """Known names go from either end. Failing that, a short last part is taken for the site's name."""
    cuts = list(_SEPARATOR.finditer(title))
    if not cuts:
        return title
    if len(cuts) == 1 and _key(title[cuts[0].end() :]) in site:
        return title[: cuts[0].start()]
    if _key(title[: cuts[0].start()]) in site or ("|" in cuts[0][0] and cuts[0].start() < len(title) / 5):
        return _without_site(title[cuts[0].end() :], site) if len(cuts) < 9 else title
    named = next((cut for cut in cuts if _key(title[cut.end() :]) in site), None)
    bar = next((cut for cut in cuts if "|" in cut[0] and cut.start() > len(title) / 3), None)
    last = cuts[-1] if word_count(title[cuts[-1].end() :]) <= min(3, word_count(title[: cuts[-1].start()])) else None
    cut = bar or named or last
    return title[: cut.start()] if cut else title


def _is_same(heading: str, title: str) -> bool:
    return _key(heading) == _key(title)


def _is_part(heading: str, title: str) -> bool:
    one, other = _key(heading), _key(title)
    return (one in other and len(one) > 0.5 * len(other)) or (other in one and len(other) > 15)


def _overlap(heading: str, title: str) -> bool:
    one, other = (set(re.findall(r"\w{4,}", text.casefold())) for text in (heading, title))
    return len(one & other) >= max(1, min(len(one), len(other)) / 4)


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _linked_authors(markup: Markup) -> Iterator[str]:
    value: Any = markup.article.get("author")
    for author in value if isinstance(value, list) else [value]:
        if isinstance(author, dict) and "name" not in author:
            author = next((item for item in markup.items if item.get("@id", "") == author.get("@id")), author)
        yield string(author.get("name") if isinstance(author, dict) else author)


def _meta_authors(markup: Markup) -> Iterator[str]:
    wanted = ("author", "article:author", "dc.creator", "dcterms.creator", "citation_author", "parsely-author", "byl")
    return (value for name, value in markup.tags if name in wanted)


def _bylines(markup: Markup) -> Iterator[str]:
    for element in markup.root.iter("a", "span", "p", "div", "address"):
        is_marked = "author" in (element.get("rel"), element.get("itemprop")) or _BYLINE.search(names(element))
        if is_marked and not is_beside_the_article(element) and 0 < len(line := line_of(element)) < 150:
            linked = [line_of(link) for link in element.iter("a") if link.get("rel") == "author"]
            yield from linked or [re.split(r" (?:on|am) |\d", line)[0]]
            return
    short = (block.text for block in markup.content[:10] if len(block.text) < 80 and not block.text.endswith("."))
    yield from [line for line in short if re.match(r"(By|Von) [A-ZÄÖÜ]\S+ [A-ZÄÖÜ]", line) and line != markup.title][:1]


def _is_name(name: str) -> bool:
    return 1 < len(name) < 60 and word_count(name) <= 5 and not _NOT_A_NAME.search(name)
