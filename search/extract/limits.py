"""How much one body may cost, and the error for a body that is not read."""

MIB = 1024 * 1024

SECONDS = 30.0
MEMORY = 2048 * MIB
UNPACKED = 128 * MIB  # A gzipped sitemap, or the text part of a Word or OpenDocument file.
ENTRIES = 200_000  # Four times what the sitemap protocol allows.
NESTING = 2048  # libxml2's own limit.


class UnreadableError(Exception):
    """The body is broken or past a limit. The message is the reason that `why` gives."""


def check_unpacked(size: int) -> None:
    if size > UNPACKED:
        raise UnreadableError(f"It is past the limit on unpacked size ({UNPACKED // MIB} MiB).")
