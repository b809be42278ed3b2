"""The ways in which a request ends with no response, and the reason that `why` shows for each."""

import errno
import os
import socket
import ssl
import traceback
from enum import Enum, auto
from http import HTTPStatus

import aiohttp
from OpenSSL import SSL
from scrapy import Request, exceptions

from search.causes import HTTP_STATUS, LOCAL_FAULT, TIME_LIMIT, Cause, joined
from search.extract.limits import too_large
from search.model import Result
from searchbot.scrapy_internals import DecompressedTooLarge

NOT_HTTP = Cause("not_http", "It is not an http or https address.")
CRAWL_ENDED = Cause("crawl_ended", "The crawl ended first.")
NETWORK = Cause("network", "The server closed the connection before its answer was complete.")
_EXCEPTION = Cause("download_error", "Its download ended in %(exception)s.")
_STATUS = Cause(HTTP_STATUS.name, "The server answered HTTP %(status)s.")
_ADVICE = {
    401: Cause("advice", "It asks for a log-in: set auth or headers for the source.")(),
    403: Cause("advice", "It turns this crawler away.")(),
    407: Cause("advice", "The proxy asks for a log-in.")(),
}
_PHRASES = {status.value: f"{status.value} {status.phrase}" for status in HTTPStatus}

_NO_DNS_ANSWER = Cause("network", "DNS gave no answer for the host's name.")
_UNKNOWN_NAME = Cause("network", "DNS does not know the host's name.")
_INVALID_HOST = Cause("network", "Its host is not a valid name or address.")
_UNTRUSTED = Cause("network", "The TLS certificate is not trusted: %(detail)s.")
_SET_CA_FILE = Cause("advice", "For a company's own authority, set ca_file.")
_NO_HANDSHAKE = Cause("network", "The TLS handshake failed. Does the server speak https on this port?")
_PROXY_STATUS = Cause("network", "The proxy answered HTTP %(status)s.")
_NO_PROXY = Cause("network", "The proxy cannot be reached. Check http_proxy and https_proxy.")
_NO_CONNECTION = Cause("network", "It timed out: the server accepts no connection.")
_REFUSED = Cause("network", "The connection was refused.")
_CONNECTION_FAILED = Cause("network", "The connection failed (%(code)s).")
_SILENT = Cause("network", "It timed out: the server fell silent.")
_NO_ANSWER = Cause("network", "It timed out: no answer within %(seconds)s s.")
_NOT_VALID = Cause("network", "The server's answer is not valid HTTP.")

_UNKNOWN_ISSUER = (2, 18, 19, 20, 21)  # OpenSSL's X509_V_ERR codes.
_LOCAL_ERRORS = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Fault(Enum):
    """How far a failed request came."""

    SETUP = auto()  # An unknown name or a bad certificate: asking again changes nothing.
    CONNECTION = auto()  # No connection, so the fault is the server's and not the URL's.
    ANSWER = auto()  # A connection, but no whole answer.


class NotFetched(exceptions.IgnoreRequest):
    """`fault` is set if the network or the server failed."""

    def __init__(self, result: Result, reason: str, status: int | None = None, fault: Fault | None = None) -> None:
        super().__init__(reason)
        self.result, self.reason, self.status, self.fault = result, reason, status, fault


class Abandoned(NotFetched):
    """The crawl is ending, or the lease was recalled: it goes back at no cost."""

    def __init__(self) -> None:
        super().__init__(Result.POSTPONED, CRAWL_ENDED())


def status_reason(status: int) -> str:
    return joined(_STATUS(status=_PHRASES.get(status, status)), _ADVICE.get(status, ""))


def local_fault(error: BaseException | None) -> str:
    """The reason if this machine is out of disk space, memory or file handles, which is never a page's fault."""
    code = errno.ENOMEM if isinstance(error, MemoryError) else error.errno if isinstance(error, OSError) else None
    return LOCAL_FAULT(problem=f"{os.strerror(code)}.") if code and code in _LOCAL_ERRORS else ""


def explained(error: BaseException, request: Request) -> NotFetched:
    """What an exception of Scrapy's downloader means. Its message is not used: it may hold a proxy's password."""
    if isinstance(error, NotFetched):
        return error
    inner, seconds = error.__cause__, request.meta.get("download_timeout", 0.0)
    if isinstance(error, exceptions.DownloadCancelledError) or isinstance(inner, DecompressedTooLarge):
        # The frames hold all that was unpacked, which would stay in memory until a full garbage collection.
        traceback.clear_frames((inner or error).__traceback__)
        return NotFetched(Result.REFUSED, too_large(request.meta["download_maxsize"]))
    if reason := local_fault(error) or local_fault(inner):
        return NotFetched(Result.FAILED, reason)
    is_past_limit = isinstance(error, exceptions.DownloadTimeoutError) and not isinstance(inner, aiohttp.ClientError)
    if is_past_limit and request.meta.get("received"):
        return NotFetched(Result.REFUSED, TIME_LIMIT(seconds=seconds))
    if is_past_limit:
        return NotFetched(Result.FAILED, _NO_ANSWER(seconds=seconds), fault=Fault.ANSWER)
    fault, reason = _network_fault(error, inner, is_proxied=bool(request.meta.get("proxy")))
    return NotFetched(Result.FAILED, reason, fault=fault)


def _network_fault(error: BaseException, inner: BaseException | None, *, is_proxied: bool) -> tuple[Fault | None, str]:
    """`error` is Scrapy's, whatever the handler, and `inner` that of the handler's library."""
    match error, inner:
        case _, aiohttp.ClientConnectorCertificateError(certificate_error=ssl.SSLCertVerificationError() as found):
            advice = _SET_CA_FILE() if found.verify_code in _UNKNOWN_ISSUER else ""
            return Fault.SETUP, joined(_UNTRUSTED(detail=found.verify_message.rstrip(".")), advice)
        case _, aiohttp.ClientSSLError():
            return Fault.SETUP, _NO_HANDSHAKE()
        case _ if any(reason.check(SSL.Error) for reason in getattr(inner, "reasons", ())):  # Twisted's handlers.
            return Fault.SETUP, _NO_HANDSHAKE()
        case _, aiohttp.ClientHttpProxyError(status=status):
            return Fault.CONNECTION, _PROXY_STATUS(status=status)
        case _, aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError() | aiohttp.InvalidURL() if is_proxied:
            return Fault.CONNECTION, _NO_PROXY()
        case exceptions.CannotResolveHostError(), TimeoutError() | socket.gaierror(errno=socket.EAI_AGAIN):
            return Fault.CONNECTION, _NO_DNS_ANSWER()
        case exceptions.CannotResolveHostError(), _:
            return Fault.SETUP, _UNKNOWN_NAME()
        case exceptions.UnsupportedURLSchemeError(), _:
            return Fault.SETUP, _INVALID_HOST()
        case _, aiohttp.ConnectionTimeoutError():
            return Fault.CONNECTION, _NO_CONNECTION()
        case _, aiohttp.ClientConnectorError(errno=int(code)) if code != errno.ECONNREFUSED:
            return Fault.CONNECTION, _CONNECTION_FAILED(code=errno.errorcode.get(code, code))
        case exceptions.DownloadConnectionRefusedError(), _:
            return Fault.CONNECTION, _REFUSED()
        case _, aiohttp.ServerTimeoutError():
            return Fault.ANSWER, _SILENT()
        case _, aiohttp.ClientResponseError():
            return Fault.ANSWER, _NOT_VALID()
        case exceptions.DownloadFailedError() | exceptions.ResponseDataLossError(), _:
            return Fault.ANSWER, NETWORK()
    return None, _EXCEPTION(exception=type(error).__name__)
