"""Queries about Debian's manuals, each with the links that answer it."""

import random
import zlib
from collections import defaultdict
from pathlib import Path

import lxml.html

Questions = dict[str, list[str]]

_API_ROLES = ("py:class", "py:method", "py:function", "py:attribute", "py:data", "py:exception", "py:property")


def index_terms(manual: Path) -> Questions:
    """Each entry of a DocBook index. A sub-entry is asked after the entry above it."""
    found = defaultdict(list)
    for term in lxml.html.parse(manual / "bookindex.html").iter("dt"):
        entries = [*term.xpath("ancestor::dd/preceding-sibling::dt[1]"), term]
        query = " ".join((entry.text or "").split("(see")[0].strip(" ,\n") for entry in entries)
        if any(map(str.isalpha, query)) and (links := term.xpath("a[@class='indexterm']/@href")):
            found[query] += links
    return _shuffled(found)


def dotted_names(manual: Path) -> Questions:
    """The classes, functions and attributes in a Sphinx manual's inventory."""
    inventory = zlib.decompress((manual / "objects.inv").read_bytes().split(b"\n", 4)[4]).decode()
    rows = (line.split() for line in inventory.splitlines())
    return _shuffled(
        {name: [link.replace("$", name)] for name, role, _, link, *_ in rows if role in _API_ROLES and "." in name}
    )


def typed() -> Questions:
    lines = Path(__file__).with_name("typed_queries.txt").read_text(encoding="utf-8").splitlines()
    rows = (line.split(" | ") for line in lines if not line.startswith("#"))
    return {
        query: [page + (".en.html" if page[2:].isdigit() else ".html") for page in pages.split()]
        for query, pages in rows
    }


def _shuffled(questions: Questions) -> Questions:
    return dict(random.Random(1).sample(sorted(questions.items()), len(questions)))
