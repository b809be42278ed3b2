import json
from types import SimpleNamespace

import pytest

from searchbot.cli.main import main


@pytest.fixture
def jsonl(home):
    """Writes documents to a file of JSON Lines, and gives its path."""

    def write(*documents, name="in.jsonl"):
        path = home / name
        path.write_text("".join(json.dumps(document) + "\n" for document in documents), encoding="utf-8")
        return path

    return write


@pytest.fixture
def command(home, capsysbinary):
    """Runs a command in this process, which costs far less than the `searchbot` fixture."""

    def run(*arguments, code=0):
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr("sys.argv", ["searchbot", *map(str, arguments)])
            patch.chdir(home)
            main()
        out, err = (text.decode() for text in capsysbinary.readouterr())
        assert ended.value.code == code, err
        return SimpleNamespace(stdout=out, stderr=err)

    return run
