"""The keyword lists of a query's terms, cut down to what one caller may see."""

import threading
from collections import OrderedDict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from docmill.db.reader import Reader
from docmill.search import postings
from docmill.search.view import Positions, Scores, View

K1, B = 1.2, 0.75
KEPT_BYTES = 128 * 2**20
SHORTEST_KEPT = 5_000
"""A shorter list is read again in no time."""


@dataclass(frozen=True)
class Entries:
    positions: Positions
    frequencies: Scores
    """BM25's saturated term frequency at each position."""
    documents: Positions
    uses: NDArray[np.intp]
    """How many of the positions lie in each of those documents."""

    @classmethod
    def of(cls, packed: bytes, view: View) -> "Entries":
        entries = postings.within(packed, view.visible)
        positions = entries["position"].astype(np.intp)
        counts, saturation = (entries[field].astype(np.float32) for field in ("count", "length"))
        saturation *= K1 * B / view.mean_length
        saturation += counts + K1 * (1 - B)
        counts /= saturation
        # A document's entries come together, as one commit wrote them.
        owners = view.owner.take(positions)
        first = np.ones(len(owners), bool)
        np.not_equal(owners[1:], owners[:-1], out=first[1:])
        starts = np.flatnonzero(first)
        uses = np.diff(starts, append=len(owners))
        return cls(positions, counts, owners[starts].astype(np.intp), uses)

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in vars(self).values())


class Recent:
    """The long lists used last. Each serves only the view that it was cut down to."""

    def __init__(self) -> None:
        self._lists: OrderedDict[tuple[object, str], Entries] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def take(self, view: View, terms: set[str]) -> dict[str, Entries]:
        with self._lock:
            held = [term for term in terms if (view.identity, term) in self._lists]
            for term in held:
                self._lists.move_to_end((view.identity, term))
            return {term: self._lists[view.identity, term] for term in held}

    def keep(self, view: View, term: str, entries: Entries) -> None:
        with self._lock:
            if len(entries.positions) < SHORTEST_KEPT or (view.identity, term) in self._lists:
                return
            self._lists[view.identity, term] = entries
            self._size += entries.size
            while self._size > KEPT_BYTES:
                self._size -= self._lists.popitem(last=False)[1].size


class Lists:
    def __init__(self, reader: Reader, view: View, terms: set[str], recent: Recent) -> None:
        self._view = view
        held = recent.take(view, terms)
        self._entries = dict.fromkeys(terms, Entries.of(b"", view)) | held
        for term, packed in reader.postings(sorted(terms - held.keys())).items():
            self._entries[term] = Entries.of(packed, view)
            recent.keep(view, term, self._entries[term])

    def positions(self, term: str) -> Positions:
        return self._entries[term].positions

    def documents(self, term: str) -> Positions:
        """Those that hold the term."""
        return self._entries[term].documents

    def uses(self, term: str) -> NDArray[np.intp]:
        """For each document, how many of its blocks hold the term."""
        uses = np.zeros(len(self._view.sizes), np.intp)
        np.add.at(uses, self.documents(term), self._entries[term].uses)
        return uses

    def rarity(self, term: str) -> float:
        return rarity(len(self.positions(term)), self._view.blocks)

    def bm25(self, weights: dict[str, float]) -> Scores:
        scores = np.zeros(len(self._view.visible), np.float32)
        for term, weight in sorted(weights.items()):
            entries, worth = self._entries[term], weight * self.rarity(term) * (K1 + 1)
            np.add.at(scores, entries.positions, entries.frequencies * worth)
        return scores


def rarity(holders: int, total: int) -> float:
    return float(np.log1p((total - holders + 0.5) / (holders + 0.5)))
