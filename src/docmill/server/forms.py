"""Reading an upload's form. FastAPI's own way would read it before the key is checked."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import IO, Annotated, Any

from fastapi import Depends, HTTPException, Request
from python_multipart.exceptions import FormParserError
from starlette.datastructures import FormData, UploadFile

from docmill.errors import TooLarge, UsageError
from docmill.parse.formats import is_supported, parser_for
from docmill.server.auth import RuntimeDep, Writing
from docmill.server.limits import BODY_LIMIT, MEGABYTE
from docmill.storage.objects import suffix_of

MOST_FIELDS = 100
LONGEST_FIELD = 8_192
LONGEST_TITLE = 500
JOINERS = "\u200c\u200d"  # part of the spelling in Persian and in Indic scripts

FIELDS = {
    "file": {"type": "string", "format": "binary", "description": "Its name gives its format."},
    "id": {"type": "string", "format": "uuid", "description": "From `init`."},
    "title": {"type": "string"},
    "roles": {"type": "array", "items": {"type": "string"}},
    "bundle": {"type": "string", "description": "Uploads that share it can refer to each other."},
}


@dataclass(frozen=True)
class Upload:
    file: IO[bytes]
    size: int
    filename: str
    suffix: str
    title: str
    roles: list[str]
    id: str
    bundle: str | None


def form_schema(*names: str) -> dict[str, Any]:
    schema = {
        "type": "object",
        "properties": {name: FIELDS[name] for name in names},
        "required": [name for name in names if name in ("file", "id")],
    }
    content = {"multipart/form-data": {"schema": schema}}
    return {"requestBody": {"required": True, "content": content}}


def one_line(title: str) -> str:
    kept = (c for c in " ".join(title.split()) if c.isprintable() or c in JOINERS)
    return "".join(kept)[:LONGEST_TITLE].strip()


async def _upload(request: Request, runtime: RuntimeDep, _: Writing) -> AsyncIterator[Upload]:
    """Beyond a megabyte, the file is on disk."""
    most_mb = runtime.settings.max_file_mb
    request.scope[BODY_LIMIT] = most_mb * MEGABYTE + MOST_FIELDS * LONGEST_FIELD
    try:
        form = await request.form(max_files=1, max_fields=MOST_FIELDS, max_part_size=LONGEST_FIELD)
    except (FormParserError, UnicodeError):
        raise HTTPException(400, "The body is not valid multipart/form-data.") from None
    try:
        yield _read(form, most_mb)
    finally:
        await form.close()


def _read(form: FormData, most_mb: int) -> Upload:
    def texts(*names: str) -> list[str]:
        return [value for name in names for value in form.getlist(name) if isinstance(value, str)]

    file = form.get("file")
    if not isinstance(file, UploadFile):
        raise UsageError("Send multipart/form-data, with the document in the field `file`.")
    # A mistyped `roles` must not leave a document open to more readers than was meant.
    if unknown := set(form) - {*FIELDS, "documentId"}:
        raise UsageError(f"There is no field {one_line(min(unknown))}.")
    if (file.size or 0) > most_mb * MEGABYTE:
        raise TooLarge(f"The file is over {most_mb} MB.")
    filename = (file.filename or "").replace("\\", "/").rpartition("/")[2].strip()
    if not is_supported(suffix := suffix_of(filename)):
        parser_for(one_line(suffix))  # raises, with the cause
    roles = [role.strip() for listed in texts("roles") for role in listed.split(",")]
    return Upload(
        file.file,
        file.size or 0,
        one_line(filename),
        one_line(suffix),
        one_line(" ".join(texts("title"))),
        list(filter(None, roles)),
        "".join(texts("id", "documentId")[:1]),
        one_line(" ".join(texts("bundle"))) or None,
    )


UploadForm = Annotated[Upload, Depends(_upload)]
