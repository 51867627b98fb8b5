"""A caller's question, from its text to its hits."""

from docmill.db import generations
from docmill.db.reader import reading
from docmill.db.vectors import other_model
from docmill.embed.condense import condense
from docmill.errors import DocumentFault, PassingFault, SystemFault, UsageError
from docmill.results import SearchResult
from docmill.runtime import Runtime
from docmill.search import hybrid

MOST_HITS = 1_000
LONGEST_QUERY = 10_000


def search(
    runtime: Runtime, tenant: str, roles: list[str], query: str, k: int, ef_search: int
) -> SearchResult:
    if not 1 <= k <= MOST_HITS or not 1 <= ef_search <= MOST_HITS:
        raise UsageError(f"k and ef_search must be from 1 to {MOST_HITS}.")
    if len(query) > LONGEST_QUERY:
        raise UsageError(f"A query may have {LONGEST_QUERY} characters at most.")
    result = SearchResult(query=query.encode(errors="replace").decode(), hits=[])
    with runtime.database.connection() as connection:
        generation = generations.active(connection, tenant)
    if generation is None or generation.dimensions is None or not query.strip():
        return result

    # Embedded before the snapshot opens, so that no transaction waits on a remote service.
    try:
        embedder = runtime.embedder(generation.design)
        text = result.query if embedder.remote else condense(result.query)
        [vector] = embedder.embed([text], query=True)
        if len(vector) != generation.dimensions:
            raise other_model(generation, len(vector), generation.dimensions)
    except (SystemFault, PassingFault, DocumentFault) as fault:
        vector, result.warning = None, f"Searched by keywords alone. {fault}"
    with reading(runtime.database, tenant, roles) as reader:
        if reader:
            result.hits = hybrid.search(reader, result.query, vector, k, ef_search)
    return result
