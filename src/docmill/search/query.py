"""A caller's question, from its text to its hits."""

from pgvector import HalfVector

from docmill.db.generations import Generation
from docmill.db.reader import Passage, Reader, reading
from docmill.db.vectors import other_model
from docmill.embed.condense import condense
from docmill.errors import DocumentFault, PassingFault, SystemFault
from docmill.observe.latency import QUERIES
from docmill.results import Hit, SearchResult
from docmill.runtime import Runtime
from docmill.search import ranking
from docmill.search.derived import with_derived
from docmill.search.lists import Recent
from docmill.search.nearest import breadth, nearest
from docmill.search.request import Query
from docmill.search.study import Study
from docmill.search.view import View

MOST_VIEWS = 64
RERANKED = 24
RERANKER_POINTS = 0.7


@QUERIES.timed()
def search(runtime: Runtime, query: Query, generation: Generation | None = None) -> SearchResult:
    """Searches the tenant's active generation, unless another of its generations is given."""
    result = SearchResult(query=query.text, hits=[])
    caller = runtime.database, query.tenant, query.roles
    with reading(*caller, generation) as reader:
        if not (reader and query.text.strip() and (study := _study(runtime, reader, query))):
            return result
        studied = reader.generation

    # Between two snapshots, so that no transaction waits on a remote service.
    vector = None
    try:
        vector = None if query.mode == "keyword" else _embed(runtime, studied, study.text)
    except (SystemFault, PassingFault, DocumentFault) as fault:
        if query.mode == "vector":
            raise
        result.warning = f"Searched by keywords alone. {fault}"

    with reading(*caller, generation) as reader:
        if reader and reader.generation.id == studied.id:
            if reader.revision != study.view.revision:
                study = _study(runtime, reader, query)
            result.hits = _hits(runtime, reader, study, query, vector) if study else []
            return result
    return search(runtime, query)  # a migration has cut over meanwhile


def _study(runtime: Runtime, reader: Reader, query: Query) -> Study | None:
    """None if the caller can see nothing."""
    views = runtime.cache.setdefault(View, {})
    key = reader.generation.id, frozenset(query.roles)
    view = views.get(key)
    if view is None or view.revision != reader.revision:
        if len(views) >= MOST_VIEWS:
            views.clear()
        view = views[key] = View.of(reader)
    recent = runtime.cache.setdefault(Recent, Recent())
    return Study(reader, view, query, recent) if view.blocks else None


def _embed(runtime: Runtime, generation: Generation, text: str) -> str:
    embedder = runtime.embedder(generation.design)
    [vector] = embedder.embed([text if embedder.remote else condense(text)], query=True)
    if len(vector) != generation.dimensions:
        raise other_model(generation, len(vector), generation.dimensions or 0)
    return str(HalfVector(vector).to_text())


def _hits(
    runtime: Runtime, reader: Reader, study: Study, query: Query, vector: str | None
) -> list[Hit]:
    ef_search = query.ef_search or runtime.settings.ef_search or breadth(study.view)
    if query.mode == "vector" and vector:
        depth = max(query.k, ranking.CANDIDATES)
        cosines = nearest(reader, study.view, vector, study.allowed, depth, ef_search)
        ranked = list(cosines.items())
    else:
        scored, cosines = ranking.rank(reader, study, vector, query.k, ef_search)
        ranked = ranking.spread(_reranked(runtime, study.text, scored), study)
    ranked = with_derived(reader, study, query, vector, ranked, cosines)[: query.k]

    reach = range(1, query.neighbours + 1)
    around = [
        position + side * step for position, _ in ranked for side in (-1, 1) for step in reach
    ]
    blocks = reader.blocks([*dict(ranked), *around])

    def beside(position: int, steps: list[int]) -> list[Hit]:
        found = (blocks.get(position + step) for step in steps)
        return [hit for hit in found if hit and _in_one_text(hit, blocks[position])]

    def behind(position: int) -> list[Hit]:
        if not (query.neighbours and blocks[position].sources):
            return []
        [block] = reader.derived([position], None)
        return [hit for _, hit in sorted(reader.blocks(block.sources).items())]

    return [
        blocks[position].model_copy(
            update={
                "score": score,
                "similarity": cosines.get(position),
                "before": beside(position, [-step for step in reversed(reach)]),
                "after": beside(position, list(reach)),
                "source_blocks": behind(position),
            }
        )
        for position, score in ranked
    ]


def _in_one_text(a: Hit, b: Hit) -> bool:
    return a.document_id == b.document_id and "derived" not in (a.type, b.type)


def _reranked(
    runtime: Runtime, text: str, scored: list[tuple[Passage, float]]
) -> list[tuple[Passage, float]]:
    """A cross-encoder cannot see which document is meant, so it adds to the points."""
    if not (name := runtime.settings.reranker) or not scored:
        return scored
    from docmill.embed.reranker import load_reranker

    if name not in runtime.cache:
        runtime.cache[name] = load_reranker(name, runtime.settings)
    scored = sorted(scored, key=lambda pair: -pair[1])
    texts = ["\n".join([*p.heading_path[-1:], p.text]) for p, _ in scored[:RERANKED]]
    logits = runtime.cache[name].scores(text, texts)
    raised = [
        (passage, points + RERANKER_POINTS * (logit - min(logits)))
        for (passage, points), logit in zip(scored, logits, strict=False)
    ]
    return raised + scored[RERANKED:]
