"""Keeps threads from doing the same piece of work at the same time."""

import threading
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

K = TypeVar("K", bound=Hashable)


class Turns:
    def __init__(self) -> None:
        self._busy: set[Hashable] = set()
        self._change = threading.Condition()

    @contextmanager
    def take(self, keys: Iterable[K]) -> Iterator[set[K]]:
        """Yields the keys that no other thread holds, waiting until there is at least one."""
        wanted = set(keys)
        with self._change:
            self._change.wait_for(lambda: not wanted or not wanted <= self._busy)
            taken = wanted - self._busy
            self._busy |= taken
        try:
            yield taken
        finally:
            with self._change:
                self._busy -= taken
                self._change.notify_all()
