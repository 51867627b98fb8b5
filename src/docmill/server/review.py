"""A person's decision on a flag."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from docmill.db import reviews
from docmill.server.auth import RuntimeDep, Writing
from docmill.server.documents import changing

router = APIRouter()


class Review(BaseModel):
    version: Annotated[int, Field(ge=1, lt=2**31, description="The one that was looked at.")]
    kind: Annotated[str, Field(pattern=r"^[^\x00]+$", description="The flag's.")]
    decision: reviews.Decision


@router.post("/api/v1/documents/{id}/flags", tags=["documents"])
def review_flag(id: UUID, review: Review, runtime: RuntimeDep, caller: Writing) -> Review:
    """Accepting clears the flag. Rejecting also takes the document out of search."""
    with changing(runtime, caller, id) as (connection, record):
        seen = [flag for flag in record.flags if flag["kind"] == review.kind]
        if not (seen and reviews.decide(connection, id, review.version, seen, review.decision)):
            raise HTTPException(409, "That flag is already decided, or a newer version has come.")
    return review
