"""A stand-in for DNS, which a crawl imports through SPIDER_MODULES: every name it knows is on loopback."""

import socket
import time

_real = socket.getaddrinfo


def _getaddrinfo(host, port, family=0, type=0, proto=0, flags=0):
    if host == "slow.test":
        time.sleep(2.5)
    if host.endswith(".test") and not host.startswith("unknown."):
        host = "127.0.0.1"
    return _real(host, port, family, type, proto, flags | socket.AI_NUMERICHOST)


socket.getaddrinfo = _getaddrinfo
