"""Word (.docx). python-docx leaves out text boxes, footnotes, SmartArt, charts and embedded HTML, so lxml reads it."""

import email
import email.policy
import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from search.extract.files import archives, texts
from search.extract.files.archives import attribute, xml
from search.extract.files.content import Content
from search.extract.files.paragraphs import drawing_text, paragraphs, text_of
from search.model import Page
from search.vertical import Source

_BODY = re.compile(r"word/document\d*\.xml")
_BESIDE = re.compile(r"word/(footnotes|endnotes|header\d*|footer\d*)\.xml")
_DRAWING = re.compile(r"word/(diagrams/data|charts/chart(Ex)?)\d*\.xml")
_LEVELS = 9


def read(page: Page, source: Source) -> Content:
    archive = archives.opened(page.body)
    content, levels, names = archives.described(archive), _style_levels(archive), archive.namelist()
    body = next(filter(_BODY.fullmatch, names))
    for element, text in paragraphs(xml(archives.part(archive, body))):
        style = attribute(element.find("{*}pPr/{*}pStyle"), "val")
        if level := _outline_level(element) or levels.get(style):
            content.add_heading(text, level)
        else:
            content.add(text)
    for name in _inserted_parts(archive, body):
        content.start_section()
        _add_inserted(content, name, archives.optional(archive, name))
    content.start_section()
    for name in filter(_DRAWING.fullmatch, names):
        content.add(drawing_text(xml(archives.part(archive, name))))
    for text in dict.fromkeys(text_of(xml(archives.part(archive, name))) for name in filter(_BESIDE.fullmatch, names)):
        content.add(text)
    return content


def _style_levels(archive: ZipFile) -> dict[str, int]:
    """The heading level of each style. Its id is in the author's language, but its name is always in English."""
    levels = {}
    for style in xml(archives.optional(archive, "word/styles.xml") or b"<none/>").iter("{*}style"):
        named = re.fullmatch(r"heading (\d)", attribute(style.find("{*}name"), "val").lower())
        levels[attribute(style, "styleId")] = int(named[1]) if named else _outline_level(style)
    return levels


def _outline_level(element: etree._Element) -> int:
    level = attribute(element.find("{*}pPr/{*}outlineLvl"), "val")
    return int(level) + 1 if level.isdecimal() and int(level) < _LEVELS else 0


def _inserted_parts(archive: ZipFile, body: str) -> Iterator[str]:
    """Files that Word lays out as part of the text (altChunk), as programs that export to Word often write."""
    for relation in xml(archives.optional(archive, f"word/_rels/{posixpath.basename(body)}.rels") or b"<none/>"):
        if relation.get("Type", "").lower().endswith("/afchunk"):
            yield posixpath.normpath(posixpath.join("/word", unquote(relation.get("Target", "")))).lstrip("/")


def _add_inserted(content: Content, name: str, data: bytes) -> None:
    if data.startswith(b"PK"):
        content.add(text_of(xml(archives.optional(archives.opened(data), "word/document.xml") or b"<none/>")))
    elif data.startswith(b"{\\rtf"):
        content.add(texts.rtf_text(data))
    elif name.endswith((".mht", ".mhtml")):
        for part in email.message_from_bytes(data, policy=email.policy.default).walk():
            if part.get_content_type() == "text/html" and isinstance(html := part.get_payload(decode=True), bytes):
                texts.add_html(content, html, part.get_content_charset())
    else:
        texts.add_html(content, data)
