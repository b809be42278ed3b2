"""PDF, Word, OpenDocument and plain text."""

import io
import re
import zipfile
import zlib
from contextlib import closing
from urllib.parse import unquote, urlsplit

from lxml import etree

from search.document import Document
from search.extract import dates, kinds, limits
from search.extract.limits import UnreadableError
from search.extract.text import field, tidy_lines

_TITLE_LENGTH = 150
# What programs write where the author gave no title.
_NO_TITLE = re.compile(
    r"(untitled|unbenannt|(word )?do[ck]ument|title|unknown)[\s\d-]*"
    r"|microsoft \w+ - .*|.*\.(docx?|odt|pdf|dvi|indd|tex)",
    re.IGNORECASE,
)
_NO_AUTHOR = re.compile(r"anonymous|unknown|admin(istrator)?|user|python-docx|", re.IGNORECASE)
_PDF_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?(?:([+-]\d\d)'?(\d\d)?)?)?")
_ODT = b"application/vnd.oasis.opendocument.text"
_BREAKS = {"p": "\n", "h": "\n", "br": "\n", "cr": "\n", "line-break": "\n", "tab": " ", "s": " ", "noBreakHyphen": "-"}
# Deleted text, field codes, comments, positions, and the second copy that Word keeps of each text box.
_UNSEEN = {"del", "moveFrom", "instrText", "Fallback", "posOffset", "align", "tracked-changes", "annotation"}


def pdf(url: str, body: bytes, now: float) -> Document:
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(body)) as file:
            pages = []
            for page in file:
                with closing(page), closing(page.get_textpage()) as text:
                    pages.append(text.get_text_bounded())
            about = file.get_metadata_dict()
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise UnreadableError("It is an encrypted PDF, which needs a password.") from error
        raise UnreadableError("It is a broken PDF.") from error
    # PDFium marks a hyphen at the end of a line with U+0002, which tidying drops: the word is whole again.
    document = _document(url, "pdf", "\n".join(pages), about["Title"], about["Author"])
    document.published = _pdf_date(about["CreationDate"] or about["ModDate"], now)
    document.description = field(about["Subject"])
    return document


def office(url: str, body: bytes, now: float) -> Document:
    """A .docx or .odt file: both are XML in a ZIP archive."""
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            type_, text_parts, about_part = _office_parts(archive)
            limits.check_unpacked(sum(archive.getinfo(name).file_size for name in text_parts))
            text = "\n".join(_office_text(_xml(archive, name), type_) for name in text_parts)
            properties = _xml(archive, about_part).iter("{*}*") if about_part in archive.namelist() else ()
            about = {etree.QName(element).localname: element.text or "" for element in properties}
    except (zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError, KeyError, EOFError, NotImplementedError) as error:
        raise UnreadableError("It is a broken Word, OpenDocument or ZIP file.") from error
    author = about.get("initial-creator") or about.get("creator", "")
    document = _document(url, type_, text, about.get("title", ""), author)
    document.published = dates.stated(about.get("created") or about.get("creation-date") or about.get("date"), now)
    document.description = field(about.get("description") or about.get("subject"))
    return document


def plain(url: str, text: str) -> Document:
    return _document(url, "text", text, "", "")


def _document(url: str, type_: str, text: str, title: str, author: str) -> Document:
    text, title, author = tidy_lines(text), field(title), field(author)
    if not any(map(str.isalnum, text)):
        hint = " Scanned pages are not read." if type_ == "pdf" else ""
        raise UnreadableError(f"It is a {type_.upper() if type_ != 'text' else 'plain'} file with no text.{hint}")
    if not title or _NO_TITLE.fullmatch(title):
        title = _first_line(text) or field(unquote(urlsplit(url).path.rpartition("/")[2]))
    return Document(url, text, title, type_, authors=[] if _NO_AUTHOR.fullmatch(author) else [author])


def _first_line(text: str) -> str:
    line = next((line for line in text[:5000].split("\n") if any(map(str.isalpha, line))), "").strip("#=* ")
    return line if len(line) <= _TITLE_LENGTH else line[:_TITLE_LENGTH].rsplit(" ", 1)[0] + "…"


def _pdf_date(text: str, now: float) -> float | None:
    if not (match := _PDF_DATE.match(text)):
        return dates.stated(text, now)
    zone = "{6}:{7}" if match[7] else ""
    return dates.stated(("{0}-{1}-{2}T{3}:{4}:{5}" + zone).format(*match.groups("00")), now)


def _office_parts(archive: zipfile.ZipFile) -> tuple[str, list[str], str]:
    """The type, the parts with text, and the part with the properties."""
    names = archive.namelist()
    if any(part.flag_bits & 1 for part in archive.infolist()):
        raise UnreadableError("It is an encrypted ZIP archive, which needs a password.")
    if body := [name for name in names if re.fullmatch(r"word/document\d*\.xml", name)]:
        others = [name for name in names if re.fullmatch(r"word/(footnotes|endnotes|header\d*|footer\d*)\.xml", name)]
        return "docx", body + others, "docProps/core.xml"
    if "mimetype" not in names or not _part(archive, "mimetype").startswith(_ODT):
        raise UnreadableError(kinds.not_read("a ZIP archive, spreadsheet, presentation or e-book"))
    if "META-INF/manifest.xml" in names and b"encryption-data" in _part(archive, "META-INF/manifest.xml"):
        raise UnreadableError("It is an encrypted OpenDocument file, which needs a password.")
    return "odt", ["content.xml"], "meta.xml"


def _part(archive: zipfile.ZipFile, name: str) -> bytes:
    size = archive.getinfo(name).file_size
    limits.check_unpacked(size)
    with archive.open(name) as part:
        return part.read(size)


def _xml(archive: zipfile.ZipFile, name: str) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(_part(archive, name), parser)


def _office_text(root: etree._Element, type_: str) -> str:
    """Word keeps its text in `t` elements alone. OpenDocument mixes text and elements, as HTML does."""
    pieces = []
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        name = str(element.tag).rpartition("}")[2]
        if event == "start" and name in _UNSEEN:
            walk.skip_subtree()
            continue
        text = element.text if event == "start" else element.tail
        pieces.append(_BREAKS.get(name, " " if name == "note" else ""))
        if text and (type_ == "odt" or (name == "t" and event == "start")):
            pieces.append(text.replace("\n", " "))
    return "".join(pieces)
