"""What a document holds. It is always the live version's: a newer one may be for other readers."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO
from urllib.parse import quote
from uuid import UUID

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from docmill.db.catalog import DocumentRecord
from docmill.db.reader import reading
from docmill.db.references import blocks_with_references
from docmill.errors import DocumentFault
from docmill.ir import Document
from docmill.pipeline.work import read_ir
from docmill.render import to_markdown
from docmill.results import Hit
from docmill.runtime import Runtime
from docmill.server.auth import Reading, RuntimeDep
from docmill.server.documents import visible
from docmill.server.limits import MEGABYTE
from docmill.storage import objects

router = APIRouter(prefix="/api/v1/documents/{id}", tags=["contents"])


class BlockList(BaseModel):
    blocks: list[Hit]


class FileStream(StreamingResponse):
    media_type = "application/octet-stream"


class Markdown(Response):
    media_type = "text/markdown"


def live_ir(runtime: Runtime, record: DocumentRecord) -> Document:
    if not record.ir_key:
        raise _not_live(record)
    return read_ir(runtime.store, record.ir_key)


def live_original(record: DocumentRecord) -> IO[bytes]:
    """A copy for the caller to close, checked against the hash of the bytes that were indexed."""
    if not record.sha256:
        raise _not_live(record)
    hashed = hashlib.sha256()
    with ExitStack() as stack, suppress(DocumentFault):
        copy = stack.enter_context(SpooledTemporaryFile(MEGABYTE))
        with objects.backend(record.live_uri).opened(record.live_uri) as (_, chunks):
            for chunk in chunks:
                hashed.update(chunk)
                copy.write(chunk)
        if hashed.hexdigest() == record.sha256:
            stack.pop_all()
            copy.seek(0)
            return copy
    raise HTTPException(409, "The file has changed or gone since this version was indexed.")


@router.get("/original", response_class=FileStream)
def original(runtime: RuntimeDep, caller: Reading, id: UUID) -> Response:
    record = visible(runtime, caller, id)
    headers = _attachment(record, objects.suffix_of(record.live_uri))
    return FileStream(_chunks(live_original(record)), headers=headers)


@router.get("/ir")
def ir(runtime: RuntimeDep, caller: Reading, id: UUID, response: Response) -> Document:
    record = visible(runtime, caller, id)
    response.headers.update(_attachment(record, ".json"))
    return live_ir(runtime, record)


@router.get("/markdown", response_class=Markdown)
def markdown(runtime: RuntimeDep, caller: Reading, id: UUID) -> Response:
    record = visible(runtime, caller, id)
    return Markdown(to_markdown(live_ir(runtime, record)), headers=_attachment(record, ".md"))


@router.get("/blocks")
def blocks(runtime: RuntimeDep, caller: Reading, id: UUID) -> BlockList:
    """In reading order. A document with no live version has none."""
    visible(runtime, caller, id)
    with reading(runtime.database, caller.tenant, caller.roles) as reader:
        return BlockList(blocks=blocks_with_references(reader, id) if reader else [])


def _not_live(record: DocumentRecord) -> HTTPException:
    return HTTPException(409, f"No version of this document is indexed. It is {record.status}.")


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from iter(partial(file.read, MEGABYTE), b"")


def _attachment(record: DocumentRecord, suffix: str) -> dict[str, str]:
    name = record.title.rpartition("/")[2] or "document"
    name += "" if name.lower().endswith(suffix) else suffix
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
