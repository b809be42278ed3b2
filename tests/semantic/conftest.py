"""An embeddings server whose vectors a test can foresee, and that records what it is asked."""

import json
import re
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

SAME_MEANING = {"animal": "pet", "doctor": "veterinarian", "ship": "ferry"}


def vector_of(text):
    """The sum of a random vector for each word, so texts are near if they share words or their meanings."""
    words = {SAME_MEANING.get(word, word) for word in re.findall(r"\w+", text.lower())} or {""}
    return sum(np.random.default_rng(zlib.crc32(word.encode())).standard_normal(384) for word in words).tolist()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.before_answer(body["input"])
        if server.is_down or self.path != "/v1/embeddings":
            self.send_error(503)
            return
        if max(map(len, body["input"])) > server.longest:
            self.send_response(500)
            self.end_headers()
            self.wfile.write(b'{"error": {"message": "input is too large"}}')
            return
        server.texts += body["input"]
        server.headers = self.headers
        data = [{"index": place, "embedding": vector_of(text)} for place, text in enumerate(body["input"])]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": data[::-1]}).encode())

    def log_message(self, *_):
        pass


class Embeddings(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.texts, self.is_down, self.before_answer = [], False, lambda texts: None
        self.longest = 10_000  # It refuses a text of more characters.

    def handle_error(self, request, client_address):
        """An embedder is killed on purpose."""

    def take_passages(self):
        """Those embedded since the last call. Unlike a query, a passage has its title on a line of its own."""
        texts, self.texts = self.texts, []
        return [text for text in texts if "\n" in text]


@pytest.fixture
def embeddings():
    with Embeddings() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def add(home, searchbot):
    """add(vet=("Title", "Text")) imports https://example.org/vet. A dict gives any of a line's keys."""

    def add(vertical="test", /, **documents):
        lines = [
            {"url": f"https://example.org/{name}", "language": "en"}
            | (each if isinstance(each, dict) else {"title": each[0], "text": each[1]})
            for name, each in documents.items()
        ]
        (home / "lines.jsonl").write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
        return searchbot("import", vertical, "lines.jsonl")

    return add
