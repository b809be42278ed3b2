"""What each publisher's site holds on a given day, made from the files in publishers/ and templates/."""

import tomllib
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2

PUBLISHERS = ("newsatonce", "worldwidenews", "newsnow")
EDITED_PATH = "/local/harbour-bridge-repairs.html"  # The article of the first publisher that has a `first_title`.

_HTML = "text/html; charset=utf-8"
_PDF_DATE = b"D:20000101"  # Replaced by a date of the same length, so that the file's offsets hold.
_FILES = files(__package__) / "publishers"
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__), autoescape=jinja2.select_autoescape(), trim_blocks=True
)


class Resource(NamedTuple):
    type: str
    body: bytes


@dataclass(frozen=True, slots=True)
class _Article:
    path: str
    section: str | None
    title: str
    author: str
    language: str
    published: datetime
    paragraphs: list[str]
    links: dict[str, str]
    robots: str | None
    print_view: str | None


@lru_cache(maxsize=2 * len(PUBLISHERS))
def site(name: str, origin: str, today: date, *, edited: bool, search_url: str = "/") -> dict[str, Resource]:
    """Every resource by its path. `edited` says whether the first publisher has changed its headline yet."""
    publisher = _publisher(name)
    articles = [_article(entry, publisher, today, edited) for entry in publisher["articles"]]
    listed = sorted((each for each in articles if each.section), key=lambda each: each.published, reverse=True)

    def render(template: str, type_: str = _HTML, **values: Any) -> Resource:
        values = {"publisher": publisher, "origin": origin, "articles": listed, **values}
        values |= {"source": name, "search_url": search_url}
        return Resource(type_, _TEMPLATES.get_template(template).render(values).encode())

    resources = {
        "/robots.txt": render("robots.txt", "text/plain; charset=utf-8"),
        "/": render("section.html", heading=publisher["motto"], articles=listed[:6]),
    }
    for section, label in publisher["sections"].items():
        own = [article for article in listed if article.section == section]
        resources[f"/{section}/"] = render("section.html", heading=label, articles=own)
    for article in articles:
        resources[article.path] = render("article.html", article=article)
        if article.print_view:
            resources[article.print_view] = render("article.html", article=article, for_print=True)
    if path := publisher.get("feed"):
        resources[path] = render("feed.xml", "application/atom+xml")
    if path := publisher.get("sitemap"):
        resources[path] = render("sitemap.xml", "application/xml")
    if path := publisher.get("report"):
        resources[path] = _report(path.rpartition("/")[2], today - timedelta(days=1))
    return resources


def title(name: str) -> str:
    return str(_publisher(name)["name"])


def listings(name: str) -> list[str]:
    """The paths of its feed and sitemap."""
    return [path for key in ("feed", "sitemap") if (path := _publisher(name).get(key))]


@cache
def _publisher(name: str) -> dict[str, Any]:
    return tomllib.loads(_read(f"{name}.toml"))


def _article(entry: dict[str, Any], publisher: dict[str, Any], today: date, edited: bool) -> _Article:
    is_wire = entry.get("wire", False)
    return _Article(
        path=entry["path"],
        section=entry.get("section"),
        title=entry["title"] if edited else entry.get("first_title", entry["title"]),
        author="Meridian Wire" if is_wire else entry["author"],
        language=entry.get("language", publisher["language"]),
        # Ages count from midnight and not from now, so that a second crawl finds the same pages.
        published=datetime.combine(today, time(), UTC) - timedelta(hours=entry["hours_old"]),
        paragraphs=(_read("wire.txt") if is_wire else entry["text"]).strip().split("\n\n"),
        links=entry.get("links", {}),
        robots=entry.get("robots"),
        print_view=entry.get("print_view"),
    )


def _report(file_name: str, day: date) -> Resource:
    body = (_FILES / file_name).read_bytes()
    return Resource("application/pdf", body.replace(_PDF_DATE, f"D:{day:%Y%m%d}".encode()))


def _read(file_name: str) -> str:
    return (_FILES / file_name).read_text(encoding="utf-8")
