"""The server behind `tests/preloaded.py`. Each connection asks for one fork, and hears its id and its exit status."""

import atexit
import contextlib
import fcntl
import gc
import importlib
import os
import pickle
import resource
import runpy
import select
import shutil
import signal
import socket
import sys
import tempfile
import time
import warnings
from pathlib import Path

from tests import preloaded

_MOST_DESCRIPTORS = 64
_exit_code = None


def _preload():
    gc.disable()
    with warnings.catch_warnings(action="ignore"):
        importlib.import_module("tests.warm_up").warm_up()
    preloaded.install()
    gc.freeze()
    gc.enable()


def _serve(listener):
    """Returns the connection in each fork, and None in the server once the tests have ended."""
    connections = {}
    woken, wake = socket.socketpair()
    wake.setblocking(False)
    with listener, woken, wake:
        if sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
            _preload()
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(wake.fileno())
        while sys.stdin not in (ready := select.select([sys.stdin, listener, woken], [], [])[0]):
            if woken in ready:
                woken.recv(4096)
                _report_exits(connections)
            if listener in ready:
                connection = listener.accept()[0]
                if (pid := os.fork()) == 0:
                    signal.set_wakeup_fd(-1)
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    for other in connections.values():
                        other.close()
                    return connection
                connections[pid] = connection
        signal.set_wakeup_fd(-1)
        for pid in connections:
            os.kill(pid, signal.SIGKILL)
        shutil.rmtree(Path(listener.getsockname()).parent)
    return None


def _report_exits(connections):
    while connections and (ended := os.waitpid(-1, os.WNOHANG))[0]:
        with connections.pop(ended[0]) as connection, contextlib.suppress(OSError):
            connection.sendall(b"%d\n" % ended[1])


def _become(connection):
    """Takes over what a child would inherit, and gives the interpreter's arguments."""
    with connection, connection.makefile("rb") as file:
        received = socket.recv_fds(connection, 1, _MOST_DESCRIPTORS)[1]
        job = pickle.load(file)
        for kind, limits in job["limits"].items():
            resource.setrlimit(kind, limits)
        if job["start_new_session"]:
            os.setsid()
        signal.pthread_sigmask(signal.SIG_SETMASK, job["blocked"])
        os.chdir(job["cwd"])
        connection.sendall(b"%d\n" % os.getpid())
    _renumber(received, job["numbers"])
    sys.stdin = os.fdopen(0, encoding="utf-8", closefd=False)
    sys.stdout, sys.stderr = (os.fdopen(number, "w", 1, "utf-8", closefd=False) for number in (1, 2))
    os.environ.clear()
    os.environ.update(job["env"])
    tempfile.tempdir = None
    time.tzset()
    own_folder = [] if "-P" in job["arguments"] else [job["cwd"]]
    sys.path[:0] = [*own_folder, *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    return job["arguments"]


def _renumber(descriptors, numbers):
    out_of_the_way = [fcntl.fcntl(each, fcntl.F_DUPFD, max(numbers) + 1) for each in descriptors]
    for each in descriptors:
        os.close(each)
    for each, number in zip(out_of_the_way, numbers, strict=True):
        os.dup2(each, number)
        os.close(each)


def _run(arguments):
    global _exit_code
    while arguments[0] not in ("-c", "-m"):
        del arguments[0]
    option, program, *rest = arguments
    sys.argv = [option, *rest]
    try:
        if option == "-m":
            runpy.run_module(program, run_name="__main__", alter_sys=True)
        else:
            exec(program, {"__name__": "__main__"})
        _exit_code = 0
    except SystemExit as exit:
        _exit_code = exit.code or 0
        raise


def _exit_without_freeing():
    """The last exit handler. Taking the modules apart would copy every page that the fork shares with the server."""
    if isinstance(_exit_code, int):
        for stream in (sys.stdout, sys.stderr):
            if not stream.closed:
                stream.flush()
        os._exit(_exit_code)


if __name__ == "__main__":
    atexit.register(_exit_without_freeing)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell has its background jobs ignore it.
    if connection := _serve(socket.socket(fileno=int(sys.argv[1]))):
        __spec__ = None  # multiprocessing would run this module in the children of a `-c` program.
        del __file__
        _run(_become(connection))
