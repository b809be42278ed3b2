"""Running the programs that are measured, each as a process of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager


def python(*arguments: object) -> str:
    """Run Python to its end and give what it printed. A failure ends the benchmark with the program's message."""
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(f"{' '.join(done.args)} failed:\n{done.stderr}")
    return done.stdout


def searchbot(*arguments: object) -> str:
    return python("-m", "searchbot", *arguments)


def engine_keys(engine: str) -> str:
    """The lines of a vertical file that choose an engine. OPENSEARCH_URL names the node for OpenSearch."""
    if engine != "opensearch":
        return f'engine = "{engine}"\n'
    url, index = os.environ["OPENSEARCH_URL"], f"benchmark-{os.urandom(4).hex()}"
    return f'engine = "opensearch"\nopensearch = {{ url = "{url}", index = "{index}" }}\n'


def seconds(*arguments: object) -> float:
    """The wall time of `python ARGUMENTS`."""
    begun = time.perf_counter()
    python(*arguments)
    return time.perf_counter() - begun


@contextmanager
def running(*arguments: object) -> Iterator[subprocess.Popen[str]]:
    """`python -m ARGUMENTS`, until the block ends."""
    command = [sys.executable, "-u", "-m", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, encoding="utf-8") as process:
        try:
            yield process
        finally:
            process.terminate()
