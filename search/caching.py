"""A cache for values of very different sizes."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class SizedCache(Generic[T]):
    """As `functools.lru_cache`, but bounded by bytes, and it does not keep None. Threads can share it."""

    def __init__(self, function: Callable[..., T], size_of: Callable[[Any], int], most_bytes: int) -> None:
        self._function, self._size_of, self._room = function, size_of, most_bytes
        self._kept: OrderedDict[Hashable, T] = OrderedDict()
        self._lock = threading.Lock()

    def __call__(self, *arguments: Hashable) -> T:
        with self._lock:
            if (value := self._kept.get(arguments)) is not None:
                self._kept.move_to_end(arguments)
                return value
        value = self._function(*arguments)
        with self._lock:
            if value is not None and arguments not in self._kept:
                self._kept[arguments] = value
                self._room -= self._size_of(value)
            while self._room < 0:
                self._room += self._size_of(self._kept.popitem(last=False)[1])
        return value
