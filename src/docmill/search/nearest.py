"""The nearest allowed blocks. However narrow the filter, the list comes back full."""

import numpy as np

from docmill.db.reader import Reader
from docmill.search.view import Mask

# Up to here, scanning exactly the allowed blocks is as quick as the graph.
EXACT_BLOCKS = 2_000
MOST_GRAPH_VECTORS = 2_000
SPARE = 1.5
"""The graph also holds the vectors of old versions, and of blocks that the filter stops."""


def nearest(
    reader: Reader, vector: str, allowed: Mask, count: int, ef_search: int
) -> dict[int, float]:
    positions = np.flatnonzero(allowed)
    vectors = int(SPARE * count)
    while len(positions) > EXACT_BLOCKS and vectors <= MOST_GRAPH_VECTORS:
        near = reader.nearest(vector, vectors, ef_search)
        found = [(at, similarity) for at, similarity in near if at < len(allowed) and allowed[at]]
        if len(found) >= count:
            return dict(sorted(found, key=lambda pair: (-pair[1], pair[0]))[:count])
        vectors = int(vectors * SPARE * count / max(1, len(found)))
    return dict(reader.nearest_among(vector, positions.tolist(), count))
