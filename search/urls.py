"""URLs in two forms: the normal one, which is fetched and shown, and the key, by which spellings are told apart."""

import ipaddress
import re
import string
from functools import lru_cache
from urllib.parse import quote, urlsplit

import idna

from search.errors import InputError

MAX_URL_LENGTH = 8000
FOLDER = "folder://"  # Begins the URL of a file on disk that no web server has.

_DEFAULT_PORTS = {"http": 80, "https": 443, "folder": None}
# Only names that have no other use. Others, such as sid, are dropped on evidence (search.discovery.sessions).
_NOISE = re.compile(
    r"utm_\w*|(fb|g|d|ms|y|tw|tt)cl(k?id)|[gw]braid|gad_source|srsltid|igshid|mc_[ce]id|_ga|_gl|_hs(enc|mi)|mkt_tok"
    r"|(pk|mtm)_(campaign|kwd|keyword|source|medium)|wt[._]z?mc\w*|at_(medium|campaign)|xtor"
    r"|(php|j|asp)sess(ion)?[_-]?id|aspsessionid\w+|cftoken|oscsid|zenid",
    re.IGNORECASE,
)
_PATH_SESSION = re.compile(r";(jsessionid|phpsessid)=[^/;]*|/\((?:[A-Z]\([\w-]+\))+\)(?=/)", re.IGNORECASE)
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})?")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_HOST = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")
# Most URLs are normal already. These are the plainest, with no query, escape or dot segment.
_PLAIN = re.compile(rf"https?://{_HOST.pattern}(:(?!80/|443/)[1-5]?[1-9]\d{{0,3}})?(/(?!\.)[\w.~-]*)+", re.ASCII)
_ROUTE = re.compile(r"!?/[^#]+")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(/|\?|$))", re.IGNORECASE)


class BadURLError(InputError):
    """Not an http or https URL."""


@lru_cache(maxsize=16384)
def normalise(url: str) -> str:
    """ASCII, with no anchor, credentials, default port, dot segments, tracking parameter or well-known session id."""
    if _PLAIN.fullmatch(url):
        return url
    try:
        parts = urlsplit(url.strip())
        if parts.scheme not in _DEFAULT_PORTS:
            raise ValueError("only http and https are fetched")
        port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
        host = ascii_host(parts.hostname or "")
        path = _without_dots(_PATH_SESSION.sub("", _escaped(parts.path.replace("\\", "/"))))
        query = _without_noise(_escaped(parts.query))
    except ValueError as error:
        raise BadURLError(f"{url[:200]!r} is not a web address: {error}.") from error
    return f"{parts.scheme}://{host}{port}{path}{'?' if query else ''}{query}{route(url)}"


def route(url: str) -> str:
    """The fragment if it names a page of a single-page app, as #/page and #!/page do. A bare #/ names the app."""
    found = _ROUTE.match(url.strip().partition("#")[2]) if "#" in url else None
    return f"#{_escaped(found[0])}" if found else ""


def typed(text: str) -> str:
    """The normal form of a URL as a person types it, perhaps with no scheme."""
    text = text.strip()
    if _SCHEME.match(text):
        return normalise(text)
    url = normalise("https://" + text.removeprefix("//"))
    is_local = hostname(url) == "localhost" or address(hostname(url)) is not None
    return normalise("http://" + text.removeprefix("//")) if is_local else url


def readings(text: str) -> list[str]:
    """The normal URLs that typed text may mean: with no scheme, either one."""
    url = typed(text)
    rest = url.partition("://")[2]
    return [url] if _SCHEME.match(text.strip()) else [url, f"http://{rest}", f"https://{rest}"]


def key(url: str) -> str:
    """The identity of a normal URL: the order of differently named parameters makes no other page."""
    base, _, query = url.partition("?")
    if "&" not in query:
        return url
    return base + "?" + "&".join(sorted(query.split("&"), key=lambda pair: pair.partition("=")[0]))


def server(url: str) -> str:
    """The host of a normal URL, with its port if that is not the default: the unit of politeness."""
    return url.split("/", 3)[2]


def hostname(url: str) -> str:
    """The host of a normal URL, with no port or brackets."""
    host = server(url)
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def site(address: str) -> str:
    """A host, or that of a URL, without "www.". Two addresses are on the same site if this is equal. A port stays."""
    return (server(address) if "://" in address else address).removeprefix("www.")


def site_and_path(url: str) -> str:
    """A normal URL without its scheme and "www.", which seldom make another page."""
    return site(url) + path_and_query(url)


def origin(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def path_and_query(url: str) -> str:
    return url[len(origin(url)) :]


def folder(url: str) -> str:
    """A normal URL up to the last slash of its path."""
    return url.partition("#")[0].partition("?")[0].rpartition("/")[0] + "/"


@lru_cache(maxsize=4096)
def address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """The IP address that a host name spells, if it does."""
    if not (host[-1:].isdigit() or ":" in host):
        return None
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def ascii_host(host: str) -> str:
    """A host name as DNS knows it. Raises ValueError."""
    if ":" in host:
        return f"[{ipaddress.IPv6Address(host.partition('%')[0]).compressed}]"
    name = (host.lower() if host.isascii() else idna.encode(host, uts46=True).decode()).removesuffix(".")
    if not _HOST.fullmatch(name):
        raise ValueError("it has no valid host name")
    return name


def _without_noise(query: str) -> str:
    # ColdFusion's session is the pair of CFID and CFTOKEN. By itself, cfid may be any number.
    partner = "cfid" if "cftoken=" in query.lower() else None
    named = ((pair.partition("=")[0], pair) for pair in query.split("&") if pair)
    return "&".join(pair for name, pair in named if not _NOISE.fullmatch(name) and name.lower() != partner)


def _escaped(text: str) -> str:
    """Percent-encoding as RFC 3986 section 6.2.2 normalises it."""
    return _ESCAPE.sub(_normal_escape, quote(text, safe="%/:@!$&'()*+,;=?[]|"))


def _normal_escape(match: re.Match[str]) -> str:
    if match[1] is None:
        return "%25"
    character = chr(int(match[1], 16))
    return character if character in _UNRESERVED else match[0].upper()


def _without_dots(path: str) -> str:
    if "/." not in path:
        return path or "/"
    kept: list[str] = []
    segments = path.split("/")[1:]
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    return "/" + "/".join([*kept, ""] if segments[-1] in (".", "..") else kept)
