"""The positions that one caller may see. Every statistic of a search comes from these alone."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from docmill.db.reader import Reader
from docmill.search import postings
from docmill.search.fields import TYPE

Scores = NDArray[np.float32]
Mask = NDArray[np.bool_]
Positions = NDArray[np.intp]

Value = TypeVar("Value", bound=np.generic)

SAMPLE = 20_000
UNRELATED_SAMPLE = 24


@dataclass(frozen=True)
class View:
    revision: int
    visible: Mask
    """Without the derived blocks, which count in no statistic."""
    derived: Positions
    owner: NDArray[np.int32]
    """For each visible or derived position, the number of its document."""
    sizes: NDArray[np.int64]
    """The blocks of each document."""
    mean_length: float
    spans: Positions
    """For each document, the positions from the end of the one before to its own."""
    vectors: int
    """About how many the graph holds, seen or not. It sets the effort, and no score."""
    identity: object = field(default_factory=object)
    """A key that does not keep the arrays alive."""

    @classmethod
    def of(cls, reader: Reader) -> "View":
        placements = reader.placements()
        visible = postings.mask(placements)
        firsts, sizes, terms = np.array(placements, np.int64).reshape(-1, 3).T
        spans = np.diff(np.maximum.accumulate(firsts + sizes), prepend=0)
        spans[-1:] += 1  # the mask's closing False
        owner = np.repeat(np.arange(len(sizes), dtype=np.int32), spans)
        listed = reader.postings([TYPE + "derived"]).get(TYPE + "derived", b"")
        derived = postings.within(listed, visible)["position"].astype(np.intp)
        visible[derived] = False
        sizes -= np.bincount(owner[derived], minlength=len(sizes))
        blocks = int(sizes.sum())
        length = max(1, int(terms.sum())) / max(1, blocks)
        vectors = max(blocks, reader.vector_count())
        return cls(reader.revision, visible, derived, owner, sizes, length, spans, vectors)

    @cached_property
    def blocks(self) -> int:
        return int(self.sizes.sum())

    @cached_property
    def unrelated(self) -> list[int]:
        """Evenly spread positions, which stand for blocks unrelated to any question."""
        step = max(1, self.blocks // UNRELATED_SAMPLE)
        return list(map(int, np.flatnonzero(self.visible)[::step]))

    def by_position(self, of_documents: NDArray[Value]) -> NDArray[Value]:
        return np.repeat(of_documents, self.spans)


def best(scores: Scores, among: Positions, count: int) -> Positions:
    """In no order."""
    return among if len(among) <= count else among[np.argpartition(-scores[among], count)[:count]]


def best_where(scores: Scores, among: Mask, count: int) -> Positions:
    """As `best`. The best of a sample set a bar that spares ordering nearly all the others."""
    step = len(scores) // SAMPLE
    if step > 1 and len(sample := scores[::step][among[::step]]) >= count:
        among = among & (scores >= np.partition(sample, -count)[-count])
    return best(scores, np.flatnonzero(among), count)
