"""The schema as an index's settings and mappings, and an entry as one of its documents."""

import hashlib
import json
from dataclasses import fields
from typing import Any

from search import urls
from search.document import Document
from search.index.engine import LENGTH_EFFECT, SATURATION, Entry
from search.index.schema import DOTTED, FILTER, KEYS, Schema
from search.store.documents import StoredDocument, content_from_json
from search.vertical.keys import OpenSearch

STORED = "stored"  # The whole document. It is all that `_source` keeps.
URL_KEY = "url_key"
OR = "\t"  # Between the tokens that may stand in one place of a phrase.

_NO_TERM = "."  # Lucene's BM25 counts only the documents that have a field, so every document has every counted one.
_ANALYSIS = {
    "tokenizer": {"spaces": {"type": "simple_pattern_split", "pattern": " "}},
    "filter": {"options": {"type": "pattern_capture", "preserve_original": False, "patterns": [f"([^{OR}]+)"]}},
    "analyzer": {"terms": {"tokenizer": "spaces"}, "places": {"tokenizer": "spaces", "filter": ["options"]}},
}
_KNOWN = [field.name for field in fields(StoredDocument) if field.name != "document"]
_OF_DOCUMENT = [field.name for field in fields(Document)]


def vocabulary_field(name: str) -> str:
    """OpenSearch cannot list a text field's terms, so the distinct ones are kept again, for aggregations."""
    return f"distinct_{name}"


def index_definition(schema: Schema, settings: OpenSearch) -> dict[str, Any]:
    text = {"type": "text", "analyzer": "terms"}
    properties: dict[str, Any] = {
        **{name: {"type": "long"} for name in KEYS},
        **{name: {"type": "double"} for name in schema.columns},
        **{name: {"type": "keyword"} for name in (*schema.labels, FILTER)},
        **{name: text | {"index_options": "freqs"} for name in schema.counted},
        **{name: text | {"search_analyzer": "places", "norms": False} for name in schema.ordered},
        **{vocabulary_field(name): {"type": "keyword", "index": False} for name in (*schema.ordered, *DOTTED)},
        URL_KEY: {"type": "keyword", "doc_values": False},
        STORED: {"type": "object", "enabled": False},
    }
    return {
        "settings": {
            "number_of_shards": settings.shards,
            "number_of_replicas": settings.replicas,
            "refresh_interval": -1,  # Publishing refreshes.
            "analysis": _ANALYSIS,
            "similarity": {"default": {"type": "BM25", "k1": SATURATION, "b": LENGTH_EFFECT}},
        },
        "mappings": {"dynamic": "strict", "_source": {"includes": [STORED]}, "properties": properties},
    }


def source_of(entry: Entry, schema: Schema) -> dict[str, Any]:
    stored, texts = entry.stored, entry.texts
    document = {name: getattr(stored.document, name) for name in _OF_DOCUMENT}
    return {
        "id": stored.id,
        "story": stored.story,
        **{name: number + 0.0 for name, number in entry.numbers.items()},  # To Lucene, -0.0 is less than 0.
        **entry.labels,
        FILTER: texts[FILTER].split(),
        **{name: texts.get(name) or _NO_TERM for name in schema.counted},
        **{name: texts.get(name, "") for name in schema.ordered},
        **{vocabulary_field(name): list(set(texts.get(name, "").split())) for name in schema.ordered},
        **{
            vocabulary_field(name): list({term for term in texts.get(name, "").split() if "." in term})
            for name in DOTTED
        },
        URL_KEY: url_key(urls.key(stored.document.url)),
        # As a string, since OpenSearch's filtering of `_source` would drop what is empty.
        STORED: {
            "url": stored.document.url,
            "json": json.dumps([{name: getattr(stored, name) for name in _KNOWN}, document]),
        },
    }


def stored_from(source: dict[str, Any]) -> StoredDocument:
    known, document = json.loads(source[STORED]["json"])
    return StoredDocument(Document(**content_from_json(document)), **known)


def url_key(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:32]
