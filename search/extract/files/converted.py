"""Formats that only a program reads well: old Word and PowerPoint (LibreOffice), and PostScript (Ghostscript)."""

import io
from dataclasses import replace

from olefile import OleFileIO

from search.extract import limits
from search.extract.files import opendocument, programs
from search.extract.files.content import Content
from search.filetypes import TYPES
from search.model import Page
from search.vertical import Source

# No macros, and nothing that a file links to is loaded.
_SETTINGS = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="DisableMacrosExecution"><value>true</value></prop>
<prop oor:name="MacroSecurityLevel"><value>3</value></prop>
<prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop>
</item>
<item oor:path="/org.openoffice.Office.Writer/Content/Update"><prop oor:name="Link"><value>2</value></prop></item>
</oor:items>"""
_ENCRYPTED_PPT = b"\xdf\xc4\xd1\xf3"  # The headerToken of [MS-PPT] 2.3.2.


def doc(page: Page, source: Source) -> Content:
    header = OleFileIO(io.BytesIO(page.body)).openstream("WordDocument").read(12)
    if header[11] & 1:  # fEncrypted, of [MS-DOC] 2.5.2.
        raise limits.encrypted("Word")
    return opendocument.text(_through_libreoffice(page, "doc", "odt"), source)


def ppt(page: Page, source: Source) -> Content:
    if OleFileIO(io.BytesIO(page.body)).openstream("Current User").read(16)[12:] == _ENCRYPTED_PPT:
        raise limits.encrypted("PowerPoint")
    return opendocument.presentation(_through_libreoffice(page, "ppt", "odp"), source)


def postscript(page: Page, source: Source) -> Content:
    from search.extract.files import pdf

    options = ["-q", "-dSAFER", "-dBATCH", "-dNOPAUSE", "-sDEVICE=pdfwrite", "-dOmitInfoDate", "-sOutputFile=file.pdf"]
    content = pdf.read(_converted(page, [programs.find("Ghostscript"), *options], "ps", "pdf"), source)
    content.created = ""  # Ghostscript gives the time of the conversion.
    content.sections = [section._replace(anchor="") for section in content.sections]  # No browser opens #page here.
    return content


def _through_libreoffice(page: Page, old: str, new: str) -> Page:
    program = programs.find("LibreOffice")
    profile = programs.own_folder() / "libreoffice"  # Kept for the next file, since making one takes seconds.
    (profile / "user").mkdir(parents=True, exist_ok=True)
    (profile / "user" / "registrymodifications.xcu").write_text(_SETTINGS, encoding="utf-8")
    command = [program, f"-env:UserInstallation={profile.as_uri()}", "--headless", "--norestore", "--convert-to", new]
    return _converted(page, command, old, new)


def _converted(page: Page, command: list[str], old: str, new: str) -> Page:
    with programs.work_folder() as folder:
        (folder / f"file.{old}").write_bytes(page.body)
        if not (programs.run([*command, f"file.{old}"], folder) and (folder / f"file.{new}").exists()):
            raise limits.broken(TYPES[old].label)
        return replace(page, body=(folder / f"file.{new}").read_bytes())
