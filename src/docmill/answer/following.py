"""One hop along the references of the best passages."""

from collections.abc import Sequence

from docmill.answer import words
from docmill.answer.passages import setting, structural
from docmill.db import references
from docmill.db.reader import Reader, reading
from docmill.results import Hit
from docmill.runtime import Runtime
from docmill.search.request import Query

LEADING_HITS = 3
MOST_FOLLOWED = 3
MOST_LEADS = 12
BLOCKS_WEIGHED = 200
"""Of a whole attachment, from its start."""


def follow(runtime: Runtime, query: Query, hits: Sequence[Hit]) -> list[Hit]:
    """The block of each target that has most of the question's words, best first."""
    sources = [hit for hit in structural(hits)[:LEADING_HITS] if "references" in hit.payload]
    if not sources:
        return []
    wanted = words.content(query.text)

    def shared(block: Hit) -> int:
        return len(wanted & words.content(f"{setting(block)}\n{block.text}"))

    with reading(runtime.database, query.tenant, query.roles) as reader:
        targets = _targets(reader, query, sources) if reader else []
    best = {block.id: block for block in (max(target, key=shared) for target in targets if target)}
    others = [block for block in best.values() if block.id not in {hit.id for hit in sources}]
    return sorted(others, key=shared, reverse=True)[:MOST_FOLLOWED]


def _targets(reader: Reader, query: Query, sources: list[Hit]) -> list[list[Hit]]:
    leads = references.leads(reader, sources)
    targets = [target for some in leads for lead in some for target in lead.targets]
    if query.documents or query.path:
        allowed = reader.placements_named(query.documents, query.path)
        targets = [t for t in targets if any(0 <= t.start - at < size for at, size in allowed)]
    targets = [target[:BLOCKS_WEIGHED] for target in dict.fromkeys(targets)][:MOST_LEADS]
    blocks = reader.blocks([position for target in targets for position in target])
    return [[blocks[at] for at in target if blocks[at].type != "derived"] for target in targets]
