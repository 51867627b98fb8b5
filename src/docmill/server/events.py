"""Progress as server-sent events, and the webhook for a bucket's events."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import Annotated
from uuid import UUID, uuid4

from fastapi import APIRouter, BackgroundTasks, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event

from docmill.db import progress
from docmill.errors import DocmillError, NotFound, SystemFault, UsageError
from docmill.events.messages import parse_message
from docmill.pipeline import intake, ownership
from docmill.pipeline.sources import enclosing
from docmill.runtime import Runtime
from docmill.server.auth import Caller, Reading, RuntimeDep, Writing, authenticate
from docmill.server.documents import visible
from docmill.server.listener import Listener

log = logging.getLogger("docmill")
router = APIRouter(prefix="/api/v1", tags=["events"])

MOST_FOLLOWED = 100
RECHECK_SECONDS = 5
EVENT_STREAM = "text/event-stream"
ANY_OBJECT = {"content": {"application/json": {"schema": {"type": "object"}}}, "required": True}

Flags = list[dict[str, str]]


class _Stream:
    """What one client has been told."""

    def __init__(self, runtime: Runtime, key: str, documents: Sequence[UUID]) -> None:
        self._runtime, self._key = runtime, key
        self._told: dict[UUID, int | None] = dict.fromkeys(documents)

    async def events(self) -> AsyncIterator[bytes]:
        listener = self._runtime.cache.setdefault(Listener, Listener(self._runtime.database))
        with listener.following(self._told) as news:
            woken = True
            while True:
                news.clear()
                try:
                    yield await run_in_threadpool(self._news, woken) or KEEPALIVE_COMMENT
                except HTTPException as refusal:
                    yield _event("error", detail=refusal.detail)
                    return
                except SystemFault:
                    yield KEEPALIVE_COMMENT  # nothing is told until access can be checked again
                if not self._told:
                    break
                with suppress(TimeoutError):
                    await asyncio.wait_for(news.wait(), RECHECK_SECONDS)
                woken = news.is_set()
        yield _event("done")

    def _news(self, woken: bool) -> bytes:
        """Access is checked after reading: for what is to be told, or in a silence for all."""
        with self._runtime.database.connection() as connection:
            steps = progress.since(connection, self._told)
        caller = authenticate(self._runtime, self._key)
        checked = {step.document for step in steps} if woken else self._told
        flags = {document: self._flags(caller, document) for document in checked}
        gone = [document for document in checked if flags[document] is None]
        steps = [step for step in steps if step.document not in gone]
        self._told |= {step.document: step.number for step in steps}
        for document in {*gone, *(step.document for step in steps if step.finished)}:
            del self._told[document]
        return b"".join(
            [
                _progress(s.document, s.version, s.stage, s.status, s.detail, flags[s.document])
                for s in steps
            ]
            + [_progress(document, None, "gone", "GONE", None) for document in gone]
        )

    def _flags(self, caller: Caller, document: UUID) -> Flags | None:
        """None if the caller may not read it."""
        with suppress(NotFound):
            return visible(self._runtime, caller, document).flags
        return None


@router.get(
    "/documents/stream",
    response_class=StreamingResponse,
    responses={200: {"content": {EVENT_STREAM: {}}}},
)
def follow_documents(
    ids: Annotated[str, Query(alias="documentIds", description="Separated by commas.")],
    request: Request,
    caller: Reading,
    runtime: RuntimeDep,
) -> StreamingResponse:
    """A `progress` event for each document's state and then for each stage, and at last `done`."""
    try:
        documents = list({UUID(name.strip()): None for name in ids.split(",") if name.strip()})
    except ValueError:
        raise UsageError("documentIds takes the ids of documents, separated by commas.") from None
    if not 0 < len(documents) <= MOST_FOLLOWED:
        raise UsageError(f"A stream follows from 1 to {MOST_FOLLOWED} documents.")
    for document in documents:
        visible(runtime, caller, document)
    key = request.headers["Authorization"].partition(" ")[2].strip()
    return StreamingResponse(
        _Stream(runtime, key, documents).events(),
        media_type=EVENT_STREAM,
        headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"},
    )


@router.post("/events", status_code=202, openapi_extra={"requestBody": ANY_OBJECT})
async def take_bucket_events(
    request: Request, caller: Writing, runtime: RuntimeDep, afterwards: BackgroundTasks
) -> dict[str, str]:
    """Takes an S3 notification as a hint to look at its objects.

    Objects outside the sources of the key's tenant are passed over, with the same answer.
    """
    hints = parse_message(await request.body())
    if isinstance(hints, intake.ClaimCheck):
        raise UsageError("This takes S3 notifications only. Send claim-checks through a queue.")
    # After the answer, so that neither an error nor a delay tells what a bucket holds.
    afterwards.add_task(_look, runtime, caller.tenant, [f"s3://{b}/{key}" for b, key in hints])
    return {"status": "accepted"}


def _look(runtime: Runtime, tenant: str, uris: Sequence[str]) -> None:
    """A source that tenants share takes hints from all: its settings say whose an object is."""
    sources = {source.uri: source for source in ownership.configured(runtime)}
    own = {uri for uri, s in sources.items() if s.tenant == tenant or ownership.finds_tenant(s)}
    hinted = [uri for uri in uris if next(enclosing(sources, uri), None) in own]
    try:
        intake.look(runtime, list(sources.values()), hinted, uuid4())
    except DocmillError as error:
        log.warning("A bucket's event is left to the next listing. %s", error)


def _progress(
    document: UUID,
    version: int | None,
    stage: str,
    status: str,
    detail: str | None,
    flags: Flags | None = None,
) -> bytes:
    error = detail if stage == "failed" else None
    state = {"version": version, "stage": stage, "status": status, "detail": detail, "error": error}
    return _event("progress", id=str(document), flags=flags if stage == "indexed" else [], **state)


def _event(name: str, **data: object) -> bytes:
    return format_sse_event(event=name, data_str=json.dumps(data))
