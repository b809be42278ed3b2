"""The way from the workers to the coordinator: one stream, whose entries leave it only once they are committed.

An entry is a batch of messages. A worker sends its next batch only when the last is acknowledged, which bounds the
stream however slow the coordinator is.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from searchbot.cluster.messages import TO_COORDINATOR, Done, MalformedError, Returned, decode
from searchbot.cluster.registry import DAY, Registry, milliseconds
from searchbot.console import note

_RECEIPT = b"receipt"
_BATCHES_AT_ONCE = 16
_RECEIPT_KEPT = 60

# Deleting comes first, since a Redis that is out of memory refuses a script that begins by writing.
_ACKNOWLEDGE = """
redis.call('XDEL', KEYS[1], unpack(ARGV, 2))
for i = 2, #KEYS do redis.call('SET', KEYS[i], 'committed', 'EX', ARGV[1]) end
"""


class OutcomeBatch(NamedTuple):
    id: bytes
    receipt: str
    messages: list[Done | Returned]


class OutcomeStream:
    def __init__(self, registry: Registry) -> None:
        self._registry, self._redis, self._stream = registry, registry.redis, registry.key("outcomes")
        self._acknowledge = registry.redis.register_script(_ACKNOWLEDGE)

    def deliver(self, receipt: str, messages: Sequence[bytes]) -> bool:
        """Whether the batch is committed. It is sent if Redis does not have it, so call again until it is."""
        key = self._registry.key("receipt", receipt)
        with self._redis.pipeline() as pipeline:
            pipeline.get(key)
            pipeline.xlen(self._stream)
            state, waiting = pipeline.execute()
            if state == b"committed":
                self._redis.delete(key)
                return True
            if state is None or not waiting:
                fields: dict[Any, Any] = {_RECEIPT: receipt, **dict(enumerate(messages))}
                pipeline.xadd(self._stream, fields)
                pipeline.expire(self._stream, DAY)
                pipeline.set(key, "sent", ex=DAY)
                pipeline.execute()
        return False

    def read(self, wait: float) -> list[OutcomeBatch]:
        """The oldest batches, which stay in the stream. With one reader it needs no group, which a wipe would lose."""
        streams: Any = self._redis.xread({self._stream: 0}, _BATCHES_AT_ONCE, milliseconds(wait))
        return [_batch(id, fields) for _, entries in streams for id, fields in entries]

    def acknowledge(self, batches: Sequence[OutcomeBatch]) -> None:
        if batches:
            receipts = [self._registry.key("receipt", batch.receipt) for batch in batches if batch.receipt]
            self._acknowledge([self._stream, *receipts], [_RECEIPT_KEPT, *(batch.id for batch in batches)])


def _batch(id: bytes, fields: dict[bytes, bytes]) -> OutcomeBatch:
    batch = OutcomeBatch(id, fields.pop(_RECEIPT, b"").decode(errors="replace"), [])
    for data in fields.values():
        try:
            batch.messages.append(decode(TO_COORDINATOR, data))
        except MalformedError as error:
            note(f"A malformed outcome was dropped: {error}.")
    return batch
