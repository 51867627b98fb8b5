"""Taking files in. Each is in the store and in the ledger before it is answered, unparsed."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from uuid import UUID, uuid4

from fastapi import APIRouter, HTTPException
from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from docmill.db import ledger
from docmill.db.catalog import DocumentRecord, State
from docmill.db.connection import Connection
from docmill.db.ledger import Roles, Submission
from docmill.digest import digest
from docmill.errors import UsageError
from docmill.pipeline.survey import open_tenant
from docmill.runtime import Runtime
from docmill.server.auth import Caller, RuntimeDep, Writing
from docmill.server.documents import Receipt, changing, require_upload, visible
from docmill.server.forms import Upload, UploadForm, form_schema, one_line
from docmill.storage import objects

router = APIRouter(prefix="/api/v1/documents", tags=["uploads"])

WHOLE_FORM = form_schema("file", "title", "roles", "bundle")
UNTITLED = "Untitled"


class Announcement(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str = Field(default="", validation_alias=AliasChoices("title", "filename"))
    roles: list[str] | None = None
    bundle: str | None = None


class Reference(BaseModel):
    id: UUID = Field(validation_alias=AliasChoices("id", "documentId"))


@router.post("", status_code=202, openapi_extra=WHOLE_FORM)
def upload(runtime: RuntimeDep, caller: Writing, form: UploadForm) -> Receipt:
    """Adds a document. Without `roles`, it has those of the key."""
    roles, external_id = _audience(caller, form.roles), uuid4().hex
    with _stored(runtime, caller, ledger.submitted_id(caller.tenant, external_id), form) as uri:
        title = form.title or form.filename
        file = uri, title, None, form.size
        submission = Submission(external_id, 1, *file, roles, None, form.bundle)
        return _add(runtime, caller, submission, "UPLOADED")


@router.post("/init", status_code=201)
def init(runtime: RuntimeDep, caller: Writing, body: Announcement | None = None) -> Receipt:
    """The first of three steps: makes an id."""
    body, external_id = body or Announcement(), uuid4().hex
    folder = _folder(caller, ledger.submitted_id(caller.tenant, external_id))
    title, roles = one_line(body.title) or UNTITLED, _audience(caller, body.roles or ())
    file = runtime.store.uri_of(folder), title, None, 0
    awaited = Submission(external_id, 1, *file, roles, None, one_line(body.bundle or "") or None)
    return _add(runtime, caller, awaited, "PENDING_UPLOAD")


@router.post("/upload", openapi_extra=form_schema("id", "file"))
def attach(runtime: RuntimeDep, caller: Writing, form: UploadForm) -> Receipt:
    """The second step: stores the file. A repeat replaces it."""
    try:
        id = UUID(form.id)
    except ValueError:
        raise UsageError("The field `id` must hold the id that `init` gave.") from None
    if form.roles or form.bundle:
        raise UsageError("Give the roles and the bundle to `init`.")
    visible(runtime, caller, id)
    with (
        _stored(runtime, caller, id, form) as uri,
        changing(runtime, caller, id) as (connection, record),
    ):
        if record.status != "PENDING_UPLOAD":
            raise HTTPException(409, "The document has its file. Add a version to replace it.")
        title = form.title or (form.filename if record.title == UNTITLED else record.title)
        ledger.attach(connection, id, uri, title, form.size)
    if _has_file(record):
        runtime.store.delete(objects.name_below(runtime.store.uri, record.uri))
    return Receipt(id=id, version=record.version, status=record.status)


@router.post("/process", status_code=202)
def process(runtime: RuntimeDep, caller: Writing, body: Reference) -> Receipt:
    """The last step: makes the document due. A repeat changes nothing."""
    with changing(runtime, caller, body.id) as (connection, record):
        if record.status != "PENDING_UPLOAD":
            return Receipt(id=record.id, version=record.version, status=record.status)
        if not _has_file(record):
            raise HTTPException(409, "Upload the document's file first.")
        return _make_due(connection, record)


@router.post("/{id}/versions", status_code=202, openapi_extra=WHOLE_FORM)
def add_version(runtime: RuntimeDep, caller: Writing, id: UUID, form: UploadForm) -> Receipt:
    """Replaces an upload's content. The live version answers until this one is indexed."""
    require_upload(runtime, visible(runtime, caller, id))
    with (
        _stored(runtime, caller, id, form) as uri,
        changing(runtime, caller, id) as (connection, record),
    ):
        if form.roles:
            record.wanted_roles = caller.grant(form.roles, record.roles)
            # Meanwhile only the roles of both versions may read, and a failure would prolong that.
            if record.roles and set(record.roles).isdisjoint(form.roles):
                raise HTTPException(409, "Keep one of the document's roles, or change them first.")
        record.uri, record.size, record.title = uri, form.size, form.title or record.title
        record.bundle = form.bundle or record.bundle
        return _make_due(connection, record)


def _audience(caller: Caller, roles: Sequence[str]) -> Roles:
    return caller.grant(roles or caller.roles) or None


def _folder(caller: Caller, document: UUID) -> str:
    return f"{digest(caller.tenant)}/uploads/{document}/"


def _has_file(record: DocumentRecord) -> bool:
    return not record.uri.endswith("/")


@contextmanager
def _stored(runtime: Runtime, caller: Caller, document: UUID, form: Upload) -> Iterator[str]:
    """A refused file is deleted. After an outage it stays, as the commit may have gone through."""
    key = f"{_folder(caller, document)}{secrets.token_hex(8)}{form.suffix}"
    runtime.store.put_file(key, form.file)
    try:
        yield runtime.store.uri_of(key)
    except (HTTPException, UsageError):
        runtime.store.delete(key)
        raise


def _add(runtime: Runtime, caller: Caller, submission: Submission, status: State) -> Receipt:
    with runtime.database.connection() as connection:
        while not ledger.add(connection, caller.tenant, submission, status):
            open_tenant(runtime, caller.tenant)
    document = ledger.submitted_id(caller.tenant, submission.external_id)
    return Receipt(id=document, version=1, status=status)


def _make_due(connection: Connection, record: DocumentRecord) -> Receipt:
    file = record.uri, record.title, None, record.size
    submission = Submission(
        record.external_id or "", None, *file, record.wanted_roles, None, record.bundle
    )
    ledger.submit(connection, record.id, record.tenant_id, submission)
    ended = record.status in ("PROCESSED", "FAILED")
    return Receipt(id=record.id, version=record.version + ended, status="UPLOADED")
