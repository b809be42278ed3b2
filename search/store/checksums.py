"""Checksums of what is stored, since SQLite notices damage to its own structure and not to the values in it."""

import logging
import zlib


def checksum(*values: str | bytes | float | None) -> int:
    """It is stored, so a change here needs a migration."""
    total = 0
    for value in values:
        total = zlib.crc32(value if isinstance(value, bytes) else ascii(value).encode(), total)
    return total


def report_damage(url: str) -> None:
    logging.getLogger(__name__).warning("What is stored of %r is damaged, and is left out. Run: searchbot check", url)
