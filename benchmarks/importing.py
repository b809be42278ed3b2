"""How the time and memory of `searchbot import` grow with the file, against merely parsing its JSON.

Usage: python -m benchmarks.importing [DOCUMENTS] [ENGINE]. It needs Linux or macOS.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.sites import made_up

WORDS = 130
_PARSE_ONLY = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"


def write_documents(path: Path, count: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            text = made_up(number, WORDS)
            fields = {"url": f"https://site{number % 50}.example/{number}", "language": "en", "published": "2026-03-14"}
            print(json.dumps(fields | {"title": " ".join(text[:6]), "text": " ".join(text[6:])}), file=file)


def measure(home: Path, *arguments: str) -> tuple[float, float, float]:
    """Wall seconds, the CPU seconds of all its processes, and the peak MB of the largest."""
    started = time.monotonic()
    environment = {**os.environ, "SEARCHBOT_HOME": str(home)}
    process = subprocess.Popen([sys.executable, *arguments], env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The import failed.")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.monotonic() - started, usage.ru_utime + usage.ru_stime, megabytes


def main(count: str = "50000", engine: str = "tantivy") -> None:
    for size in (int(count) // 10, int(count)):
        with tempfile.TemporaryDirectory() as folder:
            home, file = Path(folder), Path(folder) / "documents.jsonl"
            (home / "verticals").mkdir()
            (home / "verticals" / "bench.toml").write_text(f'engine = "{engine}"', encoding="utf-8")
            write_documents(file, size)
            _, parsing, _ = measure(home, "-c", _PARSE_ONLY, str(file))
            wall, cpu, megabytes = measure(home, "-m", "searchbot", "import", "bench", str(file))
        print(
            f"{size:,} documents, {engine}: {wall:.0f} s, {1000 * cpu / size:.2f} ms of CPU each "
            f"({cpu / parsing:.0f} times parsing alone), peak {megabytes:.0f} MB"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
