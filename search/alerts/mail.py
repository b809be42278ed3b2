"""Sending a message over SMTP. The server and its password come from the environment, and are never stored."""

import contextlib
import os
import re
import smtplib
import socket
import ssl
from email.message import EmailMessage
from email.utils import formatdate

from search import urls
from search.errors import InputError, SearchbotError

TIMEOUT_SECONDS = 15

_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w-]+(\.[\w-]+)*", re.ASCII)


def check(address: str) -> None:
    if not _ADDRESS.fullmatch(address):
        raise InputError(f"{address!r} is not an e-mail address. Give one address, such as desk@example.org.")


def is_set_up() -> bool:
    return bool(_setting("HOST"))


def send(address: str, subject: str, body: str, key: str) -> None:
    host, port = _setting("HOST"), _setting("PORT") or ("587" if _setting("USER") else "25")
    if not host:
        raise InputError("no mail server is named. Set SEARCHBOT_SMTP_HOST")
    if not (port.isdecimal() and 0 < int(port) < 2**16):
        raise InputError("SEARCHBOT_SMTP_PORT is not the number of a port")
    try:
        with contextlib.closing(_connect(host, int(port))) as server:
            _log_in(server, host)
            server.send_message(_letter(address, subject, body, key))
            # The letter is accepted by now, so a failed goodbye must not have it sent again.
            with contextlib.suppress(OSError):
                server.quit()
    except smtplib.SMTPAuthenticationError:
        raise SearchbotError(f"{host} refused the log-in. Check SEARCHBOT_SMTP_USER and its _PASSWORD") from None
    except UnicodeError:
        raise InputError("the SEARCHBOT_SMTP_ variables must be ASCII, and the host a valid name") from None
    except (OSError, ValueError) as error:
        raise SearchbotError(f"the mail server {host}:{port} did not take it: {error}") from None


def _setting(name: str) -> str:
    return os.environ.get(f"SEARCHBOT_SMTP_{name}", "").strip()


def _letter(address: str, subject: str, body: str, key: str) -> EmailMessage:
    letter = EmailMessage()
    user = _setting("USER")
    letter["From"] = _setting("FROM") or (user if "@" in user else f"searchbot@{socket.gethostname()}")
    letter["To"] = address
    # The email package decodes "=?...?=" in a header's value, line breaks included.
    letter["Subject"] = subject.replace("=?", "= ?")
    letter["Date"] = formatdate(localtime=True)
    letter["Message-ID"] = f"<{key}@searchbot.invalid>"
    letter["Auto-Submitted"] = "auto-generated"
    letter.set_content(body, cte="quoted-printable")
    return letter


def _connect(host: str, port: int) -> smtplib.SMTP:
    # smtplib checks no certificate unless it is given a context.
    if port == smtplib.SMTP_SSL_PORT:
        return smtplib.SMTP_SSL(host, port, timeout=TIMEOUT_SECONDS, context=ssl.create_default_context())
    return smtplib.SMTP(host, port, timeout=TIMEOUT_SECONDS)


def _log_in(server: smtplib.SMTP, host: str) -> None:
    """Turn to TLS where it is offered. A password never leaves this machine without it."""
    user, address = _setting("USER"), urls.address(host)
    is_local = host == "localhost" or bool(address and address.is_loopback)
    server.ehlo_or_helo_if_needed()
    # A relay on this machine mostly has a self-signed certificate, and TLS to it protects nothing.
    if server.has_extn("starttls") and (user or not is_local):
        server.starttls(context=ssl.create_default_context())
    if user:
        if not (is_local or isinstance(server.sock, ssl.SSLSocket)):
            raise SearchbotError(f"{host} offers no TLS, so the password was not sent. Try SEARCHBOT_SMTP_PORT=465")
        server.login(user, os.environ.get("SEARCHBOT_SMTP_PASSWORD", ""))
