"""Runs a command in a fork of a process that has the imports behind it, which saves about a second each time.

A fork is a real process, with its own environment, output, signals and exit code.
"""

import contextlib
import functools
import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests import forked_parser

ROOT = Path(__file__).parent.parent
TIME_LIMIT = 150
MODULES = (
    "htmldate",
    "rich.progress",
    "scrapy.cmdline",
    "scrapy.core.engine",
    "search.extract.reading",
    "search.index.indexer",
    "search.rank.searcher",
    "searchbot.cli.crawl",
    "searchbot.cli.main",
    "searchbot.cluster.coordinator",
    "searchbot.cluster.worker",
    "searchbot.middlewares.handler",
    "searchbot.pipelines",
    "searchbot.runner.launch",
    "trafilatura",
)


def run(module, *arguments, cwd, env):
    """Like `python -m MODULE ARGUMENTS`, to its end."""
    process = start(module, *arguments, cwd=cwd, env=env)
    try:
        stdout, stderr = process.communicate(timeout=TIME_LIMIT)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def start(module, *arguments, cwd, env, **options):
    """With further options for Popen, or where there is no fork, it is a fresh process."""
    command = [module, *map(str, arguments)]
    if hasattr(os, "fork") and set(options) <= {"stderr"}:
        return Fork(command, cwd, env, **options)
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-m", *command], cwd=cwd, env=env, encoding="utf-8", **pipes | options)


class Fork:
    """As much of Popen as the tests use."""

    def __init__(self, command, cwd, env, stderr=None):
        self.args, self.returncode = command, None
        (reports, out, err), ends = zip(*(os.pipe() for _ in range(3)), strict=True)
        job = json.dumps([command, str(cwd), env], default=str).encode()
        socket.send_fds(_parent(), [job], [*ends[:2], stderr.fileno() if stderr else ends[2]])
        for end in ends:
            os.close(end)
        self._reports = os.fdopen(reports, "rb", buffering=0)
        self.stdout, self.stderr = (os.fdopen(end, encoding="utf-8") for end in (out, err))
        self.pid = int(self._reports.readline())

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._reports], [], [], timeout)[0]:
            with self._reports:
                self.returncode = int(self._reports.readline())
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            self.kill()
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def communicate(self, timeout=None):
        with self.stdout, self.stderr, ThreadPoolExecutor(2) as threads:
            outputs = [threads.submit(pipe.read) for pipe in (self.stdout, self.stderr)]
            self.wait(timeout)
        return tuple(output.result() for output in outputs)

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@functools.cache
def _parent():
    """A socket to the process that forks. That ends when the tests do, since the socket is then closed."""
    ours, theirs = socket.socketpair()
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-P", "-m", "tests.preloaded"]
    with theirs:
        subprocess.Popen(command, env=environment, stdin=theirs, stdout=subprocess.DEVNULL)
    return ours


def _serve():
    gc.disable()
    with warnings.catch_warnings(action="ignore"):
        for name in MODULES:
            importlib.import_module(name)
    importlib.import_module("search.extract.language").load_model()
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Leaves no zombies.
    jobs = socket.socket(fileno=0)
    while (received := socket.recv_fds(jobs, 2**20, 3))[0]:
        job, descriptors = received[:2]
        if os.fork() == 0:
            jobs.detach()
            _fork_and_report(descriptors)
            return _become(*json.loads(job), descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
    return None


def _fork_and_report(descriptors):
    """Returns only in the child. Its parent reports the child's id, and later its exit code."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if child := os.fork():
        try:
            os.write(descriptors[0], b"%d\n" % child)
            os.write(descriptors[0], b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        finally:
            os._exit(0)


def _become(command, cwd, env, descriptors):
    for number, descriptor in enumerate([os.open(os.devnull, os.O_RDONLY), *descriptors[1:]]):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.close(descriptors[0])
    sys.stdout, sys.stderr = (os.fdopen(number, "w", 1, "utf-8", closefd=False) for number in (1, 2))
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = [cwd, *filter(None, env.get("PYTHONPATH", "").split(os.pathsep))]
    sys.argv = command
    forked_parser.install()
    signal.alarm(TIME_LIMIT)
    runpy.run_module(command[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _serve()
