"""One subscription to the timeline, shared by all the streams of a process."""

import asyncio
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from uuid import UUID

from docmill.db import timeline
from docmill.db.connection import Database
from docmill.errors import DocmillError


class Listener:
    """It only wakes streams, which then read the timeline, so a slow client piles nothing up.

    Its thread and its connection last while there is a stream.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._streams: dict[asyncio.Event, tuple[asyncio.AbstractEventLoop, set[UUID]]] = {}
        self._running = False
        self._lock = threading.Lock()

    @contextmanager
    def following(self, documents: Collection[UUID]) -> Iterator[asyncio.Event]:
        news = asyncio.Event()
        with self._lock:
            self._streams[news] = asyncio.get_running_loop(), set(documents)
            if not self._running:
                self._running = True
                threading.Thread(target=self._run, name="docmill-listener", daemon=True).start()
        try:
            yield news
        finally:
            with self._lock:
                del self._streams[news]

    def _run(self) -> None:
        while self._is_wanted():
            with suppress(DocmillError), closing(timeline.listen(self._database)) as events:
                next(events)
                self._wake(None)  # for what happened before it was subscribed
                for event in events:
                    if not self._is_wanted():
                        return
                    if event:
                        self._wake(event.document_id)
            time.sleep(timeline.RECONNECT_SECONDS)

    def _is_wanted(self) -> bool:
        with self._lock:
            self._running = bool(self._streams)
            return self._running

    def _wake(self, document: UUID | None) -> None:
        with self._lock:
            for news, (loop, documents) in self._streams.items():
                if document is None or document in documents:
                    loop.call_soon_threadsafe(news.set)
