"""Opening the engine that a vertical names. Only that engine's library is imported."""

from search.errors import SearchbotError
from search.index.engine import Engine
from search.index.schema import Schema
from search.store import catalog
from search.store.database import Database
from search.vertical import Vertical

_PACKAGES = {"tantivy": "tantivy>=0.27,<0.28", "opensearch": "opensearch-py>=3.2,<4"}


def open_engine(vertical: Vertical, db: Database | None = None) -> Engine:
    """With a store, a cluster's index that belongs to another one is refused."""
    schema = Schema.of(vertical.fields)
    if vertical.engine == "whoosh":
        from search.index.engines.whoosh.engine import WhooshEngine

        return WhooshEngine(vertical.data, schema)
    try:
        if vertical.engine == "tantivy":
            from search.index.engines.tantivy.engine import TantivyEngine

            return TantivyEngine(vertical.data, schema)
        from search.index.engines.opensearch.engine import OpenSearchEngine
    except ImportError:
        raise SearchbotError(
            f'{vertical.path}: engine = "{vertical.engine}" needs the extra of that name. In the clone, run: '
            f'pip install ".[{vertical.engine}]" (or anywhere: pip install "{_PACKAGES[vertical.engine]}")'
        ) from None
    return OpenSearchEngine(vertical, schema, catalog.identity(db) if db else None)
