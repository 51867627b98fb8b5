"""How errors become answers. Each is `{"detail": "..."}`."""

import logging

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from docmill.errors import DocmillError, DocumentFault, NotFound, TooLarge, Unsupported, UsageError

log = logging.getLogger("docmill")

STATUSES = {NotFound: 404, TooLarge: 413, Unsupported: 415, DocumentFault: 422, UsageError: 422}


class Refusal(BaseModel):
    detail: str


def answer_errors(app: FastAPI) -> None:
    @app.exception_handler(DocmillError)
    async def ours(_: Request, error: DocmillError) -> JSONResponse:
        for kind, status in STATUSES.items():
            if isinstance(error, kind):
                return _refusal(status, str(error))
        # The cause may name hosts and paths, which are for the operator alone.
        log.warning("A request could not be served. %s", error)
        detail = "A service that docmill needs has failed. The server's log has the cause."
        return _refusal(503, detail, {"Retry-After": "5"})

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        if isinstance(error.body, bytes):  # as curl's -d sends it
            return _refusal(422, "Send the body as JSON, with `Content-Type: application/json`.")
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        return _refusal(422, "; ".join(problems))

    @app.exception_handler(ClientDisconnect)
    async def gone(_: Request, __: ClientDisconnect) -> JSONResponse:
        return _refusal(400, "The request broke off.")


def _refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    # It may repeat half a surrogate pair from the request.
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)
