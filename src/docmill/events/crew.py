"""Threads that outlast outages, and stop together."""

import logging
import threading
import time
import traceback
from collections.abc import Callable
from contextvars import copy_context
from pathlib import Path
from typing import TypeVar

from docmill.errors import DocmillError

log = logging.getLogger("docmill")

T = TypeVar("T")

LONGEST_PAUSE = 30
STOP_SECONDS = 10


class Backoff:
    """Doubling pauses, which start afresh after a spell without faults."""

    def __init__(self, first: float) -> None:
        self._first = first
        self.faults = 0
        self.until = 0.0

    def pause(self, activity: str, cause: str) -> float:
        if time.monotonic() > self.until + 2 * LONGEST_PAUSE:
            self.faults = 0
        seconds = min(LONGEST_PAUSE, self._first * 2.0 ** min(self.faults, 20))
        self.faults += 1
        self.until = time.monotonic() + seconds
        log.warning("%s is paused for %g s. %s", activity, seconds, cause)
        return seconds


class Crew:
    """With `most_faults`, a job that fails so often stops them all, and `fault` says why."""

    def __init__(self, retry_seconds: float, most_faults: int | None = None) -> None:
        self.retry_seconds, self._most_faults = retry_seconds, most_faults
        self.stopping = threading.Event()
        self.fault: Exception | None = None
        self._threads: list[threading.Thread] = []

    def start(self, activity: str, job: Callable[[], object]) -> None:
        """Runs a job in a thread of its own, again and again until it returns."""
        arguments = self.persist, activity, job
        thread = threading.Thread(target=copy_context().run, args=arguments, daemon=True)
        self._threads.append(thread)
        thread.start()

    def persist(
        self, activity: str, job: Callable[[], T], through: type[Exception] = Exception
    ) -> T | None:
        """Tries at least once. None if the crew was stopped before it succeeded."""
        backoff = Backoff(self.retry_seconds)
        while True:
            try:
                return job()
            except through as error:
                if self.stopping.wait(self.setback(backoff, activity, error)):
                    return None

    def setback(self, backoff: Backoff, activity: str, error: Exception) -> float:
        """Says what went wrong, and returns how long to pause."""
        if self._most_faults and backoff.faults + 1 >= self._most_faults:
            self.fault = self.fault or error
            self.stopping.set()
        return 0 if self.stopping.is_set() else backoff.pause(activity, cause_of(error))

    @property
    def busy(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    def stop(self, interrupt: Callable[[], None] = lambda: None) -> None:
        """Leaves behind a thread that hangs on a dead service: the ledger needs no farewell."""
        self.stopping.set()
        deadline = time.monotonic() + STOP_SECONDS
        while self.busy and time.monotonic() < deadline:
            interrupt()
            time.sleep(0.05)


def cause_of(error: Exception) -> str:
    """Another library's message may quote a document or a password."""
    if isinstance(error, DocmillError):
        return str(error)
    places = traceback.extract_tb(error.__traceback__)[-1:]
    where = "".join(f" at {Path(place.filename).name}:{place.lineno}" for place in places)
    return f"It met an unexpected {type(error).__name__}{where}."
