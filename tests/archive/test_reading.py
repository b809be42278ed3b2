"""Files to import, as people and programs really write them."""

import gzip
import json
from datetime import datetime

import pytest

from search.archive import inputs, lines
from search.archive.rows import Problem, Row, timestamp

FIRST = {"url": "https://a.example/1", "title": "Häfen", "text": "Ships", "language": "de", "authors": ["Ann Lee"]}
SECOND = {"url": "https://a.example/2", "text": "Boats", "published": "2026-03-14T09:30:00+00:00"}
CLEAN = f"{json.dumps(FIRST, ensure_ascii=False)}\n{json.dumps(SECOND)}\n"
TABLE = (
    'url,title,text,language,authors,published\nhttps://a.example/1,Häfen,"Ships",de,Ann Lee,\n'
    "https://a.example/2,,Boats,,,14.03.2026 09:30\n"
)


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "file"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [each._replace(place="") if isinstance(each, Row) else each for each in inputs.read(path)]

    return read


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\ufeff"),
        CLEAN.rstrip(),
        "\n  " + CLEAN.replace("\n", " \n\n\t\n"),
        CLEAN.replace('"url"', '"URL"').replace('"text"', '" Text "'),
        CLEAN.replace('"Ships"', '" Ships "').replace("https://a.example", " A.example"),
        CLEAN.replace('["Ann Lee"]', '"Ann Lee"'),
        CLEAN.replace('"authors": ["Ann Lee"]', '"author": {"name": "Ann Lee"}'),
        CLEAN.replace('"de"', '"de_AT"'),
        CLEAN.replace('"Ships"', '"Ships", "published": "", "source": NaN, "type": "story", "meta": {"a": [1]}'),
        CLEAN.replace('"2026-03-14T09:30:00+00:00"', "1773480600000"),
        "[\n" + CLEAN.replace("\n", ",\n", 1) + "]",
        "[\n" + CLEAN.replace("\n", ",\n", 1).strip() + "]",
        "[\n" + CLEAN.replace("\n", "\n,", 1) + "]",
        gzip.compress(CLEAN.encode()),
        CLEAN.encode("utf-16"),
        json.dumps([FIRST, SECOND]),
        "\ufeff" + json.dumps([FIRST, SECOND], indent=2).replace("\n", "\r\n"),
        json.dumps([FIRST]) + json.dumps([SECOND]),
        json.dumps(FIRST, indent=2) + json.dumps(SECOND, indent=2),
        TABLE,
        "\ufeffStories of March\r\n\r\n" + TABLE.replace(",", ";").replace("url", " URL") + ";;;;;\r\n",
        TABLE.replace(",", "\t").encode("utf-16"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, saved):
    assert read(saved) == read(CLEAN)
    assert [line.document.text for line in read(saved)] == ["Ships", "Boats"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"url": "https://a.example/", "text": "cut', "not valid JSON"),
        (b'{"text": "x"}', 'no "url"'),
        (b'{"url": "https://a.example/", "text": null}', 'no "text"'),
        (b'{"url": "file:///notes.txt", "text": "x"}', "not a web address"),
        (b'{"url": "https://a.example/", "text": ["x"]}', '"text" should be text'),
        (b'{"url": "https://a.example/", "text": "H\xe4fen"}', "not UTF-8"),
        (b'{"url": "https://a.example/", "text": "x", "published": "03/04/2026"}', '"03/04/2026" is ambiguous'),
        (b'{"url": "https://a.example/", "text": "x", "language": "Klingon"}', "not a language code"),
        (b'[{"url": "https://a.example/", "text": "x"}]', "not a JSON object"),
        (b"42", "not a JSON object"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_line_is_named_and_costs_no_other(read, line, cause):
    first, second = CLEAN.encode().splitlines()
    before, problem, after = read(b"\n".join([first, b"", line, second]))
    assert [before, after] == read(CLEAN)
    assert problem.place == "line 3"
    assert cause in problem.message


def test_a_line_past_the_limit_is_skipped_whole(read, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_LENGTH", 200)
    found = read("{" * 1000 + "\n" + CLEAN)
    assert [type(each) for each in found] == [Problem, Row, Row]
    assert "limit of 200" in found[0].message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"%PDF-1.7\n1 0 obj\n{\n", "not JSON, WARC or CSV"),
        ("<!doctype html>\n<p>Ships\n" * 9, "not JSON, WARC or CSV"),
        ("url,body\n" + "https://a.example/,Ships\n" * 9, 'no column "text"'),
        ('{"url": {"0": "https://a.example/"}, "text": {"0": "Ships"}}', 'orient="records"'),
    ],
)
def test_another_kind_of_file_gets_one_message(read, content, cause):
    [problem] = read(content)
    assert cause in problem.message


@pytest.mark.parametrize("chunk", [1, 7, 1000])
def test_an_array_keeps_its_good_items_up_to_where_it_is_cut_off(read, monkeypatch, chunk):
    monkeypatch.setattr(lines, "_CHUNK_LENGTH", chunk)
    first, bad, second, cut = read(json.dumps([FIRST, {"text": "]}"}, SECOND, FIRST])[:-20])
    assert [first, second] == read(CLEAN)
    assert (bad.place, cut.place) == ("item 2", "item 4")


@pytest.mark.parametrize(
    "row", [b"https://a.example/,a,b,de,,,c", b"https://a.example/,H\xe4fen,x", b'a.example,"a"b,c']
)
def test_a_bad_csv_row_is_named_and_costs_no_other(read, row):
    header, first, second = TABLE.encode().splitlines()
    before, problem, after = read(b"\n".join([header, first, row, second]))
    assert ([before, after], problem.place) == (read(CLEAN), "line 3")


def test_the_publishers_offset_is_kept(read):
    [row] = read(json.dumps(SECOND | {"published": "2026-03-14T23:30:00-05:00"}))
    assert row.document.utc_offset == -5 * 3600


def test_a_cut_off_download_gives_what_it_holds_and_says_so(read):
    packed = gzip.compress("".join(json.dumps({**SECOND, "text": str(n**9)}) + "\n" for n in range(500)).encode())
    *good, problem = read(packed[: len(packed) // 2])
    assert len(good) > 200
    assert "cut off" in problem.message


def test_half_an_emoji_is_replaced(read):
    [line] = read(r'{"url": "https://a.example/", "text": "\ud83d\ude00 and \ud83d"}')
    assert line.document.text == "😀 and \ufffd"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *[
            (text, "2026-03-14T09:30Z")
            for text in (
                "2026-03-14 09:30",
                "2026-03-14T10:30:00+0100",
                "Sat, 14 Mar 2026 04:30:00 EST",
                "Sat Mar 14 2026 10:30:00 GMT+0100 (Central European Standard Time)",
                "14.03.2026 10:30 MEZ",
                "14. März 2026, 09:30 Uhr",
                "3/14/2026 9:30 AM",
                "1773480600",
                "20260314093000",
            )
        ],
        *[
            (text, "2026-03-04T00:00Z")
            for text in ("2026/03/04", "2026-3-4", "2026.03.04", "04.03.2026", "4.3.26", "March 4th, 2026", "20260304")
        ],
        ("04-Mar-26", "2026-03-04T00:00Z"),
        ("14/03/2026", "2026-03-14T00:00Z"),
        ("03/03/2026", "2026-03-03T00:00Z"),
        ("March 2026", "2026-03-01T00:00Z"),
        ("1948", "1948-01-01T00:00Z"),
    ],
)
def test_dates_are_read_in_their_usual_spellings(written, meant):
    assert timestamp(written) == datetime.fromisoformat(meant).timestamp()


@pytest.mark.parametrize(
    "written", ["03/04/2026", "3-4-26", "March 4", "09:30", "yesterday", "46095", "2026-02-30", "4 Mar 2026 9:30 IST"]
)
def test_a_date_is_never_guessed(written):
    with pytest.raises(ValueError, match="Write it as"):
        timestamp(written)
