"""Gives a preloaded command its first parser process as a fork too, since starting one costs more than a small crawl.

The parser runs its real program, in a process of its own. Any further one, as after a crash, is started afresh.
"""

import contextlib
import json
import os
import runpy
import subprocess
import sys
import time

PROGRAM = "search.extract.child"


class Parser:
    """It is forked at once, while the command has no threads yet, and waits for `begin`."""

    def __init__(self):
        self.returncode = None
        (orders, self._orders), (jobs, self._jobs), (self._results, results) = (os.pipe() for _ in range(3))
        self.pid = os.fork()
        if self.pid == 0:
            try:
                for end in (self._orders, self._jobs, self._results):
                    os.close(end)
                _run(orders, jobs, results)
            finally:
                os._exit(1)
        os.setpgid(self.pid, self.pid)
        for end in (orders, jobs, results):
            os.close(end)

    def begin(self, arguments, env):
        with os.fdopen(self._orders, "w", encoding="utf-8") as orders:
            json.dump([arguments, env], orders)
        self.stdin, self.stdout = os.fdopen(self._jobs, "wb"), os.fdopen(self._results, "rb")
        return self

    def poll(self):
        if self.returncode is None and (ended := os.waitpid(self.pid, os.WNOHANG))[0]:
            self.returncode = os.waitstatus_to_exitcode(ended[1])
        return self.returncode

    def wait(self, timeout):
        deadline = time.monotonic() + timeout
        while self.poll() is None and time.monotonic() < deadline:
            time.sleep(0.005)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stdout.close()
        with contextlib.suppress(OSError):
            self.stdin.close()
        self.wait(5)


def install():
    spare = [Parser()]

    class Popen(subprocess.Popen):
        def __new__(cls, args, *others, **options):
            if spare and isinstance(args, list) and PROGRAM in args:
                return spare.pop().begin(args[args.index(PROGRAM) :], options["env"])
            return super().__new__(cls)

    subprocess.Popen = Popen


def _run(orders, jobs, results):
    for number, descriptor in enumerate([jobs, results, os.open(os.devnull, os.O_WRONLY)]):
        os.dup2(descriptor, number)
        os.close(descriptor)
    with os.fdopen(orders, encoding="utf-8") as file:
        sys.argv, env = json.load(file)  # Raises if the command ends without needing a parser.
    os.environ.clear()
    os.environ.update(env)
    runpy.run_module(PROGRAM, run_name="__main__", alter_sys=True)
