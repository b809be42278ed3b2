"""The vertical file: its keys, and how it is found and read."""

from search.vertical.files import home, load, names, parse, path_of
from search.vertical.keys import Revisit, Select, Source, Vertical
from search.vertical.values import Hours, with_secrets

__all__ = [
    "Hours",
    "Revisit",
    "Select",
    "Source",
    "Vertical",
    "home",
    "load",
    "names",
    "parse",
    "path_of",
    "with_secrets",
]
