"""OpenDocument text and presentations."""

import re
from zipfile import ZipFile

from search.extract.files import archives
from search.extract.files.archives import attribute, local_name, xml
from search.extract.files.content import Content
from search.extract.files.paragraphs import paragraphs, text_of
from search.model import Page
from search.vertical import Source

_EMBEDDED = re.compile(r"[^/]+/content\.xml")


def text(page: Page, source: Source) -> Content:
    archive = archives.opened(page.body)
    content = archives.described(archive)
    for element, line in paragraphs(xml(archives.part(archive, "content.xml")), mixed=True):
        if local_name(element) == "h":
            content.add_heading(line, int(attribute(element, "outline-level") or 1))
        else:
            content.add(line)
    _add_charts(content, archive)
    if headers_and_footers := archives.optional(archive, "styles.xml"):
        content.add(text_of(xml(headers_and_footers), mixed=True))
    return content


def presentation(page: Page, source: Source) -> Content:
    """Each slide is a section, with its notes."""
    archive = archives.opened(page.body)
    content = archives.described(archive)
    for slide in xml(archives.part(archive, "content.xml")).iterfind("{*}body/*/{*}page"):
        content.start_section()
        for shape in sorted(slide, key=lambda shape: attribute(shape, "class") != "title"):
            add = content.add_heading if attribute(shape, "class") == "title" else content.add
            add(text_of(shape, mixed=True))
    _add_charts(content, archive)
    return content


def _add_charts(content: Content, archive: ZipFile) -> None:
    content.start_section()
    for name in filter(_EMBEDDED.fullmatch, archive.namelist()):
        content.add(text_of(xml(archives.part(archive, name)), mixed=True))
