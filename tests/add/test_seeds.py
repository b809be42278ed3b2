import pytest

from search.errors import InputError
from searchbot.adding import seeds

A, B = "https://a.example/news/", "https://b.example/story/0,1518,42.html?x=1&y=2"


def read(tmp_path, content, name="urls.txt"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    found, problems = seeds.read([str(tmp_path / name)])
    return [seed.url for seed in found], problems


@pytest.mark.parametrize(
    "content",
    [
        f"{A}\n{B}\n",
        f"{A}\r\n\r\n  {B}  ".encode("utf-8-sig"),
        f"{A}\r\n{B}\r\n".encode("utf-16"),
        f"{A}\r{B}\r",
        f"My sources\n\n# politics\n{A}  # daily\n{B}\n{A}",
        f'Name,URL,Added\nA.example daily,{A},1/2/2024\n,,\nB,"{B}",3/4/2024\n',
        f"Name;URL;Rank\nMünchen;{A};1\nB;{B};2\n".encode("cp1252"),
        f'"A, the paper"\t"{A}"\n"B"\t"{B}"\n',
        f"- [A]({A})\n1. <{B}>\n",
        f"{A},{B}",
        f"{A};1\n{B};daily",
        "a.example/news/, b.example/story/0,1518,42.html?x=1&y=2",
        f"HTTPS://A.EXAMPLE/news/\xa0\n{B}#top",
    ],
)
def test_a_list_is_read_as_people_save_it(tmp_path, content):
    assert read(tmp_path, content) == ([A, B], [])


def test_opml_gives_its_feeds_from_any_folder(tmp_path):
    opml = f"""\ufeff<?xml version="1.0"?><opml version="2.0"><body><outline text="Arts & Letters">
      <outline text="A" xmlUrl=" feed://a.example/rss?x=1&amp;y=2 " htmlUrl="{A}"/></outline>
      <outline type="rss" XMLURL="https://b.example/atom?a=1&region=2&copy=3" category="/Europe/Local"></outline>
      <outline text="Daily"><outline xmlUrl="https://a.example/rss?x=1&#38;y=2"/></outline>
      <!-- <outline xmlUrl="https://c.example/"/> --></body></opml>"""
    (tmp_path / "export").write_text(opml, encoding="utf-8")
    assert seeds.read([str(tmp_path / "export")])[0] == [
        seeds.Seed("https://a.example/rss?x=1&y=2", True, A, "A", ("Arts & Letters", "Daily")),
        seeds.Seed("https://b.example/atom?a=1&region=2&copy=3", True, tags=("Europe", "Local")),
    ]


def test_a_bad_line_is_named_and_the_good_ones_are_kept(tmp_path):
    found, problems = read(tmp_path, f"{A}\nftp://a.example/\nask Maria\n{B}".encode("cp1252"))
    assert found == [A, B]
    assert [problem.split(": ")[0][-6:] for problem in problems] == ["line 2", "line 3"]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("missing.opml", "cannot be read"),
        ("lists/missing.txt", "cannot be read"),
        ("mailto:a", "not a web address"),
        ("https://me:secret@a.example/", "password"),
    ],
)
def test_a_bad_argument_says_why(argument, message):
    with pytest.raises(InputError, match=message) as error:
        seeds.read([argument])
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    ("content", "message"), [("notes\n", "lists no URLs"), ("x" * (2**23 + 1), "limit")], ids=range(2)
)
def test_a_file_that_is_no_list_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_spellings_of_one_address_are_one_seed():
    spellings = ["a.example/docs", "http://www.a.example/docs/", "https://A.example/docs/index.html", "a.example/f.xml"]
    assert [seed.url for seed in seeds.read(spellings)[0]] == ["https://a.example/docs", "https://a.example/f.xml"]
