"""A file's name and type. Its content decides the type; its name and Content-Type only where the content cannot."""

import io
import re
from contextlib import suppress
from email.message import EmailMessage
from urllib.parse import unquote, urlsplit
from zipfile import BadZipFile, ZipFile

from search.extract import kinds, limits
from search.extract.files import archives
from search.extract.kinds import Kind
from search.extract.text import field
from search.filetypes import TYPES, type_named
from search.model import Page

_BY_KIND = {Kind.PDF: "pdf", Kind.RTF: "rtf", Kind.POSTSCRIPT: "ps"}
_BY_MEDIA_TYPE = {media: name for name, about in TYPES.items() for media in about.media_types}
_BY_ZIP_PART = {r"word/document\d*\.xml": "docx", r"xl/workbook\.(xml|bin)": "xlsx", r"ppt/presentation\.xml": "pptx"}
_BY_OLE_STREAM = {"WordDocument": "doc", "PowerPoint Document": "ppt", "Workbook": "xls", "Book": "xls"}


def names(page: Page) -> list[str]:
    """The name from Content-Disposition, if there is one, and that in the URL."""
    header, disposition = EmailMessage(), page.header("Content-Disposition") or ""
    with suppress(UnicodeError):  # A header is read as Latin-1, but many servers send the name in UTF-8.
        disposition = disposition.encode("latin-1").decode()
    header["Content-Disposition"] = field(disposition)
    # Where both are given, filename*= is the real name and filename= its ASCII stand-in (RFC 6266, 4.3).
    exact = re.search(r"filename\*\s*=[^;]*", disposition, re.IGNORECASE)
    if exact:
        header.replace_header("Content-Disposition", f"attachment; {field(exact[0])}")
    paths = (header.get_filename() or "", urlsplit(page.url).path)
    return list(filter(None, dict.fromkeys(field(re.split(r"[/\\]", unquote(path))[-1]) for path in paths)))


def is_download(page: Page) -> bool:
    """Whether XML or JSON is offered as a file, like a program's exported "spreadsheet", and is no API's answer."""
    is_attached = (page.header("Content-Disposition") or "").lower().startswith("attachment")
    return is_attached or any(claim not in (None, "html", "text") for claim in _claims(page))


def type_of(kind: Kind, page: Page) -> str:
    """A name in search.filetypes.TYPES."""
    if page.exceeded_limit and kind in (Kind.ZIP, Kind.OLE):  # Their lists of parts lie beyond the first bytes.
        return next((claim for claim in _claims(page) if claim and claim not in ("html", "text")), "file")
    if kind is Kind.ZIP:
        return _zip_type(page)
    if kind is Kind.OLE:
        return _ole_type(page.body)
    if kind is not Kind.TEXT:
        return _BY_KIND.get(kind, "file")
    return next((claim for claim in _claims(page) if claim in ("markdown", "csv", "pdf")), "text")


def _claims(page: Page) -> list[str | None]:
    """The types that its name and Content-Type stand for."""
    labelled = _BY_MEDIA_TYPE.get(kinds.media_type(page.header("Content-Type")))
    return [labelled, *(type_named(name.rpartition(".")[2]) for name in names(page) if "." in name)]


def _zip_type(page: Page) -> str:
    try:
        archive = ZipFile(io.BytesIO(page.body))
    except BadZipFile as error:
        if kinds.name_only(page.header("Content-Type"), page.body):  # Only its first bytes were downloaded.
            return "file"
        raise limits.broken("Office, OpenDocument or ZIP") from error
    for pattern, type_ in _BY_ZIP_PART.items():
        if any(re.fullmatch(pattern, name) for name in archive.namelist()):
            return type_
    if "mimetype" not in archive.namelist():
        return "file"
    declared = archives.part(archives.opened(page.body), "mimetype").decode("latin-1").strip()
    return _BY_MEDIA_TYPE.get(declared.removesuffix("-template").removesuffix("-master"), "file")


def _ole_type(body: bytes) -> str:
    from olefile import OleFileIO

    # Looked for in the bytes, so that a damaged file is still known to be encrypted.
    if "EncryptedPackage".encode("utf-16-le") in body:
        raise limits.encrypted("Office")
    file = OleFileIO(io.BytesIO(body))
    return next((type_ for stream, type_ in _BY_OLE_STREAM.items() if file.exists(stream)), "file")
