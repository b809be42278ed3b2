"""Excel and OpenDocument spreadsheets, through calamine. Each sheet is a section, and each row a line."""

import io
import re

from olefile import OleFileIO
from python_calamine import CalamineWorkbook, PasswordError

from search.extract import limits
from search.extract.files import archives
from search.extract.files.content import Content
from search.extract.files.paragraphs import text_of
from search.model import Page
from search.vertical import Source

_DRAWING = re.compile(r"xl/(drawings/drawing|charts/chart|diagrams/data)\d*\.xml")  # Text boxes, charts and SmartArt.


def read(page: Page, source: Source) -> Content:
    archive = archives.opened(page.body) if page.body.startswith(b"PK") else None
    content = archives.described(archive) if archive else _described(page.body)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(page.body))
    except PasswordError as error:
        raise limits.encrypted("spreadsheet") from error
    for name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name)
        # One stray cell at the bottom of a sheet makes a million empty rows.
        rows = (row for row in sheet.iter_rows() if row.count("") < len(row)) if sheet.height else ()
        if text := "\n".join(" ".join(map(_shown, row)) for row in rows).strip():
            content.title = content.title or text[:1000].partition("\n")[0]
            content.add_heading(name)
            content.add(text)
    content.start_section()
    if archive:
        for name in filter(_DRAWING.fullmatch, archive.namelist()):
            content.add(text_of(archives.xml(archives.part(archive, name))))
    return content


def _shown(value: object) -> str:
    """Every number is stored as a float, but part 700123 is not searched for as 700123.0."""
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) <= 2**53 else f"{value:.15g}"
    return str(value).replace("\n", " ")


def _described(body: bytes) -> Content:
    about = OleFileIO(io.BytesIO(body)).get_metadata()
    # The code page is a signed 16-bit number, so UTF-8 (65001) comes as a negative one.
    code_page = (about.codepage or 1252) & 0xFFFF
    encoding = {65001: "utf-8", 1200: "utf-16-le", 10000: "mac-roman"}.get(code_page, f"cp{code_page}")
    values = (about.title, about.author, about.comments)
    title, author, comments = (v.decode(encoding, "replace") if isinstance(v, bytes) else v or "" for v in values)
    return Content(title, author, comments, about.create_time.isoformat() if about.create_time else "")
