"""A real OpenSearch node on loopback, with its own small home folder."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import Any

_MODULES = ("analysis-common", "lang-painless", "transport-netty4")
_QUICK_START = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
_JAVA = "-Djava.io.tmpdir=${OPENSEARCH_TMPDIR} -javaagent:agent/opensearch-agent.jar"
_START_SECONDS = 600


def installed() -> Path | None:
    """The folder in $OPENSEARCH_HOME, or that of the `opensearch` on the PATH."""
    if home := os.environ.get("OPENSEARCH_HOME"):
        return Path(home)
    return Path(program).resolve().parents[1] if (program := shutil.which("opensearch")) else None


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


class Node:
    def __init__(
        self, source: Path, settings: dict[str, Any] | None = None, heap: str = "384m", java: str = _QUICK_START
    ) -> None:
        self.port, self.transport_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = {
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": self.transport_port,
            "cluster.routing.allocation.disk.threshold_enabled": False,
            **({"discovery.type": "single-node"} if settings is None else settings),
        }
        self.process: subprocess.Popen[bytes] | None = None
        self._source, self._home = source, Path(tempfile.mkdtemp(prefix="opensearch-"))
        for name in ("bin", "config", "lib", "agent", *(f"modules/{each}" for each in _MODULES)):
            shutil.copytree(source / name, self._home / name)
        for name in ("logs", "plugins", "tmp"):
            (self._home / name).mkdir()
        # The start script would run a further JVM for seconds, only to learn that no keystore has a password.
        (self._home / "bin" / "opensearch-keystore").write_text("#!/bin/sh\nexit 1\n", encoding="utf-8")
        options = [f"-Xms{heap}", f"-Xmx{heap}", *java.split(), *_JAVA.split()]
        (self._home / "config" / "jvm.options").write_text("\n".join(options), encoding="utf-8")

    def start(self) -> None:
        (self._home / "config" / "opensearch.yml").write_text(json.dumps(self.settings, indent=0), encoding="utf-8")
        user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        for path in [self._home, *self._home.rglob("*")] if user else ():
            shutil.chown(path, user)
        environment = {"PATH": os.environ["PATH"], "OPENSEARCH_TMPDIR": str(self._home / "tmp")}
        for java in (self._source / "jdk", self._source.parents[1] / "lib" / "jvm"):  # The second is conda-forge's.
            environment |= {"OPENSEARCH_JAVA_HOME": str(java)} if java.is_dir() else {}
        with (self._home / "output").open("wb") as log:
            program = self._home / "bin" / "opensearch"
            self.process = subprocess.Popen(
                [program], cwd=self._home, env=environment, user=user, stdout=log, stderr=log
            )

    def wait(self, condition: str = "wait_for_status=yellow") -> None:
        deadline = time.monotonic() + _START_SECONDS
        while self.process and self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                self.ask("GET", f"/_cluster/health?{condition}&timeout=5s")
                return
            time.sleep(0.3)
        raise RuntimeError((self._home / "output").read_text(encoding="utf-8")[-3000:])

    def ask(self, method: str, path: str, body: object = None) -> Any:
        content = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, content, {"Content-Type": "application/json"}, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as response:
            return json.load(response)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self._home, ignore_errors=True)
