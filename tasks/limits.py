"""Prefect's global limits on a remote embedder, shared by every process that uses the server.

Prefect's own `concurrency` sleeps for up to 30 s at a full limit, and opens a client for each slot.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from uuid import UUID

import httpx
from prefect.client.orchestration import get_client

from docmill.db import slots
from docmill.embed.sending import Gate
from docmill.errors import Outage
from docmill.runtime import Runtime

# The shortest that Prefect grants. A dead process's slots are reclaimed without waiting for it.
LEASE_SECONDS = 60
FIRST_POLL_SECONDS = 0.02
LONGEST_POLL_SECONDS = 0.2


def embedding_gate(embedder: str, runtime: Runtime) -> Gate:
    """Call it within a flow, whose client it uses."""
    return _Limits(embedder, runtime).gate


class _Limits:
    def __init__(self, embedder: str, runtime: Runtime) -> None:
        slug = "".join(character if character.isalnum() else "-" for character in embedder)
        self._slots, self._rate = f"docmill-requests-{slug}", f"docmill-rate-{slug}"
        self._settings, self._database = runtime.settings, runtime.database
        self._client = get_client(sync_client=True)
        self._server = str(self._client.api_url)
        self._asking = threading.Lock()  # one thread polls, and the rest queue behind it
        with _prefect_available():
            if (declared := (_Limits, self._server, slug)) not in runtime.cache:
                self._declare()
                runtime.cache[declared] = True
            self._reclaim()

    @contextmanager
    def gate(self) -> Iterator[None]:
        client = self._client
        with ExitStack() as held:
            with self._asking, _prefect_available():
                granted = self._wait_for(
                    lambda: client.increment_concurrency_slots_with_lease(
                        [self._slots], 1, "concurrency", LEASE_SECONDS
                    )
                )
                held.enter_context(self._holding(UUID(granted.json()["lease_id"])))
                self._wait_for(
                    lambda: client.increment_concurrency_slots([self._rate], 1, "rate_limit")
                )
            yield

    def _declare(self) -> None:
        a_second = self._settings.embed_requests_per_minute / 60
        upsert = self._client.upsert_global_concurrency_limit_by_name
        for limit in [
            (self._slots, self._settings.embed_concurrency, None),
            (self._rate, max(1, int(a_second)), a_second),
        ]:
            try:
                upsert(*limit)
            except httpx.HTTPStatusError:  # another worker may have created it just now
                upsert(*limit)

    def _wait_for(self, ask: Callable[[], httpx.Response]) -> httpx.Response:
        pause = FIRST_POLL_SECONDS
        while True:
            try:
                reply = ask()
            except httpx.HTTPStatusError as error:
                if error.response.status_code != httpx.codes.LOCKED:
                    raise
                self._reclaim()
            else:
                body = reply.json()
                if body["limits"] if isinstance(body, dict) else body:
                    return reply
                self._declare()  # a limit that someone has deleted lets everything through
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_POLL_SECONDS)

    @contextmanager
    def _holding(self, lease: UUID) -> Iterator[None]:
        done = threading.Event()

        def renew() -> None:
            while not done.wait(LEASE_SECONDS / 3):
                with suppress(Outage), _prefect_available():
                    self._client.renew_concurrency_lease(lease, LEASE_SECONDS)

        def release() -> None:
            if not done.is_set():
                done.set()
                with _prefect_available():
                    self._client.release_concurrency_slots_with_lease(lease)

        threading.Thread(target=renew, daemon=True).start()
        with ExitStack() as held:
            held.callback(release)  # even if Postgres cannot vouch for it
            held.enter_context(slots.vouched_for(self._database, self._server, lease))
            held.callback(release)  # otherwise first, so that no other worker releases it too
            yield

    def _reclaim(self) -> None:
        release = self._client.release_concurrency_slots_with_lease
        slots.reclaim(self._database, self._server, release)


@contextmanager
def _prefect_available() -> Iterator[None]:
    try:
        yield
    except (httpx.HTTPError, RuntimeError) as error:  # the second is a client that has been closed
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise Outage(f"The Prefect server failed: {reason}") from None
