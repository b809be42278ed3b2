import email
import email.policy
import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller

from search.admin.import_ import Importer
from search.alerts import running, webhook
from search.document import Document
from search.index.indexer import catch_up
from tests.empty_store import open_store
from tests.site import prose


@pytest.fixture
def vertical(write_vertical):
    return write_vertical(title="Desk")


@pytest.fixture
def db(vertical):
    with open_store(vertical.data) as db:
        yield db


@pytest.fixture
def publish(vertical, db):
    """Makes documents searchable, as a crawl does."""

    def publish(title, *paths, text=None, **fields):
        text = prose(title) if text is None else text
        documents = [(Document(f"https://{path}", text, title, **fields), "wire", None) for path in paths]
        Importer(vertical, db).add_documents(documents, time.time())
        catch_up(vertical, db)

    return publish


class _Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        time.sleep(self.server.wait)
        if self.server.pauses:
            self.answer(429, self.server.pauses.pop(0))
            return
        self.server.posts.append(body)
        self.answer(self.server.status)

    def do_GET(self):
        self.answer(200)

    def answer(self, status, pause=""):
        self.send_response(status)
        self.send_header("Retry-After", pause)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def skipped(monkeypatch):
    """Delivery's clock jumps over each pause. This list holds the seconds skipped, and a test may add to it."""
    pauses = []
    clock = SimpleNamespace(sleep=pauses.append, time=lambda: time.time() + sum(pauses), monotonic=lambda: sum(pauses))
    for module in (running, webhook):
        monkeypatch.setattr(module, "time", clock)
    return pauses


@pytest.fixture
def hook():
    """A webhook that keeps its `posts`, and answers with `status` after `wait` seconds.

    It first refuses one message for each Retry-After value in `pauses`.
    """
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Hook)
    server.posts, server.status, server.wait, server.pauses = [], 200, 0, []
    server.url = f"http://127.0.0.1:{server.server_port}/hooks/s3cret"
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


class _Mailbox:
    def __init__(self):
        self.letters, self.recipients = [], []

    async def handle_DATA(self, server, session, envelope):
        self.letters.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        self.recipients += envelope.rcpt_tos
        return "250 OK"


@pytest.fixture
def mail_server(monkeypatch):
    """Starts a real SMTP server on the port that the environment names. Until then, the port refuses."""
    reserved, controllers = socket.socket(), []
    reserved.bind(("127.0.0.1", 0))
    port = reserved.getsockname()[1]
    monkeypatch.setenv("SEARCHBOT_SMTP_HOST", "127.0.0.1")
    monkeypatch.setenv("SEARCHBOT_SMTP_PORT", str(port))
    monkeypatch.delenv("SEARCHBOT_SMTP_USER", raising=False)

    def start(**options):
        reserved.close()
        controllers.append(Controller(_Mailbox(), "127.0.0.1", port, ready_timeout=60, **options))
        controllers[-1].start()
        return controllers[-1].handler

    yield start
    reserved.close()
    for controller in controllers:
        controller.stop()
