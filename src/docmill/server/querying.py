"""Search and answers, and the warming of the index with what is often asked."""

import logging
from contextlib import suppress

from fastapi import APIRouter, BackgroundTasks
from pydantic import BaseModel, ConfigDict, Field

from docmill.answer.ask import ask
from docmill.answer.results import Answer
from docmill.blocks import BlockType
from docmill.db import queries
from docmill.errors import DocmillError
from docmill.results import SearchResult
from docmill.runtime import Runtime
from docmill.search.query import search
from docmill.search.request import LONGEST_QUERY, MOST_HITS, MOST_NEIGHBOURS, Mode, Query
from docmill.server.auth import Reading, RuntimeDep

log = logging.getLogger("docmill")
router = APIRouter(prefix="/api/v1", tags=["search"])

WARMING_QUERIES = 20


class Scope(BaseModel):
    # A tenant or a role in the body is refused, so that nobody believes it was obeyed.
    model_config = ConfigDict(extra="forbid", validate_by_name=True)

    documents: list[str] = Field(default=[], description="Only these, by name, URI or id.")
    path: str | None = Field(default=None, description="Only this folder, or a pattern with *.")


class SearchRequest(Scope):
    query: str = Field(max_length=LONGEST_QUERY)
    k: int = Field(default=8, ge=1, le=MOST_HITS)
    mode: Mode = "hybrid"
    types: list[BlockType] = []
    neighbours: int = Field(default=0, ge=0, le=MOST_NEIGHBOURS)
    ef_search: int | None = Field(default=None, ge=1, le=MOST_HITS)


class AskRequest(Scope):
    query: str = Field(
        alias="question", max_length=LONGEST_QUERY, description="It may also be sent as `query`."
    )


@router.post("/search")
def search_blocks(
    body: SearchRequest, caller: Reading, runtime: RuntimeDep, afterwards: BackgroundTasks
) -> SearchResult:
    """The blocks that best answer a query, among those that the key may read."""
    return search(runtime, _asked(body, caller, runtime, afterwards))


@router.post("/ask")
def ask_question(
    body: AskRequest, caller: Reading, runtime: RuntimeDep, afterwards: BackgroundTasks
) -> Answer:
    """An answer with citations."""
    return ask(runtime, _asked(body, caller, runtime, afterwards))


def prewarm(runtime: Runtime) -> int:
    """Repeats recent frequent queries, which loads their models and pages. Returns how many."""
    repeated = 0
    try:
        with runtime.database.connection() as connection:
            queries.forget_old(connection)
            frequent = queries.frequent(connection, WARMING_QUERIES)
        for tenant, roles, text in frequent:
            search(runtime, Query(text, tenant=tenant, roles=roles))
            repeated += 1
    except DocmillError as error:
        log.warning("The index was not warmed. %s", error)
    return repeated


def _asked(
    body: SearchRequest | AskRequest, caller: Reading, runtime: Runtime, afterwards: BackgroundTasks
) -> Query:
    options = body.model_dump(exclude={"query"})
    query = Query(body.query, tenant=caller.tenant, roles=caller.roles, **options)
    afterwards.add_task(_remember, runtime, query)
    return query


def _remember(runtime: Runtime, query: Query) -> None:
    with suppress(DocmillError), runtime.database.connection() as connection:
        queries.record(connection, query.tenant, query.roles, query.text)
