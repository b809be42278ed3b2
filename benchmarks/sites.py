"""Sites on loopback: Debian's manuals, generated pages, and nginx to serve them at little cost in CPU."""

import itertools
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr crit;
events {{}}
http {{
    access_log off; keepalive_requests 1000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    types {{ text/html html; text/plain txt; image/svg+xml svg; image/png png; }}
    default_type application/octet-stream;
    server {{ listen 127.0.0.1:{port}; root "{root}"; }}
}}
"""
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_WORDS = ["".join(parts) for parts in itertools.islice(itertools.product(_SYLLABLES, repeat=3), 0, None, 7)]
_ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def manual(package: str) -> Path:
    folder = Path("/usr/share/doc", package, "html")
    if not (folder / "index.html").exists():
        sys.exit(f"This benchmark needs Debian's package {package}.")
    return folder


def made_up(seed: object, count: int) -> list[str]:
    """Words that are as common as Zipf's law has it. The same seed gives the same words."""
    return random.Random(str(seed)).choices(_WORDS, cum_weights=_ZIPF, k=count)


def generated_page(seed: object, links: list[str], words: int = 300) -> str:
    drawn = made_up(seed, words)
    title = " ".join(drawn[-4:])
    paragraphs = "".join(f"<p>{' '.join(drawn[start : start + 60])}.</p>" for start in range(0, words, 60))
    menu = "".join(f'<li><a href="{link}">{word}</a>' for link, word in zip(links, drawn, strict=False))
    return f"<!doctype html><title>{title}</title><main><h1>{title}</h1>{paragraphs}</main><nav><ul>{menu}</ul></nav>"


@contextmanager
def served(folder: Path) -> Iterator[str]:
    """The folder's address."""
    nginx = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if nginx is None:
        sys.exit("This benchmark needs nginx: Debian's package nginx-light.")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    with tempfile.TemporaryDirectory() as prefix:
        Path(prefix, "nginx.conf").write_text(_NGINX.format(port=address[1], root=folder), encoding="utf-8")
        with subprocess.Popen([nginx, "-p", prefix, "-c", "nginx.conf", "-e", "stderr"]) as process:
            try:
                _wait_for(address)
                yield "http://{}:{}/".format(*address)
            finally:
                process.terminate()


def _wait_for(address: tuple[str, int]) -> None:
    for _ in range(100):
        with suppress(ConnectionRefusedError), socket.create_connection(address):
            return
        time.sleep(0.1)
    sys.exit("nginx did not start.")
