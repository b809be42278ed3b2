"""The types of document, by the names that the `types` key, the `type:` filter and the search page use."""

from typing import NamedTuple


class FileType(NamedTuple):
    label: str  # For messages: "It is a broken Word file."
    extensions: tuple[str, ...]
    media_types: tuple[str, ...]


_OOXML = "application/vnd.openxmlformats-officedocument."
_ODF = "application/vnd.oasis.opendocument."

TYPES = {
    "html": FileType("HTML", ("html", "htm"), ("text/html", "application/xhtml+xml")),
    "pdf": FileType("PDF", ("pdf",), ("application/pdf",)),
    "docx": FileType("Word", ("docx", "docm", "dotx"), (_OOXML + "wordprocessingml.document",)),
    "doc": FileType("Word 97", ("doc",), ("application/msword",)),
    "odt": FileType("OpenDocument text", ("odt", "ott"), (_ODF + "text",)),
    "rtf": FileType("RTF", ("rtf",), ("application/rtf", "text/rtf")),
    "xlsx": FileType("Excel", ("xlsx", "xlsm", "xltx", "xlsb"), (_OOXML + "spreadsheetml.sheet",)),
    "xls": FileType("Excel 97", ("xls",), ("application/vnd.ms-excel",)),
    "ods": FileType("OpenDocument spreadsheet", ("ods", "ots"), (_ODF + "spreadsheet",)),
    "csv": FileType("CSV", ("csv", "tsv"), ("text/csv", "text/tab-separated-values")),
    "pptx": FileType("PowerPoint", ("pptx", "pptm", "ppsx", "potx"), (_OOXML + "presentationml.presentation",)),
    "ppt": FileType("PowerPoint 97", ("ppt", "pps"), ("application/vnd.ms-powerpoint",)),
    "odp": FileType("OpenDocument presentation", ("odp", "otp"), (_ODF + "presentation",)),
    "epub": FileType("EPUB", ("epub",), ("application/epub+zip",)),
    "markdown": FileType("Markdown", ("md", "markdown"), ("text/markdown", "text/x-markdown")),
    "ps": FileType("PostScript", ("ps", "eps", "postscript"), ("application/postscript",)),
    "text": FileType("plain text", ("txt",), ("text/plain",)),
    "file": FileType("other", (), ()),  # Any other download, such as a ZIP archive. Only its name is searched.
}
MEDIA_TYPES = ("image", "audio", "video")  # What pages show. A search lists them only if it asks for them.
_NAMES = {name: type_ for type_, about in TYPES.items() for name in (type_, *about.extensions)}


def type_named(name: str) -> str | None:
    """The type that a name or an extension means: "PDF", ".txt" and "md" are pdf, text and markdown."""
    return _NAMES.get(name.lower().lstrip("."))


def checked_type(name: str) -> str:
    if type_ := type_named(name):
        return type_
    raise ValueError(f"is not a type of document. The types are {', '.join(TYPES)}")
