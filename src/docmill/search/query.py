"""A caller's question, from its text to its hits."""

from docmill.db import generations
from docmill.db.generations import Generation
from docmill.db.reader import reading
from docmill.db.vectors import other_model
from docmill.embed.condense import condense
from docmill.errors import DocumentFault, PassingFault, SystemFault
from docmill.results import SearchResult
from docmill.runtime import Runtime
from docmill.search import hybrid
from docmill.search.request import Query


def search(runtime: Runtime, query: Query, generation: Generation | None = None) -> SearchResult:
    """Searches the tenant's active generation, unless another of its generations is given."""
    result = SearchResult(query=query.text, hits=[])
    if generation is None:
        with runtime.database.connection() as connection:
            generation = generations.active(connection, query.tenant)
    if generation is None or generation.dimensions is None or not query.text.strip():
        return result
    try:
        embedder = runtime.embedder(generation.design)
        [vector] = embedder.embed(
            [query.text if embedder.remote else condense(query.text)], query=True
        )
        if len(vector) != generation.dimensions:
            raise other_model(generation, len(vector), generation.dimensions)
    except (SystemFault, PassingFault, DocumentFault) as fault:
        vector, result.warning = None, f"Searched by keywords alone. {fault}"
    with reading(runtime.database, query.tenant, query.roles, generation) as reader:
        if reader:
            ef_search = query.ef_search or runtime.settings.ef_search
            result.hits = hybrid.search(reader, query.text, vector, query.k, ef_search)
    return result
