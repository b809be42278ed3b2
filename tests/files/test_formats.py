"""Each format. LibreOffice wrote the samples named dues, berths, pages and plan, except dues.ps, which groff wrote."""

import io
import shutil
from pathlib import Path

import pytest
import xlsxwriter
from PIL import Image, ImageDraw

from search.causes import cause_of
from search.extract import limits
from search.extract.files.readers import READERS
from search.extract.kinds import name_only, unreadable
from search.filetypes import TYPES
from search.model import Verdict
from tests.extract.bodies import moment, pdf, reading, zipped

SAMPLES = Path(__file__).with_name("samples")
ANY = "application/octet-stream"
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def sample(name, **keys):
    return reading((SAMPLES / name).read_bytes(), "/download?id=7", ANY, **keys)


def outline(document):
    return [(section.headings, document.text[section.start : section.end]) for section in document.sections]


def test_every_type_has_a_reader():
    assert set(READERS) == set(TYPES) - {"html", "file"}


@pytest.mark.parametrize("type_", ["docx", "odt", "rtf", "epub", "pdf", pytest.param("doc", marks=needs("soffice"))])
def test_a_text_document_has_its_properties_paragraphs_and_sections(type_):
    document = sample(f"dues.{type_}").document
    assert (document.type, document.title, document.authors) == (type_, "Harbour dues", ["Harbour Office"])
    lines = document.text.split("\n")
    assert lines[:3] == ["Mooring", "Die Gebühr für Liegeplätze steigt. Жёлтый буй.", "Winter"]
    assert lines[3].startswith("Boats are lifted") and lines[3].endswith("of the season.")
    if type_ == "pdf":
        assert [section.anchor for section in document.sections] == ["page=1"]
    elif type_ != "epub":  # LibreOffice marks no headings there.
        assert [headings for headings, _ in outline(document)] == [("Mooring",), ("Mooring", "Winter")]


@pytest.mark.parametrize("type_", ["xlsx", "xls", "ods"])
def test_a_spreadsheet_has_a_section_for_each_sheet(type_):
    document = sample(f"berths.{type_}").document
    assert (document.type, document.title) == (type_, "Berth list")
    assert outline(document) == [
        (("Berths",), "Berths\nBoat Number Since\nMöwe 700123 2025-04-01"),
        (("Fees",), "Fees\nSlipway 12.5"),
    ]


@pytest.mark.parametrize("type_", ["pptx", "odp", pytest.param("ppt", marks=needs("soffice"))])
def test_a_presentation_has_a_section_for_each_slide_with_its_notes(type_):
    document = sample(f"plan.{type_}").document
    assert (document.type, document.title) == (type_, "Harbour plan")
    assert outline(document) == [
        (("Dredging",), "Dredging\nThe channel gets deeper\nMention the cormorants"),
        (("Costs",), "Costs\nTwo million in all"),
    ]


@needs("gs")
def test_postscript_is_read():
    document = sample("dues.ps").document
    assert (document.type, document.text) == ("ps", "Harbour dues\nBoats are lifted out in November.")


@pytest.mark.parametrize("path", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_a_readable_file_is_downloaded_whole(path):
    start = path.read_bytes()[:8192]
    assert not unreadable(ANY, start) and not name_only(ANY, start)


@pytest.mark.parametrize(
    "name", ["dues.docx", "dues.epub", "berths.xlsx", "berths.xls", "plan.pptx", "plan.odp", "dues.rtf"]
)
def test_half_a_file_is_rejected_as_broken(name):
    body = (SAMPLES / name).read_bytes()
    found = reading(body[: len(body) // 2], type=ANY)
    assert (found.verdict, found.cause) == (Verdict.REJECTED, limits.BROKEN)


@pytest.mark.parametrize(
    ("name", "program"), [("dues.doc", "LibreOffice"), ("dues.ps", "Ghostscript"), ("scan.pdf", "Tesseract")]
)
def test_without_its_program_a_file_is_found_by_name_and_says_what_to_install(monkeypatch, name, program):
    monkeypatch.setattr(shutil, "which", lambda command: None)
    found = reading((SAMPLES / name).read_bytes(), f"/{name}", ANY, ocr=True)
    assert (found.verdict, found.document.title) == (Verdict.DOCUMENT, name)
    assert f"Install {program}" in found.reason


@needs("tesseract")
def test_a_scan_is_read_only_with_ocr():
    assert "Set ocr = true" in sample("scan.pdf").reason
    assert "Boats are lifted out in November." in sample("scan.pdf", ocr=True).document.text


@needs("tesseract")
def test_a_scan_that_lies_upside_down_is_turned():
    sheet, file = Image.new("L", (900, 400), "white"), io.BytesIO()
    ImageDraw.Draw(sheet).text((40, 40), "The council approved the lighthouse budget.\n" * 8, font_size=30)
    sheet.rotate(180).save(file, "PDF", resolution=200)
    assert "lighthouse budget" in reading(file.getvalue(), type=ANY, ocr=True).document.text


@needs("tesseract")
@pytest.mark.parametrize("limit", ["OCR_PAGES", "OCR_SECONDS"])
def test_ocr_stops_at_its_limits(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 0)
    found = sample("scan.pdf", ocr=True)
    assert (found.verdict, cause_of(found.reason).name) == (Verdict.DOCUMENT, "ocr_limit")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tex-accents.pdf", "Die Gebühr im Café"),
        ("line-end-hyphens.pdf", "a long-term plan and an underground station"),
        ("filled-form.pdf", "Kestrel"),
        ("smartart.docx", "Towage"),
    ],
)
def test_text_is_read_as_it_is_seen(name, text):
    assert text in sample(name).document.text


def test_a_broken_word_is_spelled_as_elsewhere_in_the_file_or_else_kept_both_ways():
    document = reading(pdf(["A flood-", "proof quay and a flood-proof shed need a tide-", "gauge too."])).document
    assert document.text.count("flood-proof") == 2
    assert {"tidegauge", "tide-gauge"} <= set(" ".join([document.text, *document.alt]).split())


def test_a_note_typed_onto_a_pdf_is_read():
    note = b"/Annots[<</Subtype/FreeText/Rect[0 0 99 99]/Contents(Approved by Ada)>>]/MediaBox"
    assert "Approved by Ada" in reading(pdf(["Application"]).replace(b"/MediaBox", note)).document.text


def test_words_charts_and_embedded_html_are_read():
    body = zipped(
        {
            "word/document.xml": f"<w:document {WORD}><w:p><w:t>Report</w:t></w:p></w:document>",
            "word/_rels/document.xml.rels": '<r><Relationship Type="x/aFChunk" Target="/word/a.html"/></r>',
            "word/a.html": "<p>Pilotage &amp; more",
            "word/charts/chart1.xml": "<chart><title><p><r><t>Tonnage</t></r></p></title></chart>",
        }
    )
    assert reading(body).document.text == "Report\nPilotage & more\nTonnage"


@pytest.mark.parametrize(
    ("text", "encoding", "type_"),
    [
        ('Boat,Fee\nMöwe,"12,5"\n', "utf-8", "text/csv; charset=iso-8859-1"),
        ("Boat;Fee\r\n\r\nMöwe;12,5\r\n;\r\n", "cp1252", "text/csv; charset=utf-8"),
        ('"Boat","Fee"\r"Möwe", "12,5"', "utf-8-sig", "application/vnd.ms-excel"),
        ("Boat\tFee\r\nMöwe\t12,5\r\n", "utf-16", ANY),
        ("sep=|\r\nBoat|Fee\r\nMöwe|12,5", "utf-8", "text/plain"),
    ],
)
def test_csv_reads_the_same_however_it_was_saved(text, encoding, type_):
    document = reading(text.encode(encoding), "/FEES.CSV", type_).document
    assert (document.type, document.text) == ("csv", "Boat Fee\nMöwe 12,5")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Größe und Gebühr: 5 € für Boote", "cp1252"),
        ("Стоимость стоянки в гавани повышается с первого мая.", "cp1251"),
        ("港の係留料金は五月一日から値上げされます。", "cp932"),
    ],
)
def test_text_in_a_windows_code_page_is_read(text, encoding):
    assert reading(text.encode(encoding), "/a.txt", "text/plain").document.text == text


@pytest.mark.parametrize("top", ["", '<div align="center"><img src="logo.png"></div>\n\n', "---\ntitle: Dues\n---\n"])
def test_markdown_loses_its_marks_and_keeps_its_headings(top):
    text = f"{top}# Dues\n\nSee **the** [list](list.md).\n\n## Winter\n\n| a | b |\n|---|---|\n| Crane | 5 |\n"
    document = reading(text.replace("\n", "\r\n").encode("utf-8-sig"), "/README.md", ANY).document
    assert (document.type, document.title) == ("markdown", "Dues")
    assert outline(document)[0] == (("Dues",), "Dues\nSee the list.")
    assert document.sections[1].headings == ("Dues", "Winter")
    assert "Crane 5" in " ".join(document.text.split())


def test_a_spreadsheets_text_boxes_are_read_and_its_empty_sheets_left_out():
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as workbook:
        workbook.add_worksheet("Blank")
        sheet = workbook.add_worksheet("Fees")
        sheet.write("C3", "Slipway")
        sheet.write("D5000", 12)
        sheet.insert_textbox("F1", "Ask the warden")
    assert reading(file.getvalue()).document.text == "Fees\nSlipway\n12\nAsk the warden"


@pytest.mark.parametrize(
    ("body", "type_"),
    [
        (b"AC1032" + bytes(range(256)), "image/vnd.dwg"),
        (zipped({"word/document.xml": f"<w:document {WORD}><w:p><w:drawing/></w:p></w:document>"}), ANY),
        (pdf([""]).replace(b"BT /F1", b"0 0 9 9 re f " * 20 + b"BT /F1"), ANY),
    ],
    ids=["drawing", "pictures in Word", "outlines in PDF"],
)
def test_a_file_that_holds_only_pictures_is_found_by_its_name(body, type_):
    found = reading(body, "/quay_plan", type_)
    assert (found.verdict, found.document.text) == (Verdict.DOCUMENT, "")
    assert "quay plan" in found.document.alt and "found by its name" in found.reason


def test_each_page_of_a_pdf_is_a_section_under_its_bookmark():
    document = sample("pages.pdf").document
    assert [(section.anchor, section.headings) for section in document.sections] == [
        ("page=1", ("Mooring",)),
        ("page=3", ("Mooring", "Winter")),  # The second page is blank.
    ]
    assert outline(document)[1][1] == "Winter\nBoats are lifted out."


def test_a_table_of_contents_keeps_its_lines():
    lines = [f"{name} {'. ' * 50}{number}" for number, name in enumerate(["Dues", "Tides", "Locks"], 1)]
    assert reading(pdf(lines)).document.text.split("\n") == lines


def test_a_files_date_keeps_its_offset():
    document = reading(pdf(["Dues"], "/CreationDate(D:20260301003000+01'00')")).document
    assert (document.published, document.utc_offset) == (moment("2026-02-28T23:30Z"), 3600)
