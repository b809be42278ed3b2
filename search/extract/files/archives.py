"""The ZIP archives of XML parts that Office, OpenDocument and EPUB files are."""

import io
from zipfile import ZipFile

from lxml import etree

from search.extract import limits
from search.extract.files.content import Content

_PROPERTIES = ("docProps/core.xml", "meta.xml")


def opened(body: bytes) -> ZipFile:
    archive = ZipFile(io.BytesIO(body))
    parts = archive.infolist()
    # Pictures are packed already and unpack to their own size, so they do not count.
    limits.check_unpacked(sum(part.file_size for part in parts if part.file_size > 2 * part.compress_size))
    if any(part.flag_bits & 1 for part in parts):
        raise limits.encrypted("ZIP")
    if b"encryption-data" in optional(archive, "META-INF/manifest.xml"):
        raise limits.encrypted("OpenDocument")
    return archive


def part(archive: ZipFile, name: str) -> bytes:
    """No more than the size that the archive declares is unpacked."""
    with archive.open(name) as file:
        return file.read(archive.getinfo(name).file_size)


def optional(archive: ZipFile, name: str) -> bytes:
    return part(archive, name) if name in archive.NameToInfo else b""


def xml(data: bytes) -> etree._Element:
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True))


def local_name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: etree._Element | None, name: str) -> str:
    """An attribute's value, whatever its namespace."""
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if key.rpartition("}")[2] == name), "")


def described(archive: ZipFile) -> Content:
    """Empty content with the properties of an Office or OpenDocument file."""
    data = next(filter(None, (optional(archive, name) for name in _PROPERTIES)), None)
    return with_properties(xml(data)) if data else Content()


def with_properties(root: etree._Element) -> Content:
    """All three formats use Dublin Core's names."""
    about = {local_name(element): element.text for element in reversed(list(root.iter("{*}*"))) if element.text}
    return Content(
        title=about.get("title", ""),
        author=about.get("initial-creator") or about.get("creator", ""),
        description=about.get("description") or about.get("subject", ""),
        created=about.get("created") or about.get("creation-date") or about.get("date", ""),
    )
