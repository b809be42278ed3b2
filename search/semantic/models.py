"""Embedding models: one that runs here with sentence-transformers, or one behind an OpenAI-compatible server."""

import json
import re
import threading
import urllib.request
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from http.client import HTTPException
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple
from urllib.error import HTTPError

import numpy as np
from numpy.typing import NDArray

from search.errors import SearchbotError
from search.vertical import Vertical, with_secrets

ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "ibm-granite/granite-embedding-107m-multilingual"

# The prompts for queries and for passages, of families whose files or servers do not state them.
_PROMPTS = {
    r"\be5-(small|base|large)(?!.*instruct)": ("query: ", "passage: "),
    r"nomic-embed-text": ("search_query: ", "search_document: "),
    r"bge-\w+-en|mxbai-embed-large": ("Represent this sentence for searching relevant passages: ", ""),
}
_QUERY_SECONDS, _BATCH_SECONDS = 10, 300
_MAX_ANSWER_BYTES = 64 * 2**20
_TOO_LONG = (400, 413, 422, 500)  # Servers differ in the status with which they refuse a long text or a large batch.
_NEVER_TOO_LONG = 150  # Characters.
_NEEDS_EXTRA = 'Search by meaning needs its extra. In Searchbot\'s folder, run: pip install ".[semantic]"'

Vectors = NDArray[np.float32]

_lock = threading.Lock()  # A tokenizer must not be used by two threads at once.


class UnavailableError(SearchbotError):
    """The extra, the model or its server is missing."""


class Model(NamedTuple):
    name: str
    url: str | None
    api_key: str | None
    query_prompt: str | None  # None leaves it to the model's own files.
    passage_prompt: str | None

    @classmethod
    def of(cls, vertical: Vertical) -> "Model":
        keys = vertical.semantic
        assert keys is not None
        name = keys.model or (
            "" if keys.url else ENGLISH_MODEL if vertical.languages == ("en",) else MULTILINGUAL_MODEL
        )
        folder = vertical.data.parent.parent / Path(name).expanduser()
        usual = next((pair for family, pair in _PROMPTS.items() if re.search(family, name, re.I)), (None, None))
        return cls(
            str(folder) if not keys.url and folder.is_dir() else name,
            keys.url,
            keys.api_key,
            usual[0] if keys.query_prompt is None else keys.query_prompt,
            usual[1] if keys.passage_prompt is None else keys.passage_prompt,
        )

    @property
    def label(self) -> str:
        return self.name or "the server's model"

    @property
    def identity(self) -> str:
        """Changes whenever the vectors of passages would."""
        files = sorted(Path(self.name).glob("*.*")) if Path(self.name).is_absolute() else []
        return json.dumps([self.name or self.url, self.passage_prompt, [file.stat().st_mtime_ns for file in files]])

    def queries(self, texts: Sequence[str]) -> Vectors:
        if self.url:
            return self._ask_server([(self.query_prompt or "") + text for text in texts], _QUERY_SECONDS)
        with _lock:
            return _unit(
                _loaded(self.name).encode_query(list(texts), prompt=self.query_prompt, show_progress_bar=False)
            )

    def passages(self, texts: Sequence[str]) -> Vectors:
        if self.url:
            return self._ask_server([(self.passage_prompt or "") + text for text in texts], _BATCH_SECONDS)
        with _lock:
            encode = _loaded(self.name).encode_document
            return _unit(encode(list(texts), prompt=self.passage_prompt, batch_size=8, show_progress_bar=False))

    def _ask_server(self, texts: list[str], timeout: float) -> Vectors:
        url = _endpoint(self.url or "")
        body = json.dumps({"model": self.name, "input": texts, "encoding_format": "float"}).encode()
        request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
        try:
            if self.api_key:
                request.add_unredirected_header("Authorization", f"Bearer {with_secrets(self.api_key).strip()}")
            with urllib.request.urlopen(request, timeout=timeout) as response:
                answers = json.loads(response.read(_MAX_ANSWER_BYTES))["data"]
            by_index = {answer["index"]: answer["embedding"] for answer in answers}
            return _unit([by_index[index] for index in range(len(texts))])
        except HTTPError as error:
            reason = _reason(error)
            if error.code not in _TOO_LONG or (len(texts) == 1 and len(texts[0]) <= _NEVER_TOO_LONG):
                raise UnavailableError(f"The embeddings server at {url} failed: {reason}.") from None
        except (OSError, HTTPException) as error:
            raise UnavailableError(f"The embeddings server at {url} failed: {error}.") from None
        except (ValueError, LookupError, TypeError):
            raise UnavailableError(f"{url} does not answer as an OpenAI-compatible embeddings server.") from None
        # One text that is refused must not hold up all later ones. A model that runs here reads only its start, too.
        half = len(texts) // 2
        smaller = [texts[:half], texts[half:]] if half else [[texts[0][: len(texts[0]) * 2 // 3]]]
        return np.concatenate([self._ask_server(each, timeout) for each in smaller])


def missing_extra(model: Model) -> str | None:
    """What to install, if anything. It imports none of it."""
    if model.url:
        return None if find_spec("usearch") else 'Vectors need usearch. Run: pip install "usearch>=2.26,<3"'
    return None if find_spec("usearch") and find_spec("sentence_transformers") else _NEEDS_EXTRA


def _endpoint(url: str) -> str:
    """From a server's address, its API's base or the endpoint itself."""
    url = url.rstrip("/").removesuffix("/embeddings")
    return url + ("/v1" if url.count("/") == 2 else "") + "/embeddings"


def _reason(error: HTTPError) -> str:
    """With the server's own words, such as that it lacks the model. Those on a wrong key may quote the key."""
    with error, suppress(OSError, HTTPException, ValueError, LookupError, TypeError):
        if error.code not in (401, 403):
            return f"{error}, {json.loads(error.read(2**16))['error']['message'][:200]!r}"
    return str(error)


def _unit(rows: Any) -> Vectors:
    vectors = np.asarray(rows, np.float32)
    if not np.isfinite(vectors).all():
        raise ValueError("A vector holds something that is not a number.")
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9), np.float32)


@cache
def _loaded(name: str) -> Any:
    try:
        import transformers
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise UnavailableError(f"{error}. {_NEEDS_EXTRA}") from None

    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call,unused-ignore]
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call,unused-ignore]
    # The copy on disk comes first, or each start would ask the hub about every file.
    for local_files_only in (True, False):
        try:
            # Some models are stored in 16 bits, which most processors compute several times slower.
            return SentenceTransformer(name, local_files_only=local_files_only, model_kwargs={"dtype": "float32"})
        except Exception as error:  # The hub, the weights and the tokenizer each have errors of their own.
            reason = str(error).strip().partition("\n")[0]
    raise UnavailableError(f'The model "{name}" cannot be loaded: {reason}')
