"""PDF, through PDFium. Each page is a section."""

import ctypes
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

import pypdfium2
from pypdfium2 import raw

from search.causes import Cause
from search.extract import limits
from search.extract.files.content import Content
from search.extract.files.hyphens import Hyphens
from search.extract.files.ocr import Scans
from search.extract.files.pdf_layout import page_text
from search.extract.text import field
from search.model import Page
from search.vertical import Source

_NEEDS_OCR = Cause("needs_ocr", "It has pages that are scans or only pictures of text. Set ocr = true to read them.")
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?(?:([+-]\d\d)'?(\d\d)?)?)?")
# A font that does not say which letters it draws yields the numbers of its glyphs, which start among these.
_CONTROL = re.compile(r"[\x03-\x08\x0b\x0c\x0e-\x1f]")
_STAMP = 100  # A scanner or an archive may print this many characters on a scan.
_OUTLINES = 10  # More shapes than a blank page has as decoration.
_PASSWORD_FIELD = 1 << 13
_TICKED_FIELDS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


def read(page: Page, source: Source) -> Content:
    with closing(_opened(page.body)) as file:
        file.init_forms()
        about = file.get_metadata_dict()
        created = _iso_date(about["CreationDate"] or about["ModDate"])
        content = Content(about["Title"], about["Author"], about["Subject"], created)
        pages = list(_pages(file, content, source))
        bookmarks = list(_bookmarks(file))
    hyphens = Hyphens(pages)
    first_on_page, last_on_page = dict(reversed(bookmarks)), dict(bookmarks)
    running: tuple[str, ...] = ()
    for index, text in enumerate(pages):
        content.start_section(f"page={index + 1}", first_on_page.get(index, running))
        content.add(hyphens.mended(text))
        running = last_on_page.get(index, running)
    content.headings, content.spellings = [headings[-1] for _, headings in bookmarks], hyphens.spellings
    return content


def _opened(body: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise limits.encrypted("PDF") from error
        raise


def _pages(file: pypdfium2.PdfDocument, content: Content, source: Source) -> Iterator[str]:
    scans = Scans(source.languages)
    for page in file:
        with closing(page), closing(page.get_textpage()) as characters:
            text = page_text(characters)
            is_garbled = len(_CONTROL.findall(text)) > len(text) / 8
            if is_garbled or _is_scan(page, text):
                text = (source.ocr and scans.read(page)) or ("" if is_garbled else text)
                content.unread = scans.unread if source.ocr else _NEEDS_OCR()
            yield "\n".join([text, *_annotations(file, page)])


def _is_scan(page: pypdfium2.PdfPage, text: str) -> bool:
    """A page with pictures or outlines of letters and no text, or a few words on pictures that cover half of it."""
    if len(text) > _STAMP:
        return False
    if not text.strip() and raw.FPDFPage_CountObjects(page) > _OUTLINES:
        return True
    boxes = [picture.get_bounds() for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(boxes) and (not text.strip() or covered > page.get_width() * page.get_height() / 2)


def _annotations(file: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
    """What was filled into form fields or typed onto the page."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind, is_hidden = raw.FPDFAnnot_GetSubtype(annotation), raw.FPDFAnnot_GetFlags(annotation) & 2
        if kind == raw.FPDF_ANNOT_WIDGET and not is_hidden:
            yield _field_value(file.formenv, annotation)
        elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP) and not is_hidden:
            yield _string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
        raw.FPDFPage_CloseAnnot(annotation)


def _field_value(form: Any, annotation: Any) -> str:
    if not form:  # Programs that merge PDFs often keep the fields and lose the form.
        return _string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"V"))
    value = _string(partial(raw.FPDFAnnot_GetFormFieldValue, form, annotation))
    if raw.FPDFAnnot_GetFormFieldType(form, annotation) in _TICKED_FIELDS:
        name = _string(partial(raw.FPDFAnnot_GetFormFieldName, form, annotation))
        return f"{name}: {value}" if raw.FPDFAnnot_IsChecked(form, annotation) else ""
    return "" if max(0, raw.FPDFAnnot_GetFormFieldFlags(form, annotation)) & _PASSWORD_FIELD else value


def _string(get: Callable[[Any, int], int]) -> str:
    """PDFium tells the size of a string when it is given no buffer."""
    buffer = ctypes.create_string_buffer(size := get(None, 0))
    get(ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "ignore")


def _bookmarks(file: pypdfium2.PdfDocument) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each bookmark's page, and its title after those of the bookmarks above it."""
    titles: tuple[str, ...] = ()
    for bookmark in file.get_toc():
        titles = (*titles[: bookmark.level], field(_string(partial(raw.FPDFBookmark_GetTitle, bookmark))))
        if (target := bookmark.get_dest()) and (index := target.get_index()) is not None:
            yield index, titles


def _iso_date(text: str) -> str:
    if not (match := _DATE.match(text)):
        return text
    return ("{0}-{1}-{2}T{3}:{4}:{5}" + ("{6}:{7}" if match[7] else "")).format(*match.groups("00"))
