"""Runs a command in a fork of a process that has the imports behind it, which saves about a second each time.

A fork is a real process, with its own environment, output and exit code. Tests that signal a command, or watch it
while it runs, start it afresh with `subprocess`.
"""

import gc
import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
TIME_LIMIT = 150
MODULES = (
    "rich.progress",
    "scrapy.cmdline",
    "scrapy.core.engine",
    "search.index.indexer",
    "search.rank.searcher",
    "searchbot.cli.crawl",
    "searchbot.cli.main",
    "searchbot.pipelines",
    "searchbot.runner.launch",
)

_idle = []


def run(module, *arguments, cwd, env):
    """Like `python -m MODULE ARGUMENTS`, to its end."""
    command = [module, *map(str, arguments)]
    if not hasattr(os, "fork"):
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "encoding": "utf-8", "timeout": TIME_LIMIT}
        return subprocess.run([sys.executable, "-m", *command], cwd=cwd, env=env, **options)
    parent = _idle.pop() if _idle else _start_parent()
    with tempfile.TemporaryDirectory() as folder:
        outputs = [f"{folder}/stdout", f"{folder}/stderr"]
        print(json.dumps([command, str(cwd), env, outputs], default=str), file=parent.stdin, flush=True)
        code = int(parent.stdout.readline())
        _idle.append(parent)
        return subprocess.CompletedProcess(command, code, *(Path(name).read_text("utf-8") for name in outputs))


def _start_parent():
    """It ends when the tests do, since its input is then closed."""
    command = [sys.executable, "-P", "-m", "tests.preloaded"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _serve():
    gc.disable()
    for name in MODULES:
        importlib.import_module(name)
    gc.freeze()
    gc.enable()
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            return _become(*json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    return None


def _become(command, cwd, env, outputs):
    for descriptor, name in enumerate([os.devnull, *outputs]):
        os.dup2(os.open(name, os.O_RDWR | os.O_CREAT | os.O_APPEND), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = [cwd, *filter(None, env.get("PYTHONPATH", "").split(os.pathsep))]
    sys.argv = command
    signal.alarm(TIME_LIMIT)
    runpy.run_module(command[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _serve()
