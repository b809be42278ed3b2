"""Passages, in Python and over MCP."""

import asyncio
import itertools
import json
import sys

import pytest

import search
from tests.site import prose


def test_passages_have_their_links_and_keep_to_the_limits(guide, site):
    with search.open("test") as vertical:
        first, second = vertical.passages("when does the catamaran leave?")[:2]
        assert (first.url, first.link, first.section) == (guide, f"{guide}#ferry", ("Guide", "Night boats"))
        assert first.text == "Night boats\nThe catamaran leaves at midnight."
        assert second.link == f"{guide}#bikes"
        assert [each.section for each in vertical.passages("railways")] == [("Guide", "Railways", "Trams")]

        [limited] = vertical.passages("zeppelin")
        assert (limited.url, "zeppelin" in limited.text, len(limited.text) <= 40) == (
            site.url("/max-snipp"),
            True,
            True,
        )

        text = vertical.document(guide).text
        common = " ".join(text.split()[100:900:40])
        for max_chars in (0, 30, 900, 6000):
            found = vertical.passages(common, limit=20, max_chars=max_chars)
            assert bool(max_chars) <= sum(len(each.text) for each in found) <= max_chars
        spans = sorted((at := text.index(each.text), at + len(each.text)) for each in found if each.url == guide)
        assert len(spans) > 1
        assert all(end <= start for (_, end), (start, _) in itertools.pairwise(spans))
        assert vertical.passages("xqzvw") == []
        with pytest.raises(search.QueryError, match="max_chars"):
            vertical.passages("ferry", max_chars=-1)


def test_a_story_and_a_page_of_two_verticals_count_once(home, write_vertical, searchbot):
    wire = f"A zeppelin has landed. {prose('wire', 120)}"
    lines = [{"url": f"https://{host}.example/a", "title": "Landing", "text": f"{host}: {wire}"} for host in "ab"]
    (home / "lines.jsonl").write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    for name in ("test", "other"):
        write_vertical(name)
        searchbot("import", name, "lines.jsonl")
    with search.open("test,other") as both:
        assert len(both.passages("zeppelin")) == 1


def test_an_assistant_searches_and_reads_over_stdio(guide, site, home):
    from mcp import Client, StdioServerParameters  # At the top, every test process would spend a second on it.

    arguments = ["-m", "searchbot", "mcp", str(home / "verticals" / "test.toml")]

    async def converse():
        async with Client(StdioServerParameters(command=sys.executable, args=arguments, cwd="/")) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else result.structured_content

            tools = (await client.list_tools()).tools
            assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(
                ["search", "passages", "read"], True
            )
            [hit] = (await call("search", query="catamaran midnight"))["hits"]
            assert (await call("passages", query="tandem"))["passages"][0]["link"] == f"{guide}#bikes"
            assert (await call("read", url=hit["link"]))["text"].splitlines() == [
                "Night boats",
                "The catamaran leaves at midnight.",
                "Bicycles",
                "A tandem goes free on the catamaran.",
            ]
            parts = [await call("read", url=guide, max_chars=2000)]
            while parts[-1]["next_offset"] and len(parts) < 20:
                parts.append(await call("read", url=guide, max_chars=2000, offset=parts[-1]["next_offset"]))
            assert max(len(part["text"]) for part in parts) <= 2000
            assert "".join(part["text"] for part in parts) == (await call("read", url=guide, max_chars=99999))["text"]
            assert f"{guide}#tram" in [each["link"] for each in parts[0]["outline"]]
            assert "limits how it may be quoted" in await call("read", url=site.url("/noarchive"))
            assert "no section #bus" in await call("read", url=f"{guide}#bus")
            assert "not in the collection" in await call("read", url="https://example.org/none")
            assert "2026-02-30" in await call("search", query="after:2026-02-30")

    asyncio.run(asyncio.wait_for(converse(), 120))
