"""Progress and results, from every worker's timeline to a RabbitMQ exchange."""

import json
from collections.abc import Sequence
from contextlib import closing
from functools import partial

from docmill.db import timeline
from docmill.events.crew import Crew
from docmill.events.rabbitmq import Exchange
from docmill.pipeline.ownership import ANY_TENANT, finds_tenant
from docmill.runtime import Runtime
from docmill.settings import SourceSettings

ACTIVITY = "Publishing to RabbitMQ"


def start(runtime: Runtime, sources: Sequence[SourceSettings], url: str, crew: Crew) -> None:
    """Covers what happens from this call on, to the tenants that these sources can feed."""
    exchange, events = Exchange(url), timeline.listen(runtime.database)
    next(events)  # subscribes
    any_tenant = any(s.tenant == ANY_TENANT or finds_tenant(s) for s in sources)
    tenants = {source.tenant for source in sources}

    def publish() -> None:
        """Stops only at a silence, so that the last results go out."""
        with closing(exchange), closing(events):
            for event in events:
                if event is None and crew.stopping.is_set():
                    return
                if event and (any_tenant or event.tenant in tenants):
                    crew.persist(ACTIVITY, partial(exchange.publish, *_message(event)))

    crew.start(ACTIVITY, publish)


def _message(event: timeline.Event) -> tuple[str, str]:
    kind = "result" if event.stage in ("indexed", "failed", "removed") else "progress"
    body = {
        "event_id": event.id,
        "tenant_id": event.tenant,
        "document_id": event.external_id or event.document_id,
        "version": event.version if event.external_version is None else event.external_version,
        "stage": event.stage,
        "status": event.status,
        "error": event.error,
        "correlation_id": event.correlation,
    }
    return f"{kind}.{event.stage}", json.dumps(body, default=str)
