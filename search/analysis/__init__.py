"""Turning text into what is indexed and looked up. Documents and queries go through the same functions."""

import Stemmer

# An index made with another version is rebuilt. Raise the number with any change to what this package gives.
VERSION = f"4, Snowball {Stemmer.version()}"
