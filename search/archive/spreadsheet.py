"""CSV files. What is written opens cleanly in a spreadsheet, and no cell of it is a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import IO, Any, NamedTuple

from search.archive import lines, rows
from search.archive.rows import Problem, Row

MAX_CELL_LENGTH = 32_767  # In UTF-16 units. Excel spills a longer cell into the rows below.

_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
# With any apostrophes before it, so that reading can take off exactly the one that writing adds.
_FORMULA = re.compile(r"'*([\t\r]|\s*[=+\-@＝＋－＠])")
_LINES_ABOVE_HEADER = 20


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def header(columns: Iterable[str]) -> bytes:
    # Excel takes a file for UTF-8 only if it has a byte-order mark.
    return (",".join(columns) + "\r\n").encode("utf-8-sig")


def encode(values: Iterable[Any]) -> bytes:
    row = io.StringIO()
    csv.writer(row, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_cell, values))
    return row.getvalue().encode()


def find_header(start: str) -> Header | None:
    """The first line with a column named "url", at the start of a file. A title may stand above it."""
    for number, line in enumerate(start.splitlines()[:_LINES_ABOVE_HEADER], 1):
        for delimiter in ",;\t|":
            names = [name.strip().lower() for name in next(csv.reader([line], delimiter=delimiter), [])]
            if "url" in names and len(names) > 1:
                return Header(number, delimiter, names)
    return None


def read(reader: IO[str], header: Header, lists: set[str]) -> Iterator[Row | Problem]:
    if "text" not in header.names:
        yield Problem(f"line {header.line}", 'the header has no column "text". Name the one with the content so')
        return
    csv.field_size_limit(lines.MAX_LINE_LENGTH)
    for _ in range(header.line):
        reader.readline()
    table = csv.reader(
        iter(lambda: reader.readline(lines.MAX_LINE_LENGTH), ""), delimiter=header.delimiter, strict=True
    )
    while True:
        place = f"line {header.line + table.line_num + 1}"
        try:
            if (cells := next(table, None)) is None:
                return
            if any(map(str.strip, cells)):
                yield _row(header.names, cells, lists)._replace(place=place)
        except csv.Error as error:
            yield Problem(place, f"it is not valid CSV ({error}). Check its quotation marks")
        except ValueError as error:
            yield Problem(place, str(error))


def is_cut(text: str) -> bool:
    """Whether a text is one that `encode` has shortened to fit its cell."""
    return text.endswith("…") and MAX_CELL_LENGTH - 2 <= len(text.encode("utf-16-le")) // 2 <= MAX_CELL_LENGTH


def _row(names: list[str], cells: list[str], lists: set[str]) -> Row:
    rows.check_encoding("".join(cells))
    if any(map(str.strip, cells[len(names) :])):
        raise ValueError("it has more cells than the header. Put a text that holds the separator in quotation marks")
    texts = (cell.removeprefix("'") if _FORMULA.match(cell) else cell for cell in cells)
    values: dict[str, Any] = {name: text for name, text in zip(names, texts, strict=False) if text or name == "text"}
    return rows.read(values | {name: values[name].split(";") for name in lists & values.keys()})


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        # Without a decimal mark where it needs none. 1.299 gets a fourth digit, or it could be read as thousands.
        value = int(value) if value.is_integer() else Decimal(re.sub(r"\.\d{3}$", r"\g<0>0", repr(value)))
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
