"""The way from the coordinator to a worker: a scrapy-redis queue of its own, with JSON in place of pickle.

A pop needs no acknowledgement here, because a lease that the worker's reports do not list is dealt again.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from redis import Redis
from scrapy_redis.queue import FifoQueue
from scrapy_redis.spiders import RedisMixin

from searchbot.cluster.board import Board
from searchbot.cluster.messages import TO_WORKER, Job, MalformedError, Message, Recall, decode
from searchbot.console import note

_KEPT = 60
_ALL = 2**31


class JobQueue(FifoQueue):  # type: ignore[misc]
    def __init__(self, server: Redis, board: Board, worker: str) -> None:
        super().__init__(server, board, board.key("jobs", worker).replace("%", "%%"))

    def _encode_request(self, message: Message) -> bytes:
        return message.encode()


def send(board: Board, messages: Mapping[str, Sequence[Job | Recall]], lost: Sequence[str]) -> None:
    """Queue each worker's messages, and empty the queues of the lost ones."""
    with board.redis.pipeline() as pipeline:
        for worker in lost:
            JobQueue(pipeline, board, worker).clear()
        for worker in messages:
            queue = JobQueue(pipeline, board, worker)
            for message in messages[worker]:
                queue.push(message)
            pipeline.expire(queue.key, _KEPT)
        pipeline.execute()


@dataclass(frozen=True, slots=True)
class _Taken:
    """scrapy-redis would take a message, which is iterable, for several requests."""

    message: Job | Recall


class Intake(RedisMixin):  # type: ignore[misc]
    """The reading half of scrapy-redis's spiders. The feeder drives it, where theirs waits for Scrapy to be idle."""

    logger = logging.getLogger(__name__)
    redis_batch_size = _ALL  # The coordinator queues no more than the worker has room for.

    def __init__(self, board: Board, worker: str) -> None:
        self.server, self.redis_key = board.redis, board.key("jobs", worker)
        self.fetch_data = self.pop_list_queue

    def take(self) -> list[Job | Recall]:
        # The spider reads a list from the end that the queue pushes to.
        return [taken.message for taken in self.next_requests()][::-1]

    def make_request_from_data(self, data: bytes) -> _Taken | None:
        try:
            return _Taken(decode(TO_WORKER, data))
        except MalformedError as error:
            note(f"A malformed job was dropped: {error}.")
            return None
