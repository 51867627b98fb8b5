"""One query: a keyword list and a vector list, fused by reciprocal rank."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray
from pgvector import HalfVector

from docmill.db.reader import Reader
from docmill.results import Hit
from docmill.search import postings
from docmill.search.terms import terms

CANDIDATES = 50
RRF_OFFSET = 60
# Below this many visible blocks, scanning exactly those is as quick as the graph, and never short.
EXACT_BLOCKS = 2_000


def search(
    reader: Reader, query: str, vector: NDArray[np.float32] | None, k: int, ef_search: int
) -> list[Hit]:
    placements = reader.placements()
    if not placements:
        return []
    visible = postings.mask(placements)
    depth = max(k, CANDIDATES)
    mean_length = max(1, sum(terms for _, _, terms in placements)) / np.count_nonzero(visible)
    scores = postings.bm25(reader.postings(sorted(set(terms(query)))), visible, mean_length)
    matching = np.flatnonzero(scores)
    rankings = [matching[np.argsort(-scores[matching], kind="stable")[:depth]].tolist()]
    if vector is not None:
        rankings.append(_nearest(reader, HalfVector(vector).to_text(), visible, depth, ef_search))

    fused: dict[int, float] = defaultdict(float)
    for ranking in rankings:
        for rank, position in enumerate(ranking, 1):
            fused[position] += 1 / (RRF_OFFSET + rank)
    best = sorted(fused, key=lambda position: -fused[position])[:k]
    blocks = reader.blocks(best)
    return [blocks[position].model_copy(update={"score": fused[position]}) for position in best]


def _nearest(
    reader: Reader, vector: str, visible: NDArray[np.bool_], depth: int, ef_search: int
) -> list[int]:
    positions = np.flatnonzero(visible)
    found = reader.nearest(vector, 2 * depth, ef_search) if len(positions) > EXACT_BLOCKS else []
    if len(found) < depth:
        found = reader.nearest_among(vector, positions.tolist(), depth)
    return [position for position, _ in sorted(found, key=lambda pair: -pair[1])[:depth]]
