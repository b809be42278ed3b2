"""Passwords, TLS, and what is said when Redis cannot be used."""

import pytest
import trustme

from search.errors import InputError, SearchbotError
from searchbot.cluster.connection import Connection
from tests.cluster.servers import free_port

pytestmark = pytest.mark.usefixtures("home")


@pytest.mark.parametrize("command", ["crawl", "worker", "status"])
def test_a_redis_that_cannot_be_reached_is_one_line(write_vertical, site, searchbot, command):
    write_vertical(sources={"site": {"start": site.url("/")}})
    port = free_port()
    said = searchbot(command, "test", "--redis", f"redis://:hunter2@127.0.0.1:{port}", code=1).stderr
    assert said.startswith(f"Redis cannot be reached at 127.0.0.1:{port}")
    assert (said.count("\n"), "hunter2" in said) == (1, False)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "127.0.0.1:PORT",
        "http://:hunter2@127.0.0.1:PORT",
        "redis://:hunter2/x@127.0.0.1:PORT",
        "redis://:hunter2#x@127.0.0.1:PORT",
        "redis://127.0.0.1:hunter2",
        "redis://:hunter2@127.0.0.1:PORT/news",
        "redis://:hunter2@127.0.0.1:PORT?colour=red",
    ],
)
def test_a_bad_url_is_refused_and_not_repeated(url):
    with pytest.raises(InputError) as refusal:
        Connection(url.replace("PORT", str(free_port())))
    assert "hunter2" not in str(refusal.value)


def test_a_password_comes_from_the_url_or_from_redis_url_for_the_same_server(make_redis, monkeypatch):
    server = make_redis(password="hunter/2")
    right = server.url.replace("//", "//:hunter%2F2@")
    assert Connection(right).public_url == server.url
    monkeypatch.setenv("REDIS_URL", f"redis://:hunter%2F2@127.0.0.1:{free_port()}")
    for url in (server.url, server.url.replace("//", "//:hunter3@")):
        with pytest.raises(SearchbotError, match="asks for a password, or refuses this one") as refusal:
            Connection(url)
        assert "hunter" not in str(refusal.value)
    monkeypatch.setenv("REDIS_URL", right)
    assert Connection(f"{server.url}/3").redis.client_info()["db"] == 3


def test_tls_is_verified(make_redis, tmp_path):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem := tmp_path / "redis.pem")
    make_redis("--tls-port", port, "--tls-cert-file", pem, "--tls-key-file", pem, "--tls-auth-clients", "no")
    assert Connection(f"rediss://127.0.0.1:{port}?ssl_ca_certs={tmp_path / 'ca.pem'}").redis.ping()
    with pytest.raises(SearchbotError, match="certificate verify failed"):
        Connection(f"rediss://127.0.0.1:{port}")


@pytest.mark.parametrize("command", ["crawl", "worker"])
@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--cluster-enabled", "yes", "--cluster-port", free_port], "cluster mode"),
        (["--user", "default", "on", "nopass", "~*", "+@all", "-@scripting"], "may run scripts"),
    ],
)
def test_a_redis_that_will_never_serve_ends_with_its_cause(
    make_redis, write_vertical, site, searchbot, command, options, advice
):
    write_vertical(sources={"site": {"start": site.url("/")}})
    server = make_redis(*(option() if callable(option) else option for option in options))
    assert advice in searchbot(command, "test", "--redis", server.url, code=1).stderr.splitlines()[-1]
