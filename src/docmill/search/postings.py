"""The packed lists of the keyword index."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

ENTRY = np.dtype([("position", "<u4"), ("count", "<u2"), ("length", "<u2")])
LARGEST_COUNT = 2**16 - 1


@dataclass(frozen=True)
class Segment:
    """Lists for a run of blocks, whose positions count from zero until they are placed."""

    terms: list[str]
    bounds: list[int]
    entries: NDArray[np.void]

    @classmethod
    def of(cls, blocks: Iterable[tuple[Sequence[str], Iterable[str]]]) -> "Segment":
        lists: dict[str, list[int]] = {}
        for position, (terms, labels) in enumerate(blocks):
            # One integer with the bits of an ENTRY is far cheaper to collect than a record.
            shared = position | min(len(terms), LARGEST_COUNT) << 48
            for term, count in Counter(terms).items():
                lists.setdefault(term, []).append(shared | min(count, LARGEST_COUNT) << 32)
            for label in labels:
                lists.setdefault(label, []).append(position)
        ordered = sorted(lists)
        entries = np.fromiter((entry for term in ordered for entry in lists[term]), "<u8")
        bounds = np.cumsum([0, *(len(lists[term]) for term in ordered)])
        return cls(ordered, bounds.tolist(), entries.view(ENTRY))

    def length(self, start: int, stop: int) -> int:
        """How many terms the blocks in this range hold."""
        positions = self.entries["position"]
        return int(self.entries["count"][(positions >= start) & (positions < stop)].sum())

    def placed_at(self, first_position: int) -> Iterator[tuple[str, bytes]]:
        entries = self.entries.copy()
        entries["position"] += first_position
        packed, size = entries.tobytes(), ENTRY.itemsize
        for term, (start, stop) in zip(self.terms, pairwise(self.bounds), strict=True):
            yield term, packed[start * size : stop * size]


def mask(placements: Sequence[tuple[int, ...]]) -> NDArray[np.bool_]:
    """True at the positions that placements (first, count, ...) cover, and False at the end."""
    covered = np.zeros(max((first + count for first, count, *_ in placements), default=0) + 1, bool)
    for first, count, *_ in placements:
        covered[first : first + count] = True
    return covered


def within(packed: bytes, covered: NDArray[np.bool_]) -> NDArray[np.void]:
    entries = np.frombuffer(packed, ENTRY)
    keep = covered.take(entries["position"], mode="clip")
    # Picking whole words is many times quicker than picking records.
    return entries if keep.all() else entries.view("<u8")[keep].view(ENTRY)


def sieve(placements: Sequence[tuple[int, ...]]) -> Callable[[bytes], bytes]:
    covered = mask(placements)
    return lambda packed: within(packed, covered).tobytes()
