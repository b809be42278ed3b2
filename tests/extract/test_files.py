import gzip
import io
from datetime import UTC, datetime

import docx
import pytest

from search.extract.kinds import is_html, name_only, unreadable
from search.model import Verdict
from tests.extract.bodies import job, moment, pdf, reading, zipped

ANY = "application/octet-stream"
ODT = {"mimetype": "application/vnd.oasis.opendocument.text"}
LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<01><01>]"
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(100)


def word_file():
    file, document = io.BytesIO(), docx.Document()
    document.core_properties.title, document.core_properties.author = "Harbour dues", "Jane Doe"
    document.core_properties.created = datetime(2026, 1, 5, 9, tzinfo=UTC)
    document.add_paragraph("Fees are un").add_run("changed\tthis year").bold = True
    left, right = document.add_table(1, 2).rows[0].cells
    left.text, right.text = "Yacht", "Ferry"
    document.save(file)
    return file.getvalue()


def open_document():
    content = '<d xmlns:t="t"><t:h>Dues</t:h><t:p>Fees are un<t:span>changed</t:span><t:s/>this year</t:p></d>'
    meta = "<m><title>Harbour dues</title><creation-date>2026-01-05T09:00:00.123456789</creation-date></m>"
    return zipped({**ODT, "content.xml": content, "meta.xml": meta})


@pytest.mark.parametrize(
    ("type_", "make", "text"),
    [
        (
            "pdf",
            lambda: pdf(
                ["Fees are un-", "changed this year"], "/Title(Harbour dues)/CreationDate(D:20260105100000+01'00')"
            ),
            "Fees are unchanged this year",
        ),
        ("docx", word_file, "Fees are unchanged this year\nYacht\nFerry"),
        ("odt", open_document, "Dues\nFees are unchanged this year"),
        ("text", lambda: "\r\nHarbour dues\r\n\r\nFees".encode("utf-8-sig"), "Harbour dues\nFees"),
    ],
)
def test_a_file_is_recognised_by_content_and_has_a_title_and_date(type_, make, text):
    headers = [("Last-Modified", "Mon, 05 Jan 2026 09:00:00 GMT")] if type_ == "text" else []
    document = reading(make(), "/download?id=7", ANY, headers).document
    assert (document.type, document.title, document.text) == (type_, "Harbour dues", text)
    assert document.published == moment("2026-01-05T09:00Z")
    assert unreadable(ANY, make()[:1024]) is None


def test_a_made_up_title_gives_way_to_the_first_line_and_the_time_of_the_request_is_no_date():
    headers = [("Last-Modified", "Tue, 10 Mar 2026 12:00:00 GMT")]
    document = reading(pdf(["Tide tables", "High"], "/Title(Microsoft Word - t.doc)"), headers=headers).document
    assert (document.title, document.published) == ("Tide tables", None)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"%PDF-1.4\nnothing more", "broken PDF"),
        (pdf(["Secret"], trailer=LOCK), "encrypted PDF"),
        (pdf([]), "no text"),
        (zipped({"word/document.xml": "<a>"}), "broken"),
        (zipped({"word/document.xml": "<a/>"})[:50], "broken"),
        (zipped({**ODT, "META-INF/manifest.xml": "<encryption-data/>"}), "encrypted"),
        (OLE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        (zipped({"xl/workbook.xml": "<a/>"}), "broken Excel"),
        (OLE, "broken Office"),
        (b" \n", "no text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_rejected_with_the_reason(body, reason):
    found = reading(body, type=ANY)
    assert found.verdict is Verdict.REJECTED
    assert reason in found.reason


@pytest.mark.parametrize(
    ("type_", "start", "name"),
    [
        ("text/html", b"\x00\x00\x00\x18ftypmp42", "video"),
        ("video/mpeg", b"anything", "video"),
        (ANY, b"ID3\x04\x00", "audio"),
        (ANY, b"GIF89a", "image"),
        ("text/css", b"p {}", "text/css"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unread_type_is_known_by_its_first_bytes(type_, start, name):
    assert name in unreadable(type_, start)
    assert name in reading(start, type=type_).reason


@pytest.mark.parametrize(
    ("start", "name"),
    [
        (bytes(range(256)), "not read"),
        (zipped({"release-1.0/a-long-file-name.bin": bytes(range(256))})[:200], "ZIP"),
        (gzip.compress(b"release-1.0/" + bytes(500)), "gzip"),
    ],
    ids=["binary", "zip", "gzip"],
)
def test_any_other_download_is_a_document_of_its_names_alone(start, name):
    disposition = "attachment; filename=\"x.bin\"; filename*=UTF-8''Geb%C3%BChren_2026.bin"
    found = reading(start, "/files/old%20plan", ANY, [("Content-Disposition", disposition)])
    assert name_only(ANY, start)
    assert name in found.reason
    assert (found.document.type, found.document.title) == ("file", "Gebühren_2026.bin")
    assert {"Gebühren 2026 bin", "old plan"} <= set(found.document.alt)


@pytest.mark.parametrize("start", [b"", b"%P", b"PK\x03\x04", b"\x1f\x8b", gzip.compress(b"<urlset>"), b"<rss>"])
def test_a_download_goes_on_while_it_may_be_readable(start):
    assert unreadable(ANY, start) is None
    assert not name_only(ANY, start)


def test_html_is_told_by_content():
    assert is_html(job("<!-- x --><!DOCTYPE html><p>a", type="application/pdf")[0])
    assert not is_html(job(pdf(["a"]), type="text/html")[0])
    assert not is_html(job("<p> starts a paragraph", type="text/plain")[0])


def test_page_rules_hold_for_files():
    found = reading(pdf(["Tides"]), headers=[("X-Robots-Tag", "noindex")])
    assert (found.verdict, found.reason) == (Verdict.NOINDEX, "Its X-Robots-Tag header says noindex.")


def test_types_keeps_only_those_and_reads_html_for_its_links():
    assert reading(pdf(["Tides"]), types=["pdf"]).verdict is Verdict.DOCUMENT
    assert reading("<p>Tides", types=["pdf"]).verdict is Verdict.HUB
    assert reading("Tides", type="text/plain", types=["pdf"]).verdict is Verdict.REJECTED


def test_a_name_in_raw_utf_8_is_read_as_browsers_read_it():
    for encoding in ("utf-8", "latin-1"):
        header = 'attachment; filename="Übersicht Zölle.bin"'.encode(encoding).decode("latin-1")
        assert (
            reading(bytes(99), type=ANY, headers=[("Content-Disposition", header)]).document.title
            == "Übersicht Zölle.bin"
        )


def test_xml_is_found_by_its_name_if_it_is_offered_as_a_file():
    xml = '<?xml version="1.0"?><Workbook/>'
    assert reading(xml, "/dues.xls", "application/vnd.ms-excel").document.title == "dues.xls"
    attached = [("Content-Disposition", "attachment; filename=invoice.xml")]
    assert reading(xml, "/get", "text/xml", attached).document.title == "invoice.xml"
    assert reading(xml, "/api", "text/xml").verdict is Verdict.REJECTED
