"""An article's headline, authors and publication time."""

import re
from collections.abc import Iterator
from typing import Any

import lxml.html
from lxml import etree

from search.extract import dates
from search.extract.blocks import Element, line_of, names
from search.extract.markup import Markup, string
from search.extract.text import field, word_count

_SEPARATOR = re.compile(r"\s+(?:[-–—|·•»«›/~]|::|--|\|\|)\s+|\s*[|｜]\s*")
_BY = re.compile(r"^((written |posted |text |story )?by|von|par|por|di|door|author|autor(in)?)\b:?\s+", re.IGNORECASE)
_AND = re.compile(r"\s*(?:[,;&]|\s(?:and|und|et)\s)\s*")
_BYLINE = re.compile(r"byline|(^|[\s_-])(author|autor)(s|[-_]*name)?(\s|$)", re.IGNORECASE)
_NOT_A_NAME = re.compile(r"\d|https?:|@|^admin(istrator)?$|^(all|more|view|about) ", re.IGNORECASE)
_MAX_AUTHORS = 50


def headline(markup: Markup, listed: str) -> str:
    """A heading that the metadata confirms, else the metadata without the site's name."""
    claims = [markup.meta.get("og:title"), string(markup.article.get("headline")), markup.meta.get("twitter:title")]
    stated = [claim for claim in (*claims, markup.title) if claim]
    site = _site_names(markup)
    bare = [title for claim in stated if _key(title := _without_site(claim, site)) not in site]
    for tag in ("h1", "h2"):
        headings = [text for element in markup.root.iter(tag) if _key(text := field(line_of(element))) not in site]
        confirmed = [text for text in headings if any(_agree(text, title) for title in (*bare, *stated, listed))]
        if confirmed:
            return max(confirmed, key=lambda text: any(_agree(text, title) for title in bare))
    own = [block.text for block in markup.headings if block.element.tag == "h1" and _key(block.text) not in site]
    if len(own) == 1 and not any(claims) and word_count(own[0]) > 2:
        return field(own[0])
    return next(iter([*bare, *own]), listed or markup.title)


def authors(markup: Markup) -> list[str]:
    site = _site_names(markup)
    for texts in (_linked_authors(markup), _meta_authors(markup), _bylines(markup)):
        if found := [name for name in split_names(list(texts)) if _is_name(name) and _key(name) not in site]:
            return found
    return []


def split_names(bylines: list[str]) -> list[str]:
    found = (name.strip() for line in bylines for name in _AND.split(_SEPARATOR.split(_BY.sub("", field(line)))[0]))
    return list(dict.fromkeys(filter(None, found)))[:_MAX_AUTHORS]


def published(markup: Markup, now: float) -> float | None:
    """What the page states for machines, else what it shows. A page that states the future has no date."""
    if (moment := markup.published(now)) is not None:
        return moment
    if any(dates.stated(text, float("inf")) for text in markup.stated_dates()):
        return None
    shown = [time.get("datetime") for time in markup.root.iter("time") if _is_the_articles(time)]
    day = _shown_day(markup, now)
    moments = [moment for text in shown if (moment := dates.stated(text, now)) and day and text.startswith(day)]
    return moments[0] if moments else dates.stated(day, now)


def _shown_day(markup: Markup, now: float) -> str | None:
    from htmldate import find_date

    tree = lxml.html.document_fromstring(etree.tostring(markup.root, method="html", encoding="unicode"))
    # The extensive search always finds some date, which is a guess.
    return find_date(tree, extensive_search=False, original_date=True, url=markup.url, max_date="2999-01-01")


def _is_the_articles(element: Element) -> bool:
    around = (f"{part.tag} {names(part)}" for part in element.iterancestors() if part.tag not in ("body", "html"))
    return not any(re.search(r"^(aside|nav) |comment(?!ar)|related|teaser", text) for text in around)


def _site_names(markup: Markup) -> set[str]:
    publisher = markup.article.get("publisher")
    host = markup.url.split("/")[2].partition(":")[0].removeprefix("www.")
    found = [markup.meta.get("og:site_name"), markup.meta.get("application-name"), host, host.rpartition(".")[0]]
    found.append(string(publisher.get("name")) if isinstance(publisher, dict) else None)
    return {"", *(_key(name) for name in found if name)}


def _without_site(title: str, site: set[str]) -> str:
    """Known names go from either end. Failing that, a short last part is taken for the site's name."""
    cuts = list(_SEPARATOR.finditer(title))
    if not cuts:
        return title
    if _key(title[: cuts[0].start()]) in site:
        return title[cuts[0].end() :]
    named = next((cut for cut in cuts if _key(title[cut.end() :]) in site), None)
    bar = next((cut for cut in cuts if "|" in cut[0] and cut.start() > len(title) / 3), None)
    last = cuts[-1] if word_count(title[cuts[-1].end() :]) <= min(3, word_count(title[: cuts[-1].start()])) else None
    cut = bar or named or last
    return title[: cut.start()] if cut else title


def _agree(heading: str, title: str) -> bool:
    one, other = _key(heading), _key(title)
    if not one or not other:
        return False
    return one == other or (one in other and len(one) > 0.5 * len(other)) or (other in one and len(other) > 15)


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
        if is_marked and _is_the_articles(element) and 0 < len(line := line_of(element)) < 150:
            linked = [line_of(link) for link in element.iter("a") if link.get("rel") == "author"]
            yield from linked or [re.split(r" (?:on|am) |\d", line)[0]]
            return
    short = (block.text for block in markup.content[:10] if len(block.text) < 80 and not block.text.endswith("."))
    yield from [line for line in short if re.match(r"(By|Von) [A-ZÄÖÜ]\S+ [A-ZÄÖÜ]", line) and line != markup.title][:1]


def _is_name(name: str) -> bool:
    return 1 < len(name) < 60 and word_count(name) <= 5 and not _NOT_A_NAME.search(name)
