"""CSV that a spreadsheet opens cleanly, and in which no cell is a formula."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

MAX_CELL_LENGTH = 32_767  # In UTF-16 units. Excel spills a longer cell into the rows below.

_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")


def header(columns: Iterable[str]) -> bytes:
    # Excel takes a file for UTF-8 only if it has a byte-order mark.
    return (",".join(columns) + "\r\n").encode("utf-8-sig")


def encode(values: Iterable[Any]) -> bytes:
    row = io.StringIO()
    csv.writer(row, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_cell, values))
    return row.getvalue().encode()


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        value = "; ".join(value)
    if not isinstance(value, str):
        return value
    text = _CONTROLS.sub("", value)
    text = f"'{text}" if _FORMULA.match(text) else text
    units = text.encode("utf-16-le")
    if len(units) <= 2 * MAX_CELL_LENGTH:
        return text
    return units[: 2 * (MAX_CELL_LENGTH - 1)].decode("utf-16-le", "ignore") + "…"
