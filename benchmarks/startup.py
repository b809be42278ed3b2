"""`searchbot search` as a whole process on the demo's vertical, next to `python -c "import scrapy"`.

python -m benchmarks.startup
"""

import os
import statistics
import tempfile

from benchmarks.processes import searchbot, seconds

ROUNDS = 21


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["SEARCHBOT_HOME"] = home
        searchbot("demo", "--no-serve")
        commands = (("-m", "searchbot", "search", "newsseeker", "climate"), ("-c", "import scrapy"))
        rounds = [[seconds(*command) for command in commands] for _ in range(ROUNDS)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    print(f"searchbot search {ours:.2f} s, import scrapy {theirs:.2f} s: {ours / theirs:.2f} (target 1 or less)")


if __name__ == "__main__":
    main()
