"""Topics that recur across a document's sections, found from its blocks' vectors.

Every similarity is measured against the document's own, so no threshold belongs to one model.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from docmill.blocks import Block
from docmill.digest import text_hash
from docmill.embed.base import Vectors

MOST_SOURCES = 6
FEWEST_SECTIONS = 5
"""With fewer, nothing is left for a topic to stand out from."""
SHORTEST_SOURCE = 40
BLOCKS_A_TOPIC, FEWEST_ALLOWED, MOST_TOPICS = 12, 4, 24
SEEDS = 96
"""Only these are compared with every block, which keeps the work linear."""
NEIGHBOURS = 8
PARTNERS = 4

# In standard deviations above the document's mean similarity.
COHESION = 1.0
WEAKEST_LINK = 0.2
CHANCE = 2.5
"""The same, for directions drawn at random."""
JOINING_SHARE = 0.65
"""Of the cohesion of a topic's first three sources, for a further one."""
REPEAT = 0.95
"""Above this a block says the same again, and adds nothing to a topic."""


def candidates(blocks: Sequence[Block]) -> list[int]:
    """The blocks that may be sources: none, if the document cannot have a topic."""
    first: dict[str, int] = {}
    for at, block in enumerate(blocks):
        if len(block.text) >= SHORTEST_SOURCE and "written_by" not in block.payload:
            first.setdefault(block.embedded_text, at)
    sections = {blocks[at].section for at in first.values()}
    return list(first.values()) if len(sections) >= FEWEST_SECTIONS else []


def find(blocks: Sequence[Block], vectors: Vectors) -> list[list[int]]:
    """Each topic as rows of `vectors`, in reading order and one from a section."""
    # What all of a document's blocks share, such as its title, tells no topic from another.
    centred = vectors - vectors.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-6)
    sections = np.array([block.section for block in blocks])
    # Chosen by their text, so that an edit elsewhere keeps the same ones.
    seeds = sorted(range(len(blocks)), key=lambda at: text_hash(blocks[at].embedded_text))[:SEEDS]
    similar = centred[seeds] @ centred.T
    apart = sections[seeds][:, None] != sections
    mean, deviation = float(similar[apart].mean()), float(similar[apart].std())
    needed = max(COHESION * deviation, CHANCE / vectors.shape[1] ** 0.5)
    similar[~apart | (similar > REPEAT)] = -np.inf
    count = min(NEIGHBOURS, len(blocks) - 1)
    found: list[tuple[float, list[int]]] = []
    for seed, row in zip(seeds, similar, strict=True):
        near = np.argpartition(-row, count)[:count]
        near = near[row[near] > mean]
        circle = np.array([seed, *near[np.lexsort((near, -row[near]))]])
        links = centred[circle] @ centred[circle].T
        links[(sections[circle][:, None] == sections[circle]) | (links > REPEAT)] = -np.inf
        cohesion, members = _gather((links - mean).tolist(), needed, WEAKEST_LINK * deviation)
        if members:
            found.append((round(cohesion, 4), sorted(circle[members].tolist())))
    most = min(MOST_TOPICS, max(FEWEST_ALLOWED, len(blocks) // BLOCKS_A_TOPIC))
    return sorted(list(_distinct(found))[:most])


def centroid(vectors: Vectors) -> Vectors:
    total: Vectors = vectors.sum(axis=0)
    return total / np.linalg.norm(total)


def _gather(links: list[list[float]], needed: float, weakest: float) -> tuple[float, list[int]]:
    """The closest three around the first of a circle, and those that are near to them all."""
    pairs = combinations(range(1, min(len(links), PARTNERS + 1)), 2)
    triples = (((links[0][a], links[0][b], links[a][b]), [0, a, b]) for a, b in pairs)
    linked = [(sum(sides) / len(sides), three) for sides, three in triples if min(sides) > weakest]
    cohesion, members = max(linked, default=(0.0, []))
    if cohesion < needed:
        return 0.0, []
    for other, row in enumerate(links):
        ties = [row[member] for member in members]
        close = sum(ties) / len(ties) >= max(needed, JOINING_SHARE * cohesion)
        if close and min(ties) > weakest and len(members) < MOST_SOURCES:
            members.append(other)
    return cohesion, members


def _distinct(found: list[tuple[float, list[int]]]) -> Iterator[list[int]]:
    """The closest first. A block may serve two topics, but two topics share one block at most."""
    topics_of: dict[int, list[int]] = {}
    for number, (_, members) in enumerate(sorted(found, reverse=True)):
        shared = Counter(topic for member in members for topic in topics_of.get(member, ()))
        if max(shared.values(), default=0) <= 1:
            for member in members:
                topics_of.setdefault(member, []).append(number)
            yield members
