"""EPUB: chapters in HTML, in the order of the book's spine."""

import posixpath
import re
from urllib.parse import unquote

from search.extract import limits
from search.extract.files import archives, texts
from search.extract.files.archives import xml
from search.extract.files.content import Content
from search.model import Page
from search.vertical import Source

# In HTML these have no short form, so <title/> would swallow the chapter.
_SELF_CLOSED = re.compile(rb"<(?:title|script|style)\b[^<>]*/>")


def read(page: Page, source: Source) -> Content:
    archive = archives.opened(page.body)
    index = xml(archives.part(archive, "META-INF/container.xml")).find(".//{*}rootfile").get("full-path")
    package = xml(archives.part(archive, index))
    content = archives.with_properties(package.find("{*}metadata"))
    hrefs = {item.get("id"): unquote(item.get("href", "")) for item in package.iter("{*}item")}
    ciphers = xml(archives.optional(archive, "META-INF/encryption.xml") or b"<none/>").iter("{*}CipherReference")
    encrypted = {unquote(cipher.get("URI", "")) for cipher in ciphers}
    for chapter in dict.fromkeys(item.get("idref") for item in package.iter("{*}itemref")):
        name = posixpath.normpath(posixpath.join(posixpath.dirname(index), hrefs.get(chapter, "")))
        if name in encrypted:  # Books that anyone may read encrypt their fonts, but no chapter.
            raise limits.encrypted("EPUB")
        content.start_section()
        texts.add_html(content, _SELF_CLOSED.sub(b"", archives.optional(archive, name)))
    return content
