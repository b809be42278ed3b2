import csv
import gzip
import io
import json
import shutil
import subprocess
import sys

import brotli
import pytest
import urllib3
import zstandard
from warcio.archiveiterator import ArchiveIterator
from warcio.warcwriter import WARCWriter

import search
from search.archive import importing, lines
from tests.site import Reply, article, page, prose

STORY = {
    "url": "https://news.example/harbour",
    "title": "Hafen öffnet wieder",
    "text": "Die Schiffe fahren.\n\nZweiter Absatz\u2028mit \x1b[31m Zeichen.",
    "published": "2026-03-14T09:30:00+00:00",
    "language": "de",
    "source": "Küstenbote",
    "authors": ["Ann Lee", "Bo, Jr."],
    "description": "Kurz",
    "noarchive": True,
}
NOTE = {"url": "http://wiki.example/note", "text": "ferry"}


@pytest.fixture(autouse=True)
def verticals(write_vertical):
    write_vertical()
    write_vertical("copy")


def exported(command, name="test", *options):
    return [json.loads(line) for line in command("export", name, *options).stdout.splitlines()]


def documents(command, name):
    """By URL, without the facts of how each was found."""
    return {row["url"]: row | {"depth": 0, "referrer": None} for row in exported(command, name)}


def test_every_line_becomes_searchable_however_short_or_alike(command, jsonl, home):
    twins = [{"url": f"https://a.example/{number}", "text": prose("twin") + " ferry"} for number in range(2)]
    assert "Imported 4 documents" in command("import", "test", jsonl(NOTE, *twins, STORY)).stdout
    with search.open("test") as vertical:
        assert vertical.search("ferry").total == 3
        assert vertical.search("Schiff").hits[0].source == "Küstenbote"


def test_bad_lines_are_numbered_and_good_ones_kept(start, jsonl, find):
    process = start("import", "test", "-", stdin=subprocess.PIPE)
    _, stderr = process.communicate(
        f"{{broken\n\n{json.dumps(NOTE)}\n" + '{"url": "https://a.example/"}\n', timeout=150
    )
    assert process.returncode == 2
    assert [line.split(": ")[:2] for line in stderr.splitlines()[:2]] == [["stdin", "line 1"], ["stdin", "line 4"]]
    assert find("ferry") == [NOTE["url"]]


def test_a_missing_file_stops_the_import_before_it_begins(command, jsonl, home):
    assert "lost.jsonl: there is no such file" in command("import", "test", jsonl(NOTE), "lost.jsonl", code=2).stderr
    assert "searchbot crawl test" in command("export", "test", code=2).stderr


def test_a_long_import_is_indexed_alongside_and_searchable_at_its_end(command, jsonl, find, monkeypatch):
    monkeypatch.setattr(importing, "_INDEX_ALONGSIDE_SECONDS", 0)
    command("import", "test", jsonl(*({"url": f"https://a.example/{n}", "text": f"ferry n{n}"} for n in range(700))))
    with search.open("test") as vertical:
        assert vertical.search("ferry").total == 700


def test_an_import_does_not_bring_back_what_the_owner_removed(command, jsonl, find, why):
    file = jsonl(STORY, NOTE)
    command("import", "test", file)
    command("remove", "test", "wiki.example")
    assert "Left out 1: The owner removed" in command("import", "test", file).stderr
    assert (find("ferry"), why(NOTE["url"]).state) == ([], "blocked")
    command("remove", "test", "wiki.example", "--lift")
    assert why(NOTE["url"]).state == "unknown"
    command("import", "test", file)
    assert find("ferry") == [NOTE["url"]]


def test_a_removal_that_matches_nothing_says_how_patterns_match(command, jsonl):
    command("import", "test", jsonl(NOTE))
    assert "end it with *" in command("remove", "test", "http://wiki.example/").stderr


def test_an_imported_document_has_no_depth(command, jsonl):
    command("import", "test", jsonl(NOTE))
    assert exported(command)[0]["depth"] is None


def test_a_missing_language_is_told_from_the_text(command, jsonl):
    command(
        "import", "test", jsonl(NOTE | {"text": "Der Hafen ist nicht mit dem Zug und auch nicht zu Fuß erreichbar."})
    )
    assert exported(command)[0]["language"] == "de"


@pytest.mark.parametrize("file", ["out.jsonl", "out.jsonl.gz", "out.warc", "out.warc.gz"])
def test_imported_text_comes_back_the_same_from_an_export(command, jsonl, file):
    command("import", "test", jsonl(STORY | {"fetched": "2026-03-15T00:00:00+00:00"}, NOTE))
    command("export", "test", "-o", file)
    command("import", "copy", file)
    assert documents(command, "copy") == documents(command, "test")
    assert documents(command, "copy")[STORY["url"]].items() >= STORY.items()


def test_a_crawl_is_exported_with_its_provenance_and_imports_as_the_same_documents(command, site, crawl, home):
    site["/"] = page("Front page", links=["/harbour", "/ferry"])
    site["/harbour"] = article("Harbour reopens", links=["/ferry", "/tram"])
    site["/ferry"] = Reply(gzip.compress(article("Fähre sinkt").encode()), headers={"Content-Encoding": "gzip"})
    site["/tram"] = article("Tram stops", head='<meta name="robots" content="noarchive">')
    crawl(kind="news", articles=["*/harbour", "*/ferry", "*/tram"])
    requests = len(site.seen)

    [tram] = exported(command, "test", "--query", "tram")
    assert (tram["url"], tram["depth"], tram["referrer"]) == (site.url("/tram"), 2, site.url("/harbour"))
    assert len({row["content_hash"] for row in exported(command)}) == 3
    links = [(row["from"], row["to"]) for row in exported(command, "test", "--links")]
    assert (site.url("/"), site.url("/ferry")) in links
    assert len(links) == 4
    assert len(exported(command, "test", "--links", "--query", "harbour")) == 2

    for file in ("out.jsonl", "out.warc.gz"):
        command("export", "test", "-o", file)
        command("import", "copy", file)
        assert documents(command, "copy") == documents(command, "test")
        shutil.rmtree(home / "data" / "copy")
    assert len(site.seen) == requests

    subprocess.run([sys.executable, "-m", "warcio.cli", "check", home / "out.warc.gz"], check=True)
    with (home / "out.warc.gz").open("rb") as file:
        records = {r.rec_headers["WARC-Target-URI"]: (r, r.content_stream().read()) for r in ArchiveIterator(file)}
    record, body = records[site.url("/ferry")]
    assert (record.rec_headers.protocol, record.rec_headers["Searchbot-Depth"]) == ("WARC/1.1", "1")
    assert body.decode() == article("Fähre sinkt")


@pytest.fixture
def wget_warc(site, home):
    if not shutil.which("wget"):
        pytest.skip("wget is not installed")
    site["/robots.txt"] = Reply("User-agent: *\nDisallow: /private", type="text/plain")
    site["/"] = article("Manual", links=["/packed", "/hidden", "/lost", "/style.css", "/last"])
    site["/packed"] = Reply(gzip.compress(article("Vacuum").encode()), headers={"Content-Encoding": "gzip"})
    site["/hidden"] = article("Secret", head='<meta name="robots" content="noindex">')
    site["/style.css"] = Reply("p { color: red }", type="text/css")
    site["/last"] = article("Zebra")
    subprocess.run(["wget", "-q", "-r", "--warc-file=site", site.url("/")], cwd=home, check=False, timeout=60)
    return home / "site.warc.gz"


def test_wgets_warc_gives_the_pages_that_a_crawl_would_keep(command, site, wget_warc):
    requests = len(site.seen)
    assert "noindex" in command("import", "test", wget_warc).stderr
    assert {row["title"] for row in exported(command)} == {"Manual", "Vacuum", "Zebra"}
    assert len(site.seen) == requests
    with search.open("test") as vertical:
        assert vertical.stored_copy(site.url("/packed")).body.decode() == article("Vacuum")


def test_a_cut_off_warc_keeps_its_whole_pages_and_says_so(command, wget_warc, home):
    whole = gzip.decompress(wget_warc.read_bytes())
    (home / "cut.warc").write_bytes(whole[: whole.index(b"<h1>Zebra") + 200])
    assert "ends in the middle" in command("import", "test", "cut.warc", code=2).stderr
    assert {row["title"] for row in exported(command)} == {"Manual", "Vacuum"}


def write_warc(path, *records):
    with path.open("wb") as file:
        writer = WARCWriter(file)
        for kind, url, content_type, body in records:
            writer.write_record(writer.create_warc_record(url, kind, io.BytesIO(body), warc_content_type=content_type))
    return path


def response(url, body, status="200 OK", encoding="identity"):
    head = f"HTTP/1.1 {status}\r\nContent-Type: text/html\r\nContent-Encoding: {encoding}\r\n\r\n"
    return "response", url, "application/http; msgtype=response", head.encode() + body


def test_wet_and_resource_records_and_every_encoding_are_imported(command, home):
    file = write_warc(
        home / "mixed.warc.gz",
        ("conversion", "https://a.example/wet", "text/plain", "Fähre fährt\nAb Montag wieder.".encode()),
        ("resource", "https://a.example/saved", "text/html", article("Saved").encode()),
        response("https://a.example/br", brotli.compress(article("Brotli").encode()), encoding="br"),
        ("conversion", "https://a.example/br", "text/plain", b"Only its text"),
        response("https://a.example/zstd", zstandard.compress(article("Zstandard").encode()), encoding="zstd"),
        response("https://a.example/2", brotli.compress(gzip.compress(article("Two").encode())), encoding="gzip, br"),
    )
    command("import", "test", file)
    assert [row["title"] for row in exported(command)] == ["Fähre fährt", "Saved", "Brotli", "Zstandard", "Two"]


def test_an_import_of_nothing_says_why(command, jsonl, home):
    file = write_warc(home / "none.warc.gz", response("https://a.example/", b"Gone", "404 Not Found"))
    assert "Left out 1: its HTTP status is 404" in command("import", "test", file).stderr
    assert "empty" in command("import", "test", jsonl()).stderr


def test_a_csv_export_imports_as_the_same_rows(command, jsonl, home):
    rows = [NOTE | {"title": "=1+1", "text": '\'-2,\n"three"', "authors": ["A", "B, Jr."]}, STORY | {"text": "Kurz"}]
    command("import", "test", jsonl(*rows))
    command("export", "test", "-o", "out.csv")
    command("import", "copy", "out.csv")
    assert command("export", "copy", "--format", "csv").stdout.encode() == (home / "out.csv").read_bytes()
    assert exported(command, "copy")[0].items() >= rows[0].items()


@pytest.mark.parametrize("file", ["out.jsonl", "out.csv", "out.warc"])
def test_declared_fields_are_imported_and_exported(command, jsonl, write_vertical, file):
    for name in ("test", "copy"):
        write_vertical(name, fields={"desk": "keyword", "price": "number", "depth": "number", "due": "date"})
    given = NOTE | {"Desk": ["sport", "=local"], "price": "1,299", "language": "de", "shelf": 3}
    given["fields"] = {"depth": -4, "due": "14.03.2026"}
    done = command("import", "test", jsonl(given, STORY | {"price": "ask us"}), code=2)
    assert 'line 2: "price": its value is not a number' in done.stderr
    assert 'fields = { shelf = "keyword" }' in done.stderr
    command("export", "test", "-o", file)
    assert not command("import", "copy", file).stderr
    with search.open("copy") as vertical:
        fields = vertical.document(NOTE["url"]).fields
    assert fields == {"desk": ["sport", "=local"], "price": 1.299, "depth": -4, "due": "2026-03-14"}


@pytest.mark.skipif(not shutil.which("wayback"), reason="pywb is not installed: pipx install pywb")
def test_an_exported_warc_replays_in_pywb(command, site, crawl, home):
    site["/"] = Reply(gzip.compress(article("Fähre sinkt").encode()), headers={"Content-Encoding": "gzip"})
    crawl(kind="site")
    command("export", "test", "-o", "out.warc.gz")
    for arguments in (["init", "test"], ["add", "test", "out.warc.gz"]):
        subprocess.run(["wb-manager", *arguments], cwd=home, check=True, timeout=60)
    site.close()  # Its port now serves the replay.
    server = subprocess.Popen(["wayback", "--bind", "127.0.0.1", "--port", str(site.port)], cwd=home)
    try:
        patient = urllib3.Retry(total=100, backoff_factor=0.1, backoff_max=0.5)
        replayed = urllib3.request("GET", site.url(f"/test/2id_/{site.url('/')}"), retries=patient, timeout=30)
    finally:
        server.kill()
        server.wait()
    assert (replayed.status, replayed.data.decode()) == (200, article("Fähre sinkt"))


def test_csv_cells_stay_text_and_fit_a_spreadsheet(command, jsonl):
    titles = ["=1+1", "+1", "-1", "@SUM(A1)", 'Say "hi", Jörg']
    rows = [{"url": f"https://a.example/{n}", "title": title, "text": "a\nb"} for n, title in enumerate(titles)]
    command("import", "test", jsonl(*rows, NOTE | {"text": "word " * 10_000, "authors": ["A", "B"]}))
    output = command("export", "test", "--format", "csv").stdout
    assert output.startswith("\ufeffurl,")
    *short, long = csv.DictReader(io.StringIO(output, newline=""))
    assert [row["title"] for row in short] == ["'=1+1", "'+1", "'-1", "'@SUM(A1)", 'Say "hi", Jörg']
    assert short[0]["text"] == "a\nb"
    assert (len(long["text"]), long["text"][-1], long["authors"]) == (32_767, "…", "A; B")


def test_a_failed_export_leaves_the_earlier_file_as_it_was(command, jsonl, home, monkeypatch):
    command("import", "test", jsonl(STORY, NOTE))
    (home / "out").mkdir()
    good = home / "out" / "good.jsonl"
    good.write_bytes(b"good")

    def fill_the_disk(fields):
        if fields["url"] == NOTE["url"]:
            raise OSError(28, "No space left on device")
        return b"half"

    monkeypatch.setattr(lines, "encode", fill_the_disk)
    assert "No space left" in command("export", "test", "-o", good, code=1).stderr
    command("export", "test", "--query", "after:someday", "-o", good, code=2)
    command("export", "test", "--links", "--format", "warc", "-o", good, code=2)
    assert [(path, path.read_bytes()) for path in good.parent.iterdir()] == [(good, b"good")]


@pytest.mark.parametrize(
    "target", ["data/test/store.sqlite", "verticals", "verticals/test.toml", "no/such/folder.jsonl"]
)
def test_a_file_that_must_not_or_cannot_be_written_is_named(command, jsonl, find, target):
    command("import", "test", jsonl(NOTE))
    assert command("export", "test", "-o", target, code=2).stderr.startswith(target)
    assert find("ferry") == [NOTE["url"]]


def test_history_shows_a_silently_edited_headline(command, jsonl):
    first = NOTE | {"title": "Minister admits error", "text": f"{prose(1)} It cost 40 million. {prose(2)}"}
    second = first | {"title": "Minister denies error", "text": first["text"].replace("40", "12\x1b[2J")}
    for version in (first, first, second | {"fetched": "2020-01-01"}):
        command("import", "test", jsonl(version))
    shown = command("history", "test", NOTE["url"]).stdout
    assert "Minister [-admits-]{+denies+} error" in shown
    assert "It cost [-40-]{+12[2J+} million" in shown
    assert len(shown) < 500
    listed = json.loads(command("history", "test", NOTE["url"], "--json").stdout)
    assert [(v["title"], v["text"]) for v in listed["versions"]] == [(v["title"], v["text"]) for v in (first, second)]
    assert "No version" in command("history", "test", "https://other.example/").stderr
