"""Turning values into responses: templates in the reader's language, and JSON."""

import json
from collections.abc import Callable
from datetime import date
from functools import cache, lru_cache, partial
from typing import Any
from urllib.parse import urlencode

import jinja2
from babel import Locale, dates, numbers
from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from markupsafe import Markup

from search import causes
from search.web import display, file_links, language
from search.web.service import service_of

_LOCALES = {"en": "en_GB", "de": "de"}


def page(request: Request, template: str, status: int = 200, /, **values: Any) -> Response:
    text = render(request, template, status=status, **values)
    return HTMLResponse(text, status, {"Vary": "Accept-Language", "Content-Language": _language(request)})


def render(request: Request, template: str, /, **values: Any) -> str:
    shared = {
        "service": service_of(request),
        "settings": service_of(request).settings,
        "path": request.scope["path"],
        "link": partial(link, request),
        "source_title": partial(display.source_title, service_of(request).settings),
    }
    return _environment(_language(request)).get_template(template).render(shared | values)


def link(request: Request, target: str = "", /, **parameters: object) -> str:
    """A relative link from this page to one of ours. Parameters that are None or empty are left out."""
    up = "../" * (request.scope["path"].count("/") - 1) or "./"
    return up + with_query(target, **parameters)


def with_query(target: str, /, **parameters: object) -> str:
    query = "&".join([_encoded(name, str(value)) for name, value in parameters.items() if value not in (None, "")])
    return f"{target}?{query}" if query else target


@lru_cache(maxsize=256)
def _encoded(name: str, value: str) -> str:
    """A page's links repeat its query and the URLs of its hits."""
    return urlencode({name: value})


def redirect(request: Request, target: str = "", /, **parameters: object) -> Response:
    return RedirectResponse(link(request, target, **parameters), 303)


def as_json(value: Any, status: int = 200) -> Response:
    """Dataclasses become objects and times ISO 8601, as on the command line."""
    return Response(json.dumps(value, default=_plain, separators=(",", ":")), status, media_type="application/json")


def _plain(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date) else as_object(value)


def as_object(value: Any) -> dict[str, Any]:
    """The fields of a dataclass. Unlike `dataclasses.asdict`, it copies nothing."""
    return {name: getattr(value, name) for name in value.__dataclass_fields__}


def _language(request: Request) -> str:
    return language.preferred(request.headers.get("accept-language", ""))


def _translated(gettext: Callable[[str], str], message: str) -> str:
    return causes.translated(message, gettext) if causes.cause_of(message) else message and gettext(message)


def _text(gettext: Callable[[str], str], message: str, /, **values: object) -> Markup:
    """As Jinja's own _(), which takes several times as long."""
    return Markup(gettext(message)) % values if values else Markup(gettext(message))


@cache
def _environment(code: str) -> jinja2.Environment:
    locale = Locale.parse(_LOCALES[code])
    environment: Any = jinja2.Environment(
        loader=jinja2.PackageLoader("search.web"),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        finalize=display.showable,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.install_gettext_translations(language.translations(code), newstyle=True)
    environment.globals |= {"language": code, "_": partial(_text, language.translations(code).gettext)}
    environment.tests["web_url"] = display.is_web_url
    environment.filters |= {
        "translated": partial(_translated, language.translations(code).gettext),
        "marked": display.marked,
        "readable": display.readable,
        "opened_at": file_links.opened_at,
        "site": display.site,
        "headings_below": display.headings_below,
        "field_value": partial(display.field_value, locale=locale),
        "period": partial(display.period, locale=locale),
        "zoned": display.zoned,
        "number": partial(numbers.format_decimal, locale=locale),
        "day": partial(dates.format_date, locale=locale),
        "ago": lambda age: dates.format_timedelta(-age, threshold=1, add_direction=True, locale=locale),
        "minute": lambda moment: f"{dates.format_date(moment, locale=locale)}, {moment:%H:%M} UTC",
        "language_name": lambda name: locale.languages.get(name, name),
    }
    return environment  # type: ignore[no-any-return]
