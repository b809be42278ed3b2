"""The last checkpoint that a cluster confirmed, kept in the data folder for when the cluster does not answer."""

from contextlib import suppress

from search.vertical import Vertical

_NOTE = "index.checkpoint"


def note_checkpoint(vertical: Vertical, change: int) -> None:
    with suppress(OSError):
        (vertical.data / _NOTE).write_bytes(b"%d" % change)


def noted_checkpoint(vertical: Vertical) -> int:
    with suppress(OSError, ValueError):
        return int((vertical.data / _NOTE).read_bytes())
    return 0
