"""Telling Prefect that a tenant's objects have changed."""

import threading
from collections.abc import Iterable, Sequence

from prefect.client.orchestration import get_client
from prefect.events import Event

from docmill.digest import digest
from docmill.events.crew import Crew
from docmill.flows.session import session
from docmill.runtime import Runtime

EVENT = "docmill.object.changed"
# An event may start a flow run, so a burst of changes shares one.
SECONDS_BETWEEN_EVENTS = 1


class Announcer:
    """The ingest deployment's trigger matches `docmill.tenant.*`. A process that does the work
    itself announces it under `docmill.watched.*`, which starts nothing."""

    def __init__(self, runtime: Runtime, roots: Sequence[str], triggering: bool) -> None:
        self._runtime, self._roots = runtime, list(roots)
        self._kind = "tenant" if triggering else "watched"
        self._pending: set[str] = set()
        self._lock = threading.Lock()

    def note(self, tenants: Iterable[str]) -> None:
        with self._lock:
            self._pending.update(tenants)

    def keep_announcing(self, crew: Crew) -> None:
        """Posts each event itself, as `emit_event` would not say if one was lost."""
        with session(self._runtime), get_client(sync_client=True) as client:
            while True:
                last = crew.stopping.wait(0.1)
                with self._lock:
                    tenants, self._pending = self._pending, set()
                if tenants:
                    try:
                        events = [self._event(t).model_dump(mode="json") for t in tenants]
                        client.request("POST", "/events", json=events).raise_for_status()
                    except Exception:
                        self.note(tenants)
                        raise
                    crew.stopping.wait(SECONDS_BETWEEN_EVENTS)
                if last:
                    return

    def _event(self, tenant: str) -> Event:
        resource = {"prefect.resource.id": f"docmill.{self._kind}.{digest(tenant)}"}
        payload = {"tenant": tenant, "sources": self._roots}
        return Event.model_validate({"event": EVENT, "resource": resource, "payload": payload})
