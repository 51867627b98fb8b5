"""Fusion: a block's points are a weighted sum of what speaks for it.

Adding scores measured better than fusing ranks, which cannot tell a clear winner from a close one.
The weights are a rounded log-linear fit to three public question sets at once, so a point is about
one unit of log-odds.
"""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from math import log

import numpy as np

from docmill.db.reader import Passage, Reader
from docmill.search.nearest import EXACT_BLOCKS, nearest
from docmill.search.study import Study
from docmill.search.terms import content_terms
from docmill.search.view import Positions, best, best_where

KEYWORDS = 6.8  # for the best BM25 score of the query
MEANING = 4.0  # for the best cosine, over that of an unrelated block
PHRASES = 7.5  # for neighbouring words of the query that are neighbours in the block
HEADING = 2.5  # for a heading that the query spells out
TABLE = 2.9
LENGTH = 1.2  # for each factor of e in characters: a scrap seldom answers
SAME_PAGE = -2.0  # for each better hit on its page, which the reader will have open

SHORTEST_COUNTED = 150
USUAL_RARITY = 3.0
LIKELY_POINTS = 3.0
"""Documents this close to the likeliest are searched by meaning on their own."""
CANDIDATES = 50
FINALISTS = 36


def rank(
    reader: Reader, study: Study, vector: str | None, k: int, ef_search: int
) -> tuple[list[tuple[Passage, float]], dict[int, float]]:
    """The finalists with their points, and the cosines that were measured."""
    depth = max(k, CANDIDATES)
    # Postgres walks the graph while this thread adds up the keywords.
    with ThreadPoolExecutor(1) as beside:
        near = beside.submit(_near, reader, study, vector, depth, ef_search) if vector else None
        keywords = study.keywords()
        top_score = float(keywords.max()) or 1.0
        points = study.view.by_position(study.document_points)
        points += keywords * (KEYWORDS / top_score)
        np.add.at(points, study.wanted_tables, np.float32(TABLE))
        candidates = best_where(points, keywords > 0, 2 * depth)
    cosines = near.result() if near else {}
    if vector:
        measured, unrelated = _cosines(reader, study, vector, candidates)
        cosines |= measured
        candidates = np.array(sorted(cosines), np.intp)
        above = np.array([cosines[at] for at in candidates.tolist()]) - unrelated
        points[candidates] += MEANING * above / max(above.max(initial=0), 1e-3)
    finalists = reader.passages(best(points, candidates, max(k, FINALISTS)).tolist())
    pairs = {pair: min(map(study.lists.rarity, pair)) for pair in pairwise(study.terms)}
    scored = [
        (passage, float(points[passage.position]) + _wording(passage, study, pairs, top_score))
        for passage in finalists
    ]
    return scored, cosines


def spread(scored: list[tuple[Passage, float]], study: Study) -> list[tuple[int, float]]:
    """Positions and points, best first."""
    taken: Counter[object] = Counter()
    ranked = []
    for passage, points in sorted(scored, key=lambda pair: (-pair[1], pair[0].position)):
        page = int(study.view.owner[passage.position]), passage.page
        ranked.append((passage.position, points + SAME_PAGE * taken[page]))
        taken[page] += passage.page is not None
    return sorted(ranked, key=lambda pair: -pair[1])


def _near(
    reader: Reader, study: Study, vector: str, depth: int, ef_search: int
) -> dict[int, float]:
    """The cosines of the nearest blocks, and of the nearest in the likeliest documents."""
    view, allowed, points = study.view, study.allowed, study.document_points
    cosines = nearest(reader, view, vector, allowed, depth, ef_search)
    likely = allowed & view.by_position(points >= points.max() - LIKELY_POINTS)
    blocks = np.count_nonzero(likely)
    if blocks <= EXACT_BLOCKS and blocks < np.count_nonzero(allowed):
        cosines.update(reader.nearest_among(vector, np.flatnonzero(likely).tolist(), depth))
    return cosines


def _cosines(
    reader: Reader, study: Study, vector: str, candidates: Positions
) -> tuple[dict[int, float], float]:
    """Of the candidates; and of an unrelated block, which varies by model."""
    sample = study.view.unrelated
    others = [*sample, *candidates.tolist()]
    measured = dict(reader.nearest_among(vector, others, len(others)))
    cosines = {at: measured[at] for at in candidates.tolist()}
    return cosines, float(np.mean([measured[at] for at in sample]))


def _wording(
    passage: Passage, study: Study, pairs: dict[tuple[str, str], float], top_score: float
) -> float:
    heading = content_terms("".join(passage.heading_path[-1:]))
    phrases = pairs.keys() & pairwise([*heading, "", *content_terms(passage.text)])
    asked = set(heading).intersection(study.terms)
    matched = sum(map(study.lists.rarity, asked))
    unmatched = USUAL_RARITY * (len(set(heading)) - len(asked) + 1)
    return (
        PHRASES * sum(pairs[pair] for pair in sorted(phrases)) / top_score
        + HEADING * matched / (matched + unmatched)
        + LENGTH * log(max(1, len(passage.text) / SHORTEST_COUNTED))
    )
