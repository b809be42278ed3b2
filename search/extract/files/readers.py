"""From a file's bytes to a document, through the reader of its type."""

import re
from pkgutil import resolve_name

from search.causes import NO_TEXT, Cause, joined
from search.document import Document
from search.extract import dates, kinds, limits
from search.extract.files import identify
from search.extract.files.content import Content, first_line
from search.extract.kinds import Kind
from search.extract.limits import NotInstalledError, UnreadableError
from search.extract.text import field
from search.filetypes import TYPES
from search.model import Page
from search.vertical import Source

# Each is a function (Page, Source) -> Content in this package. It is imported when the first such file comes.
READERS = {
    "pdf": "pdf:read",
    "docx": "word:read",
    "doc": "converted:doc",
    "odt": "opendocument:text",
    "rtf": "texts:rtf",
    "xlsx": "spreadsheets:read",
    "xls": "spreadsheets:read",
    "ods": "spreadsheets:read",
    "csv": "texts:separated",
    "pptx": "powerpoint:read",
    "ppt": "converted:ppt",
    "odp": "opendocument:presentation",
    "epub": "epub:read",
    "markdown": "texts:markdown",
    "ps": "converted:postscript",
    "text": "texts:plain",
}

# A file of another type may hold only pictures. The reader of PDF and PostScript reports those itself.
_EMPTY_WITHOUT_TEXT = ("text", "csv", "markdown", "pdf", "ps")

_LEFT_OUT = Cause("type_left_out", "The source's `types` (%(types)s) leave out %(type)s.")
_BY_NAME = Cause("name_only", "It is found by its name and by the text of links to it.")

# What programs write where the author gave no title or name.
_NO_TITLE = re.compile(
    r"(untitled|unbenannt|(word )?do[ck]ument|title|unknown( title)?|powerpoint[ -]pr\w+|slide|folie)[\s\d-]*"
    r"|microsoft \w+ - .*|.*\.(docx?|odt|pdf|dvi|indd|tex|e?ps)|",
    re.IGNORECASE,
)
_NO_AUTHOR = re.compile(r"anonymous|unknown( author)?|admin(istrator)?|user|python-docx|openpyxl|", re.IGNORECASE)


def read_file(kind: Kind, page: Page, source: Source, now: float) -> tuple[Document, str]:
    """The document, and the reason if some or all of its text is missing."""
    with limits.broken_on_error("Office"):
        type_ = identify.type_of(kind, page)
    if source.types and type_ not in source.types:
        raise UnreadableError(_LEFT_OUT(types=", ".join(source.types), type=type_))
    content = _content(type_, page, source)
    has_text = any(map(str.isalnum, content.text))
    if not (has_text or content.unread) and type_ in _EMPTY_WITHOUT_TEXT:
        raise UnreadableError(NO_TEXT())
    reason = content.unread if has_text else joined(content.unread or NO_TEXT(), _BY_NAME())
    return _document(content, type_, page, now), reason


def _content(type_: str, page: Page, source: Source) -> Content:
    if page.exceeded_limit:
        return Content(unread=limits.too_large(page.exceeded_limit))
    if type_ not in READERS:
        return Content(unread=kinds.refusal(page.header("Content-Type"), page.body))
    reader = resolve_name(f"{__package__}.{READERS[type_]}")
    try:
        with limits.broken_on_error(TYPES[type_].label):
            content: Content = reader(page, source)
    except NotInstalledError as error:
        return Content(unread=error.reason)
    return content


def _document(content: Content, type_: str, page: Page, now: float) -> Document:
    text, title, author, names = content.text, field(content.title), field(content.author), identify.names(page)
    if _NO_TITLE.fullmatch(title):
        title = first_line(text) or next(iter(names), "")
    document = Document(
        page.url,
        text,
        title,
        type_,
        authors=[] if _NO_AUTHOR.fullmatch(author) else [author],
        description=field(content.description),
        headings=content.headings,
        # "fee_list.xls" is one word to the analyser, so the name's words are added apart.
        alt=[*content.spellings, *dict.fromkeys([*names, *(re.sub(r"[\W_]+", " ", name) for name in names)])],
        sections=content.sections if any(section.anchor or section.headings for section in content.sections) else [],
        noarchive=type_ == "file" or page.exceeded_limit > 0,  # Of these, only the first bytes are downloaded.
    )
    return dates.dated(document, dates.parse(content.created)) if dates.stated(content.created, now) else document
