"""`searchbot reindex`."""

from search.admin.opening import open_store
from search.index.indexer import rebuild
from search.store.documents import Documents
from search.vertical import load
from searchbot.console import Name, note, say
from searchbot.embedding import BackgroundEmbedder


def command(name: Name) -> None:
    """Rebuild the index from the store. Nothing is fetched, and searches keep working meanwhile.

    Example: searchbot reindex news
    """
    vertical = load(name)
    with open_store(vertical) as db:
        note(f"Indexing {vertical.name} with {vertical.engine.capitalize()}. Documents: {Documents(db).count():,}.")
        say(f"The index is rebuilt. Searchable documents: {rebuild(vertical, db):,}.")
    BackgroundEmbedder(vertical, review=True).finish()
