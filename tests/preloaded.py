"""Starts Searchbot's processes as forks of a server that has the imports behind it, which saves seconds each time.

That goes for a command, and for the parsers, indexers and other children that it starts. A fork is a real process that
runs the real program, with its own environment, output, signals and exit code. But its parent is the server, so the
exit code comes over a socket, and it is not in its starter's process group.
"""

import multiprocessing.util
import os
import pickle
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

ROOT = Path(__file__).parent.parent
TIME_LIMIT = 150
_ADDRESS_VARIABLE = "TEST_FORK_SERVER"
_PROGRAMS = {"-m": ("search", "scrapy", "tests."), "-c": ("from multiprocessing.",)}

FreshPopen, _spawn_afresh, _waitpid = subprocess.Popen, multiprocessing.util.spawnv_passfds, os.waitpid
_address = None
_reports = {}  # By process id: the socket on which its exit status will come, and a lock for reading it.


def run(module, *arguments, cwd, env, **options):
    """Like `python -m MODULE ARGUMENTS`, to its end."""
    with start(module, *arguments, cwd=cwd, env=env, **options) as process:
        try:
            stdout, stderr = process.communicate(timeout=TIME_LIMIT)
        finally:
            process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def start(module, *arguments, fresh=False, **options):
    """With `fresh`, it and all its children are new interpreters, as they are for a user."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return (FreshPopen if fresh else subprocess.Popen)(command, encoding="utf-8", **pipes | options)


def install():
    """From now on, subprocess and multiprocessing give forks. All processes of a test run share one server."""
    global _address
    if hasattr(os, "fork"):
        _address = os.environ[_ADDRESS_VARIABLE] = os.environ.get(_ADDRESS_VARIABLE) or _start_server()
        subprocess.Popen, multiprocessing.util.spawnv_passfds, os.waitpid = _Popen, _spawn, _wait


def _start_server():
    """It ends when this process does, since its standard input is then closed."""
    address = str(Path(tempfile.mkdtemp(prefix="forks-"), "socket"))
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1", _ADDRESS_VARIABLE: address}
    lifeline, _never_closed = os.pipe()
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        command = [sys.executable, "-P", "-m", "tests.fork_server", str(listener.fileno())]
        options = {"stdin": lifeline, "stdout": subprocess.DEVNULL, "pass_fds": [listener.fileno()]}
        FreshPopen(command, env=environment, start_new_session=True, **options)
    os.close(lifeline)
    return address


class _Popen(FreshPopen):
    def _execute_child(self, args, executable, preexec_fn, close_fds, pass_fds, cwd, env, *rest):
        if preexec_fn or not _is_ours(args):
            return super()._execute_child(args, executable, preexec_fn, close_fds, pass_fds, cwd, env, *rest)
        pipes, start_new_session = rest[3:9], rest[14]
        streams = {number: end for number, end in enumerate([pipes[0], pipes[3], pipes[5]]) if end != -1}
        self.pid = _fork(args, streams | {each: each for each in pass_fds}, cwd, env, start_new_session)
        self._child_created = True
        return self._close_pipe_fds(*pipes)

    def _internal_poll(self, _deadstate=None):
        if self.returncode is None and self.pid in _reports and self._waitpid_lock.acquire(False):
            try:
                if (ended := _wait(self.pid, os.WNOHANG))[0]:
                    self.returncode = os.waitstatus_to_exitcode(ended[1])
            finally:
                self._waitpid_lock.release()
        return self.returncode if self.pid in _reports else super()._internal_poll(_deadstate)


def _spawn(path, args, passfds):
    return _fork(args, {each: each for each in passfds}) if _is_ours(args) else _spawn_afresh(path, args, passfds)


def _is_ours(args):
    if not isinstance(args, list) or os.fsdecode(args[0]) != sys.executable:
        return False
    option, program, *_ = [*(each for each in args[1:] if each not in ("-B", "-P")), "", ""]
    return program.startswith(_PROGRAMS.get(option, ()))


def _fork(args, descriptors, cwd=None, env=None, start_new_session=False):
    """`descriptors` are this process's, by the numbers that they are to have in the fork."""
    import resource

    descriptors = {0: 0, 1: 1, 2: 2} | descriptors
    job = {
        "arguments": [os.fsdecode(each) for each in args[1:]],
        "numbers": list(descriptors),
        "cwd": str(Path(cwd or ".").resolve()),
        "env": {name: os.fsdecode(value) for name, value in (os.environ if env is None else env).items()},
        "start_new_session": start_new_session,
        "blocked": signal.pthread_sigmask(signal.SIG_BLOCK, ()),
        "limits": {kind: resource.getrlimit(kind) for kind in (resource.RLIMIT_FSIZE, resource.RLIMIT_NOFILE)},
    }
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(_address)
        socket.send_fds(server, [b"!"], list(descriptors.values()))
        server.sendall(pickle.dumps(job))
        reports = server.makefile("rb", buffering=0)
    pid = int(reports.readline())
    _reports[pid] = reports, threading.Lock()
    return pid


def _wait(pid, options):
    if (found := _reports.get(pid)) is None:
        return _waitpid(pid, options)
    reports, lock = found
    if not lock.acquire(blocking=not options & os.WNOHANG):
        return 0, 0
    try:
        if reports.closed:
            raise ChildProcessError
        if options & os.WNOHANG and not select.select([reports], [], [], 0)[0]:
            return 0, 0
        status = int(reports.readline() or signal.SIGKILL)  # The server kills what is left when it ends.
        reports.close()
        del _reports[pid]
        return pid, status
    finally:
        lock.release()
