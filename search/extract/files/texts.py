"""The formats that are text: plain text, CSV, Markdown and RTF."""

import csv
import io
import re

from w3lib.encoding import http_content_type_encoding, read_bom

from search.extract import limits
from search.extract.files.content import Content
from search.extract.markup import Markup
from search.model import Page
from search.vertical import Source

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\r?\n(\w[\w-]* ?[:=].*?)\n\1[ \t]*\r?\n", re.DOTALL)
_PROPERTY = re.compile(r"""^(\w+) ?[:=] *["']?(.*?)["']?\r?$""", re.MULTILINE)
_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n"])"?[\r\n]')  # Excel's way to name the separator.
_QUOTED = re.compile(r'"[^"]*"')
_NON_ASCII_RUN = re.compile(rb"[\x80-\xff]{3,}|(?:[\x81-\xfe][\x40-\xfe]){4,}")
_ALPHABETS = ["cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp874"]
_EAST_ASIAN = ["cp932", "euc_jp", "gb18030", "cp949", "big5"]
_RTF_HEADING_STYLE = re.compile(rb"\{\\(s\d+)[^{};]*heading ([1-9]);", re.IGNORECASE)
_RTF_STYLE = re.compile(rb"(?<!\\)\\(s\d+|outlinelevel\d) ?")
_LEVEL_MARK = 0xE000
_LEVEL_MARKS = re.compile("[\ue000-\ue008]")
_RTF_CREATED = re.compile(rb"\\creatim\s*\\yr(\d+)\\mo(\d+)\\dy(\d+)")


def plain(page: Page, source: Source) -> Content:
    content = Content()
    content.add(_decoded(page))
    return content


def separated(page: Page, source: Source) -> Content:
    """CSV with tabs, semicolons, bars or commas: whichever most of its first lines have."""
    content, text = Content(), _decoded(page)
    if named := _SEPARATOR_LINE.match(text):
        text = text[named.end() :]
    lines = _QUOTED.sub("", text[:8192]).splitlines()
    separator = named[1] if named else max("\t;|,", key=lambda sign: sum(sign in line for line in lines))
    csv.field_size_limit(limits.UNPACKED)
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=separator != " ")
    content.add("\n".join(" ".join(" ".join(row).split()) for row in rows))
    return content


def markdown(page: Page, source: Source) -> Content:
    from markdown_it import MarkdownIt

    text, about = _decoded(page), {}
    if front_matter := _FRONT_MATTER.match(text):
        text, about = text[front_matter.end() :], dict(_PROPERTY.findall(front_matter[2]))
    content = Content(*(about.get(key, "") for key in ("title", "author", "description", "date")))
    add_html(content, MarkdownIt().enable(["table", "strikethrough"]).render(text).encode(), "utf-8")
    return content


def rtf(page: Page, source: Source) -> Content:
    title, author, subject = (_rtf_property(page.body, name) for name in (b"title", b"author", b"subject"))
    day = _RTF_CREATED.search(page.body)
    content = Content(title, author, subject, "{:04}-{:02}-{:02}".format(*map(int, day.groups())) if day else "")
    for line in rtf_text(_with_marked_headings(page.body)).split("\n"):
        if mark := _LEVEL_MARKS.search(line):
            content.add_heading(_LEVEL_MARKS.sub("", line), ord(mark[0]) - _LEVEL_MARK + 1)
        else:
            content.add(line)
    if not content.text and page.body.count(b"{") > page.body.count(b"}"):
        raise limits.broken("RTF")
    return content


def rtf_text(body: bytes) -> str:
    from striprtf.striprtf import rtf_to_text

    text: str = rtf_to_text(body.decode("cp1252", "replace"), errors="replace")  # type: ignore[no-untyped-call]
    return text.replace("|", " ")  # It puts a bar after each cell of a table.


def add_html(content: Content, html: bytes, charset: str | None = None) -> None:
    headers = (("Content-Type", f"text/html; charset={charset}"),) if charset else ()
    for block in Markup(Page("", html, headers)).blocks:
        if level := re.fullmatch(r"h([1-6])", block.element.tag):
            content.add_heading(block.text, int(level[1]))
        else:
            content.add(block.text)


def _with_marked_headings(body: bytes) -> bytes:
    """striprtf drops the control word that makes a paragraph a heading, so a private character carries its level."""
    levels = {b"outlinelevel%d" % level: level for level in range(9)}
    levels |= {style: int(level) - 1 for style, level in _RTF_HEADING_STYLE.findall(body)}
    marks = {word: b"{\\uc0\\u%d }" % (_LEVEL_MARK + level) for word, level in levels.items()}
    return _RTF_STYLE.sub(lambda word: marks.get(word[1], word[0]), body)


def _rtf_property(body: bytes, name: bytes) -> str:
    found = re.search(rb"\{\\%s\b ?([^{}]*)\}" % name, body)
    code_page = re.search(rb"\\ansicpg\d+", body)
    return rtf_text(b"{\\rtf1%s %s}" % (code_page[0] if code_page else b"", found[1])) if found else ""


def _decoded(page: Page) -> str:
    """A server's charset is its default for all files, so the bytes count first."""
    marked, mark = read_bom(page.body)
    if marked and mark:
        return page.body[len(mark) :].decode(marked, "replace")
    declared = http_content_type_encoding(page.header("Content-Type")) or "utf-8"
    text = page.body.decode("utf-8", "replace")
    is_utf_8 = 2 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore"))
    if is_utf_8 and not declared.startswith(("utf-16", "iso2022")):
        return text
    return page.body.decode(_legacy_encoding(page.body) if declared == "utf-8" else declared, "replace")


def _legacy_encoding(body: bytes) -> str:
    """Excel and Notepad long saved in the code page of Windows. Statistics only tell those of other scripts apart."""
    if sum(map(len, _NON_ASCII_RUN.findall(body))) < len(body.translate(None, bytes(range(128)))) / 2:
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(body, cp_isolation=_ALPHABETS + _EAST_ASIAN).best()
    return best.encoding if best else "cp1252"
