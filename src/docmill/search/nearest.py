"""The nearest allowed blocks. However narrow the filter, the list comes back full."""

import numpy as np

from docmill.db.reader import Reader
from docmill.search.view import Mask, View

# Up to here, scanning exactly the allowed blocks is as quick as the graph.
EXACT_BLOCKS = 2_000
BLOCKS_A_GRAPH_VECTOR = 4
"""An exact scan reads about so many in the time that the graph takes to yield one more."""
MOST_GRAPH_VECTORS = 16_000  # pgvector ends a scan at 20,000
SPARE = 1.5
"""The graph also holds the vectors of old versions, and of blocks that the filter stops."""
LARGEST_STEP = 6

# A larger graph has more dead ends. At a million vectors, 80 finds three in four of the nearest.
NARROWEST_SEARCH, WIDEST_SEARCH = 80, 1_000
VECTORS_A_CANDIDATE = 1_600


def breadth(view: View) -> int:
    """The `ef_search` that suits a tenant's size."""
    return min(max(view.vectors // VECTORS_A_CANDIDATE, NARROWEST_SEARCH), WIDEST_SEARCH)


def nearest(
    reader: Reader, view: View, vector: str, allowed: Mask, count: int, ef_search: int
) -> dict[int, float]:
    blocks = int(np.count_nonzero(allowed))
    most = min(MOST_GRAPH_VECTORS, blocks // BLOCKS_A_GRAPH_VECTOR)
    vectors = int(SPARE * count * view.vectors / max(1, blocks))
    while blocks > EXACT_BLOCKS and vectors <= most:
        near = reader.nearest(vector, vectors, ef_search)
        found = [(at, similarity) for at, similarity in near if at < len(allowed) and allowed[at]]
        if len(found) >= count:
            return dict(sorted(found, key=lambda pair: (-pair[1], pair[0]))[:count])
        if vectors == most:
            break
        step = min(LARGEST_STEP, SPARE * count / max(1, len(found)))
        vectors = min(most, int(vectors * step))
    return dict(reader.nearest_among(vector, np.flatnonzero(allowed).tolist(), count))
