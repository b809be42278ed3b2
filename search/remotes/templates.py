"""URL templates and the descriptions that offer them, as OpenSearch 1.1 defines both."""

import codecs
import contextlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, urljoin

from lxml import etree

from search.causes import Cause
from search.outbound import Answer, RequestError
from search.remotes.answers import MAX_HITS, xml_root

_NO_TEMPLATE = Cause(
    "no_template", "Its url has no {searchTerms}, and is no OpenSearch description that offers RSS, Atom or JSON."
)
_NOT_OFFERED = Cause("not_syndicated", "Its OpenSearch description forbids showing its results elsewhere.")

_NAMESPACE = "http://a9.com/-/spec/opensearch/1.1/"
_TYPES = ("application/json", "application/atom+xml", "application/rss+xml")  # In the order in which they are tried.
_PARAMETER = re.compile(r"\{(?:([\w.-]+):)?([\w.-]+)(\??)\}")
_DEFAULTS = {
    "count": str(MAX_HITS),
    "startIndex": "1",
    "startPage": "1",
    "language": "*",
    "inputEncoding": "UTF-8",
    "outputEncoding": "UTF-8",
}


@dataclass(frozen=True, slots=True)
class Template:
    text: str
    values: Mapping[str, str] = field(default_factory=_DEFAULTS.copy)
    namespaces: Mapping[str | None, str] = field(default_factory=dict)  # By their prefix.

    def url(self, query: str) -> str:
        """A parameter that has no known value becomes empty."""
        values, encoding = {**self.values, "searchTerms": query}, self.values["inputEncoding"]
        return _PARAMETER.sub(
            lambda match: quote(values.get(self._name(match), ""), "*", encoding, "replace"), self.text
        )

    def is_usable(self) -> bool:
        """It takes a query, and requires no parameter of an extension."""
        found = [(self._name(match), match[3]) for match in _PARAMETER.finditer(self.text)]
        required = {name for name, optional in found if not optional}
        return "searchTerms" in dict(found) and required <= {"searchTerms", *self.values}

    def _name(self, parameter: re.Match[str]) -> str:
        is_standard = not parameter[1] or self.namespaces.get(parameter[1]) == _NAMESPACE
        return parameter[2] if is_standard else parameter[0]


def offered(description: Answer) -> list[Template]:
    """A usable template for each type of results that can be read."""
    root = xml_root(description)
    if root is None:
        raise RequestError(_NO_TEMPLATE())
    if root.findtext("{*}SyndicationRight", "").strip().lower() in ("private", "closed"):
        raise RequestError(_NOT_OFFERED())
    encoding, found = _input_encoding(root), dict[str, Template]()
    for offer in root.iterfind("{*}Url"):
        is_for_results = "results" in (offer.get("rel") or "results").split()
        template = _template(offer, description.url, encoding)
        if is_for_results and offer.get("method", "get").lower() == "get" and template.is_usable():
            found.setdefault(offer.get("type", "").partition(";")[0].strip().lower(), template)
    if not (templates := [found[kind] for kind in _TYPES if kind in found]):
        raise RequestError(_NO_TEMPLATE())
    return templates


def _template(offer: etree._Element, base: str, encoding: str) -> Template:
    """Descriptions that are written for Firefox give the parameters of the query as Param elements."""
    text = urljoin(base, offer.get("template", "").strip())
    for parameter in offer.iterfind("{*}Param"):
        text += f"{'&' if '?' in _PARAMETER.sub('', text) else '?'}{parameter.get('name')}={parameter.get('value', '')}"
    firsts = {"startIndex": offer.get("indexOffset", "1"), "startPage": offer.get("pageOffset", "1")}
    return Template(text, _DEFAULTS | firsts | {"inputEncoding": encoding}, offer.nsmap)


def _input_encoding(root: etree._Element) -> str:
    """UTF-8, unless the engine takes only others."""
    known = {}
    for element in root.iterfind("{*}InputEncoding"):
        with contextlib.suppress(LookupError):
            name = (element.text or "").strip()
            known[codecs.lookup(name).name] = name
    return known.get("utf-8") or next(iter(known.values()), "UTF-8")
