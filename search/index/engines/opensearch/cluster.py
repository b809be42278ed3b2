"""Requests to an OpenSearch cluster, and what each kind of failure means to us."""

import base64
import json
import logging
import ssl
from typing import Any
from urllib.parse import urlsplit

import opensearchpy

from search.errors import IndexRefusedError, IndexUnavailableError, QueryError, SearchbotError, VerticalError
from search.index.engine import UnusableIndexError
from search.vertical import Vertical, with_secrets

READ_SECONDS = 20
WRITE_SECONDS = 120

_CONNECTIONS = 16
_TOO_MANY_CLAUSES = ("too_many_clauses", "too_many_nested_clauses")

# The client logs every failure with its traceback. We report them in a line.
logging.getLogger("opensearch").setLevel(logging.ERROR)


class OverloadedError(IndexUnavailableError):
    """The cluster asks for a pause."""


class TooLargeError(IndexRefusedError):
    """The cluster, or a proxy before it, takes no request of this size."""


class Cluster:
    """Safe to share between threads."""

    def __init__(self, vertical: Vertical) -> None:
        settings = vertical.opensearch
        self.url = settings.url.rstrip("/")
        self._file = vertical.path
        address = urlsplit(self.url)
        is_secure = address.scheme == "https"
        password = with_secrets(settings.password or "")
        self._connection = opensearchpy.Urllib3HttpConnection(
            host=address.hostname or "",
            port=address.port or (443 if is_secure else 80),
            url_prefix=address.path,
            use_ssl=is_secure,
            ssl_context=self._trusting(vertical) if is_secure else None,
            headers=_basic_auth(settings.user, password) if settings.user else None,
            pool_maxsize=_CONNECTIONS,
        )

    def ask(self, method: str, path: str, body: Any = None, *, seconds: float = READ_SECONDS, **parameters: str) -> Any:
        """`body` is data, or the lines of a bulk request as bytes."""
        content = body if body is None or isinstance(body, bytes) else as_json(body)
        try:
            return json.loads(self._connection.perform_request(method, path, parameters, content, seconds)[2])
        except opensearchpy.TransportError as error:
            raise self._meaning(error) from None
        except ValueError:
            raise IndexUnavailableError(f"{self.url} does not answer as OpenSearch does.") from None

    def search(self, index: str, body: dict[str, Any], **parameters: str) -> dict[str, Any]:
        parameters["allow_partial_search_results"] = "false"
        found = self.ask("POST", f"/{index}/_search", body, seconds=READ_SECONDS, **parameters)
        shards = found.get("_shards") or {}
        if found.get("timed_out") or not shards or shards["successful"] < shards["total"]:
            raise IndexUnavailableError(f"Only a part of the index {index} at {self.url} answers. Try again later.")
        return dict(found)

    def _meaning(self, error: opensearchpy.TransportError) -> SearchbotError:
        if isinstance(error, opensearchpy.SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
            advice = f"Name its authority's certificate as opensearch.ca_file in {self._file.name}"
            return IndexRefusedError(f"The certificate of OpenSearch at {self.url} is not trusted. {advice}.")
        if isinstance(error, opensearchpy.ConnectionError):
            return IndexUnavailableError(f"OpenSearch at {self.url} does not answer. Try again when it is back.")
        status = error.status_code
        details = error.info.get("error") if isinstance(error.info, dict) else None
        kinds, reason = (json.dumps(details), reason_of(details)) if isinstance(details, dict) else ("", "")
        if status == 401 or (status == 403 and "cluster_block" not in kinds):
            advice = f"Check opensearch.user and opensearch.password in {self._file.name}, and that user's rights"
            return IndexRefusedError(f"OpenSearch at {self.url} refuses access (HTTP {status}). {advice}.")
        if status == 404 and "index_not_found_exception" in kinds:
            return UnusableIndexError("The index is missing.")
        if status == 413:
            return TooLargeError(f"OpenSearch at {self.url} refuses a document as too large. Raise its limit.")
        if any(kind in kinds for kind in _TOO_MANY_CLAUSES):
            return QueryError("The query has more parts than the OpenSearch cluster allows. Use fewer words.")
        failure = OverloadedError if status == 429 else IndexUnavailableError
        return failure(f"OpenSearch at {self.url} cannot answer just now (HTTP {status}). {reason}".strip())

    def _trusting(self, vertical: Vertical) -> ssl.SSLContext:
        ca_file = vertical.opensearch.ca_file
        try:
            return ssl.create_default_context(cafile=ca_file)
        except OSError:
            raise VerticalError(f"{self._file}: opensearch.ca_file, {ca_file}, is no readable PEM file.") from None


def as_json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def reason_of(error: dict[str, Any]) -> str:
    cause = (error.get("root_cause") or [error])[0]
    return " ".join(f"{cause.get('type')}: {cause.get('reason') or error.get('reason')}".split())[:300]


def _basic_auth(user: str, password: str) -> dict[str, str]:
    return {"authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}
