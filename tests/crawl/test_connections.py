import base64
import contextlib
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
from pathlib import Path

import pytest
import trustme

from search.outbound import is_public
from tests.crawl.world import STAND_IN_DNS, ended, refusing_socket, served_by, until
from tests.site import Reply, article, redirect, status

PASSWORD, TOKEN = "pässword-4711", "token-0815"
BASIC = "Basic " + base64.b64encode(f"ada:{PASSWORD}".encode()).decode()


@pytest.fixture(scope="module")
def web(shared_world):
    web = shared_world
    authority = trustme.CA()
    authority.cert_pem.write_to_path(web.home / "ca.pem")
    web.site("company", ["/a"], tls=served_by(authority), ca_file="ca.pem")
    web.site("untrusted", tls=served_by(authority))
    web.site("misnamed", tls=served_by(authority, "other.test"), ca_file="ca.pem")
    web.site("login")["/"] = status(401)
    web.site("mistyped")["/"] = status(404)
    web.site("denied")["/"] = status(403)
    web.sources["nameless"] = {"start": "http://unknown.test/"}

    other = web.site("other", ["/a", "/b"], source=False)
    keys = {"auth": {"user": "ada", "password": "${PASSWORD}"}, "headers": {"X-Token": "${TOKEN}"}}
    secret = web.site("secret", ["/away", other.url("/b")], include=["*"], robots=redirect(other.url("/rules")), **keys)
    secret["/away"] = redirect(other.url("/a"))
    web.environment |= {"PASSWORD": PASSWORD, "TOKEN": TOKEN}

    inner = web.site("inner", source=False)
    web.unnamed = [f"http://{host}:{inner.port}/" for host in ("intranet.test", "2130706433", "127.1", "127.0.0.2")]
    secret["/"] = article("Open web", links=["/away", "/hop", "/file", other.url("/b"), *web.unnamed])
    secret["/hop"] = redirect(f"http://redirected.test:{inner.port}/")
    (web.home / "local.html").write_text(article("Local file"), encoding="utf-8")
    secret["/file"] = redirect((web.home / "local.html").as_uri())
    web.sources["named"] = {"start": f"http://named.test:{web.site('named', source=False).port}/"}
    web.sources["idn"] = {"start": f"http://bücher.test:{web.site('idn', source=False).port}/"}

    with refusing_socket() as closed:
        web.sources["closed"] = {"start": [f"http://127.0.0.1:{closed.getsockname()[1]}/{n}" for n in range(30)]}
        web.write(scrapy=STAND_IN_DNS)
        web.log = web.run("crawl", "test", "-v").stderr
    return web


def test_ca_file_adds_a_companys_own_authority(web):
    assert web.state("company", "/a") == "indexed"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("untrusted", "TLS certificate"),
        ("misnamed", "TLS certificate"),
        ("login", "log-in"),
        ("denied", "403"),
        ("mistyped", "answers HTTP 404"),
        ("nameless", "DNS"),
        ("closed", "refused"),
    ],
)
def test_the_summary_says_why_a_source_was_not_reached(web, source, cause):
    [line] = [line for line in web.log.splitlines() if line.startswith(f"test.{source}: not reached.")]
    assert cause in line


def test_a_dead_host_costs_one_url_and_leaves_the_others_queued(web):
    states = [web.why(url).state for url in web.sources["closed"]["start"]]
    assert sorted(states) == ["failing"] + ["queued"] * 29


def test_secrets_go_to_the_sources_own_server_and_to_no_other(web):
    assert {(seen.headers["Authorization"], seen.headers["X-Token"]) for seen in web["secret"].seen} == {(BASIC, TOKEN)}
    assert {"/rules", "/a", "/b"} <= set(web["other"].paths)
    assert {(seen.headers["Authorization"], seen.headers["X-Token"]) for seen in web["other"].seen} == {(None, None)}


def test_secrets_are_neither_logged_nor_stored(web):
    written = web.log.encode() + b"".join(path.read_bytes() for path in web.home.glob("data/**/*") if path.is_file())
    assert "Crawled (200)" in web.log
    assert not [secret for secret in (PASSWORD, TOKEN, BASIC[6:]) if secret.encode() in written]


def test_a_private_address_is_fetched_only_for_a_host_that_the_file_names(web):
    assert [(seen.headers["Host"], seen.path) for seen in web["inner"].seen] == []
    assert web["named"].paths == ["/"]
    for url in [*web.unnamed, f"http://redirected.test:{web['inner'].port}/"]:
        assert "private address" in web.why(url).reason


def test_a_redirect_reads_no_local_file(web):
    assert web.state("secret", "/file") == "failing"
    assert web.find("local file") == []


def test_a_host_may_have_a_name_that_is_not_ascii(web):
    assert web["idn"].page_requests[0].headers["Host"].startswith("xn--bcher-kva.test")


@pytest.mark.parametrize(
    "address", ["10.1.2.3", "169.254.1.1", "::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "224.0.0.1"]
)
def test_a_private_address_in_another_form_is_still_private(address):
    assert not is_public(address)


def test_a_missing_secret_or_certificate_file_is_named_before_any_fetch(world):
    site = world.site("a", headers={"X-Token": "${NOT_SET_ANYWHERE}"})
    world.sources["b"] = {"start": site.url("/b/"), "ca_file": "absent.pem"}
    world.write()
    assert "NOT_SET_ANYWHERE" in world.run("crawl", "test.a", code=2).stderr
    assert "absent.pem" in world.run("crawl", "test.b", code=2).stderr
    assert site.seen == []


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_ca_file_takes_an_authority_made_by_plain_openssl(world):
    """It has no key usage, which Python's default context demands since 3.13."""
    new = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    signed = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1"
    for options in ("-keyout ca.key -out ca.pem -subj /CN=ca", f"-keyout s.key -out s.pem -subj /CN=site {signed}"):
        subprocess.run(f"{new} {options}".split(), cwd=world.home, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(world.home / "s.pem", world.home / "s.key")
    world.site("company", tls=context, ca_file="ca.pem")
    world.write()
    world.run("crawl", "test")
    assert world.state("company", "/") == "indexed"


class Tunnel(socketserver.StreamRequestHandler):
    """A proxy for CONNECT that leads to the same port on loopback, whatever the name."""

    def handle(self):
        self.server.heads.append(head := b"".join(iter(self.rfile.readline, b"\r\n")).decode())
        with socket.create_connection(("127.0.0.1", int(head.split()[1].rpartition(":")[2]))) as target:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            threading.Thread(target=self.pipe, args=(target, self.connection), daemon=True).start()
            self.pipe(self.connection, target)

    @staticmethod
    def pipe(source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)


def test_the_standard_proxy_variables_work_and_the_target_is_checked_not_the_proxy(world):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(world.home / "ca.pem")
    secure = world.site("secure", tls=served_by(authority, "secure.test"), source=False)
    direct, proxy = world.site("direct"), world.site("proxy", source=False)
    proxy["http://unknown.test/"] = article("Outside", links=["http://intranet.test/"])
    world.sources["outside"] = {"start": "http://unknown.test/", "include": "*"}
    world.sources["secure"] = {"start": f"https://secure.test:{secure.port}/", "ca_file": "ca.pem"}
    world.write(scrapy=STAND_IN_DNS)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as tunnel:
        tunnel.heads, tunnel.daemon_threads = [], True
        threading.Thread(target=tunnel.serve_forever, args=(0.02,), daemon=True).start()
        world.environment |= {
            "http_proxy": f"http://ada:key@127.0.0.1:{proxy.port}",
            "https_proxy": f"ada:key@127.0.0.1:{tunnel.server_address[1]}",
            "no_proxy": "::1, 127.0.0.0/8",
        }
        world.run("crawl", "test")
        tunnel.shutdown()
    assert world.find("home OR outside") == sorted(
        [direct.url("/"), *(world.sources[n]["start"] for n in ("outside", "secure"))]
    )
    assert {seen.path.split("/")[2] for seen in proxy.seen} == {"unknown.test"}
    assert {seen.headers["Proxy-Authorization"] for seen in proxy.seen} == {"Basic YWRhOmtleQ=="}
    assert "Basic YWRhOmtleQ==" in tunnel.heads[0]
    assert {seen.headers["Proxy-Authorization"] for seen in secure.seen} == {None}


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="it reads Linux's table of sockets")
def test_nothing_listens_during_a_crawl(world):
    site, looked = world.site("site"), threading.Event()
    site["/"] = lambda _: looked.wait(15) and Reply(article("Home"))
    world.write()
    process = world.start("crawl", "test")
    until(lambda: site.paths)
    own = {path.readlink().name for path in Path(f"/proc/{process.pid}/fd").iterdir() if path.exists()}
    tables = [path.read_text(encoding="ascii") for path in Path("/proc/net").glob("tcp*")]
    sockets = [line.split() for table in tables for line in table.splitlines()[1:]]
    states = {fields[3] for fields in sockets if f"socket:[{fields[9]}]" in own}
    looked.set()
    ended(process)
    assert states == {"01"}  # Established, where 0A would be listening.
