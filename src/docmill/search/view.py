"""The positions that one caller may see. Every statistic of a search comes from these alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from docmill.db.reader import Reader
from docmill.search import postings
from docmill.search.fields import TYPE

Scores = NDArray[np.float32]
Mask = NDArray[np.bool_]
Positions = NDArray[np.intp]

K1, B = 1.2, 0.75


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

    @classmethod
    def of(cls, reader: Reader) -> "View":
        placements = reader.placements()
        visible = postings.mask(placements)
        sizes = np.array([count for _, count, _ in placements], np.int64)
        owner = np.zeros(len(visible), np.int32)
        owner[visible] = np.repeat(np.arange(len(sizes)), sizes)
        listed = reader.postings([TYPE + "derived"]).get(TYPE + "derived", b"")
        derived = postings.within(listed, visible)["position"].astype(np.intp)
        visible[derived] = False
        sizes -= np.bincount(owner[derived], minlength=len(sizes))
        length = max(1, sum(terms for _, _, terms in placements)) / max(1, int(sizes.sum()))
        return cls(reader.revision, visible, derived, owner, sizes, length)

    @cached_property
    def blocks(self) -> int:
        return int(self.sizes.sum())


class Lists:
    """The visible entries of some terms."""

    def __init__(self, reader: Reader, view: View, terms: set[str]) -> None:
        self._view = view
        packed = reader.postings(sorted(terms))
        self._entries = dict.fromkeys(terms, np.empty(0, postings.ENTRY))
        self._entries |= {t: postings.within(p, view.visible) for t, p in packed.items()}

    def positions(self, term: str) -> NDArray[np.uint32]:
        return self._entries[term]["position"]

    def documents(self, term: str) -> NDArray[np.int32]:
        """The document of each entry."""
        return self._view.owner.take(self.positions(term))

    def rarity(self, term: str) -> float:
        return rarity(len(self._entries[term]), self._view.blocks)

    def bm25(self, weights: dict[str, float]) -> Scores:
        scores = np.zeros(len(self._view.visible), np.float32)
        for term, weight in sorted(weights.items()):
            entries = self._entries[term]
            counts, lengths = (entries[field].astype(np.float32) for field in ("count", "length"))
            saturation = counts + K1 * (1 - B) + lengths * (K1 * B / self._view.mean_length)
            scores[entries["position"]] += (
                counts / saturation * (weight * self.rarity(term) * (K1 + 1))
            )
        return scores


def rarity(holders: int, total: int) -> float:
    return float(np.log1p((total - holders + 0.5) / (holders + 0.5)))


def best(scores: Scores, among: Positions, count: int) -> Positions:
    """In no order."""
    return among if len(among) <= count else among[np.argpartition(-scores[among], count)[:count]]
