"""The manual against the product."""

import dataclasses
import re
import tomllib
from pathlib import Path

import pytest
import typer.main

import search
from search import vertical
from search.vertical import keys
from searchbot.cli.main import application

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "ARCHITECTURE.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.M | re.S)


def commands(group, words="searchbot"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{words} {name} NAME")
        else:
            yield pytest.param(f"{words} {name}", command, id=f"{words} {name}")


@pytest.mark.parametrize(("words", "command"), list(commands(typer.main.get_command(application()))))
def test_every_command_is_documented_with_its_options_and_has_an_example(words, command):
    [row] = re.findall(rf"^\| `{words}\b(.*?)` \|", text("docs/commands.md"), re.M)
    options = {name for parameter in command.params for name in parameter.opts if name.startswith("--")}
    assert set(re.findall(r"--[\w-]+", row)) == options
    assert "Example: " in command.help


def test_every_key_of_the_vertical_file_is_documented():
    tables = (keys.VerticalKeys, keys.Source, keys.Select, keys.Revisit, keys.Ranking, keys.Auth)
    documented = set(re.findall(r"`(\w+)`", text("docs/vertical-file.md")))
    assert {key for table in tables for key in table.model_fields} - documented == {"name"}  # The table's own.


def test_every_state_is_documented():
    assert [state for state in search.State if f"| `{state}` |" not in text("docs/commands.md")] == []


def test_the_public_api_is_documented():
    methods = {name for name, value in vars(search.OpenVertical).items() if callable(value) and name[0] != "_"}
    fields = {field.name for result in (search.Results, search.Hit) for field in dataclasses.fields(result)}
    documented = set(re.findall(r"`(?:search\.)?(\w+)", text("docs/python.md")))
    assert {*search.__all__, *methods, *fields} - documented == set()


def test_the_python_examples_run(searchbot, capsys):
    searchbot("demo", "--no-serve")
    names = {}
    for example in examples("docs/python.md", "python") + examples("docs/assistants.md", "python"):
        exec(example, names)
        assert capsys.readouterr().out.strip() not in ("", "[]"), example


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_other_examples_are_sound(page, tmp_path):
    for example in examples(page, "python") if page.name == "scrapy.md" else ():
        exec(example, {})
    for example in examples(page, "toml"):
        is_whole = all({"start", "feeds"} & set(table) for table in tomllib.loads(example).get("sources", {}).values())
        if is_whole:
            assert vertical.parse(example, tmp_path / "example.toml").name == "example"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        file = page.parent / target if target else page
        assert file.exists(), target
        if heading:
            headings = re.findall(r"^#+ (.*)", text(file), re.M)
            assert heading in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], target


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in text("README.md")] == []
