"""What `status` and `check` say of the vectors."""

from importlib.util import find_spec

from search.reports import VectorStatus
from search.semantic.models import Model, missing_extra
from search.semantic.state import VectorState, folder_of
from search.semantic.vectors import VectorIndex, embeddables
from search.store import catalog
from search.store.database import Database
from search.store.documents import Documents
from search.vertical import Vertical


def vector_status(vertical: Vertical, db: Database) -> VectorStatus:
    model, state = Model.of(vertical), VectorState.read(vertical)
    if state is None or state.model != model.identity or not state.belongs_to(db):
        state = VectorState(model.identity, "")
    waiting = catalog.count_changes(db, state.checkpoint)
    seconds_left = round(waiting / state.rate) if waiting and state.rate else None
    return VectorStatus(model.label, state.passages, waiting, seconds_left, missing_extra(model) or state.error or None)


def described(status: VectorStatus) -> str:
    parts = [f"{status.passages:,} passage{'s' * (status.passages != 1)} embedded with {status.model}"]
    if status.waiting:
        parts.append(f"{status.waiting:,} document{'s' * (status.waiting != 1)} waiting")
    if seconds := status.seconds_left:
        amount, unit = (
            (seconds, "s") if seconds < 90 else (seconds / 60, "min") if seconds < 5400 else (seconds / 3600, "h")
        )
        parts.append(f"about {amount:.0f} {unit} left")
    return ", ".join(parts) + "."


def differences(vertical: Vertical, db: Database) -> list[str]:
    """How the vectors differ from the store, as sentences. Documents that wait for their turn are no difference."""
    state = VectorState.read(vertical)
    if state is None or not state.file or state.model != Model.of(vertical).identity:
        return []
    if not find_spec("usearch"):
        return []
    if not state.is_sound(vertical):
        return differences(vertical, db) if VectorState.read(vertical) != state else ["The file of vectors is damaged."]
    if not state.belongs_to(db):
        return ["The vectors were made from another store, or from a later state of this one."]
    index = VectorIndex.open(folder_of(vertical) / state.file, mapped=True)
    accounted, wrong = 0, []
    for stored in Documents(db).each():
        if stored.change <= state.checkpoint:
            keys = index.keys_of([stored.id]).tolist()
            accounted += len(keys)
            if set(keys) != embeddables(stored.id, stored.document).keys():
                wrong.append(stored.document.url)
    accounted += len(index.keys_of({id_ for _, id_ in catalog.changes(db, state.checkpoint, -1)}))
    found = [f"Documents whose vectors are missing or outdated: {len(wrong):,}, such as {wrong[0]}"] if wrong else []
    return found + [f"Vectors of removed documents: {len(index) - accounted:,}"] * (len(index) > accounted)
