"""What a robots.txt file says to us, by RFC 9309.

Protego reads the lines and matches the patterns. Its public API cannot name the rule that decided, splits groups at
unknown lines, and compares escaped lengths, so three of its private names are used, here and nowhere else.
"""

import codecs
import contextlib
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from protego._protego import _DISALLOW_DIRECTIVE, _extract_directive
from protego._urlpattern import _URLPattern

from search.causes import Cause

TOKEN = "searchbot"
MAX_BYTES = 500 * 1024

_FORBIDDEN = Cause("robots", 'robots.txt forbids it with "Disallow: %(rule)s".')
_PRODUCT = re.compile(r"\*(?!\S)|[a-z_-]*")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_SPECIAL = "/%*$"
# A file that is not UTF-8 seldom names its encoding. A wrong reading gives a path that no page has, so all are tried.
_LEGACY_ENCODINGS = (
    *("cp1252", "cp1251", "cp1250", "cp1253", "cp1254", "cp1255", "cp1256", "koi8-r", "iso8859-2"),
    *("cp932", "euc-jp", "gbk", "big5", "cp949", "cp874"),
)


class _Rule(NamedTuple):
    length: int
    allows: bool
    path: str
    pattern: _URLPattern


class Rules:
    def __init__(self, body: bytes, *agents: str) -> None:
        """The group of the first of `agents` that has one holds, or else that of `*`."""
        if len(body) > MAX_BYTES:
            last_line_end = max(body.rfind(end, 0, MAX_BYTES + 1) for end in (b"\n", b"\r"))
            body = body[: last_line_end + 1]  # Half a rule is another rule.
        self.sitemaps: list[str] = []
        lines = self._group(body, [*filter(None, map(_product, agents or [TOKEN])), "*"])
        self.crawl_delay = max((_seconds(value) for name, value in lines if name == "crawldelay"), default=0.0)
        paths = {(name, path): None for name, value in lines if name != "crawldelay" for path in _spellings(value)}
        # What holds for us, as a robots.txt that means the same to any agent.
        self.text = "User-agent: *\n" + "".join(f"{name}: {path}\n" for name, path in paths)
        rules = [_rule(path, allows=name == "allow") for name, path in paths]
        rules += [
            _rule(rule.path.removesuffix("index.html") + "$", allows=True)
            for rule in rules
            if rule.allows and rule.path.endswith("/index.html")
        ]
        self._rules = sorted(rules, key=lambda rule: rule[:2], reverse=True)

    def refusal(self, url: str) -> str:
        """The reason that names the rule against a URL, or nothing if it may be fetched."""
        if not self._rules or (parts := urlsplit(url)).path == "/robots.txt":
            return ""
        path = (parts.path or "/") + ("?" if "?" in url.partition("#")[0] else "") + parts.query
        path = _octets(path.replace("*", "%2A").replace("$", "%24"))
        rule = next((rule for rule in self._rules if rule.pattern.match(path)), None)
        return _FORBIDDEN(rule=rule.path[:200]) if rule and not rule.allows else ""

    def _group(self, body: bytes, products: list[str]) -> list[tuple[str, str]]:
        groups: dict[str, list[tuple[str, str]]] = defaultdict(list)
        current: set[str] = set()
        has_rules = False
        for name, value in _directives(body):
            if name == "useragent":
                current = (set() if has_rules else current) | ({_product(value)} & set(products))
                has_rules = False
            elif name in ("sitemap", "sitemaps"):
                self.sitemaps.append(quote(value, safe="%/:@!$&'()*+,;=?[]", errors="surrogateescape"))
            has_rules |= name in ("allow", "disallow")
            for product in current:
                group = groups[product]
                if value and name in ("allow", "disallow", "crawldelay"):
                    group.append((name, value))
        return next((groups[product] for product in products if product in groups), [])


def _directives(body: bytes) -> Iterator[tuple[str, str]]:
    """Each line's name, without hyphens or spaces, and its value. Bytes that are not UTF-8 become surrogates."""
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        body = body.decode("utf-16", errors="ignore").encode()
    for line in body.lstrip(codecs.BOM_UTF8).splitlines():
        if found := _extract_directive(line.partition(b"#")[0].decode(errors="surrogateescape").strip()):
            yield "disallow" if found[0] in _DISALLOW_DIRECTIVE else re.sub("[ -]", "", found[0]), found[1]


def _product(agent: str) -> str:
    """The token of a User-Agent: "searchbot" for "Searchbot/0.1 (+https://example.org/bot)"."""
    match = _PRODUCT.match(agent.strip().lower())
    return match[0] if match else ""


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    return 0.0


def _spellings(path: str) -> Iterator[str]:
    """A path that is not UTF-8 stands for its own bytes, and for its letters as a browser would send them."""
    raw = path.encode(errors="surrogateescape")
    if raw.decode(errors="ignore") == path:
        yield path
        return
    yield quote(raw, safe=bytes(range(33, 127)))
    for encoding in _LEGACY_ENCODINGS:
        with contextlib.suppress(UnicodeError):
            yield raw.decode(encoding)


def _rule(path: str, *, allows: bool) -> _Rule:
    pattern = _octets(path[:-1].replace("$", "%24") + path[-1])
    return _Rule(len(pattern), allows, path, _URLPattern(pattern))


def _octets(path: str) -> str:
    """One character for each byte, however it was spelled. Only an escape that changes the meaning stays one."""

    def unescaped(escape: re.Match[str]) -> str:
        return escape[0].upper() if (character := chr(int(escape[0][1:], 16))) in _SPECIAL else character

    return _ESCAPE.sub(unescaped, path.encode(errors="replace").decode("latin-1"))
