"""The packed lists of the keyword index."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, count, pairwise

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
    terms_before: list[int]

    @classmethod
    def of(cls, blocks: Iterable[tuple[Sequence[str], Iterable[str]]]) -> "Segment":
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        uses, sizes = array("q"), array("q")
        for terms, labels in blocks:
            for group in terms, labels:
                before = len(uses)
                uses.extend(map(numbers.__getitem__, group))
                sizes.append(len(uses) - before)
        ordered = sorted(numbers)
        ranks = np.argsort([numbers[term] for term in ordered])
        # A block's terms and its labels take turns, so an odd owner is a label's.
        owners = np.repeat(np.arange(len(sizes)), sizes)
        keys, counts = np.unique(ranks[uses] * len(sizes) + owners, return_counts=True)
        rank, owner = np.divmod(keys, max(1, len(sizes)))
        entries = np.zeros(len(keys), ENTRY)
        entries["position"], counted = owner // 2, owner % 2 == 0
        entries["count"] = np.minimum(counts, LARGEST_COUNT) * counted
        entries["length"] = np.minimum(sizes, LARGEST_COUNT)[owner] * counted
        bounds = np.searchsorted(rank, np.arange(len(ordered) + 1))
        return cls(ordered, bounds.tolist(), entries, [0, *accumulate(sizes[::2])])

    def length(self, start: int, stop: int) -> int:
        """How many terms the blocks in this range hold."""
        return self.terms_before[stop] - self.terms_before[start]

    def placed_at(self, first_position: int) -> Iterator[tuple[str, bytes]]:
        entries = self.entries.copy()
        entries["position"] += first_position
        packed, size = entries.tobytes(), ENTRY.itemsize
        for term, (start, stop) in zip(self.terms, pairwise(self.bounds), strict=True):
            yield term, packed[start * size : stop * size]


def mask(placements: Sequence[tuple[int, ...]]) -> NDArray[np.bool_]:
    """True at the positions that placements (first, count, ...) cover, and False at the end."""
    covered = np.zeros(max((first + size for first, size, *_ in placements), default=0) + 1, bool)
    for first, size, *_ in placements:
        covered[first : first + size] = True
    return covered


def within(packed: bytes, covered: NDArray[np.bool_]) -> NDArray[np.void]:
    entries = np.frombuffer(packed, ENTRY)
    keep = covered.take(entries["position"], mode="clip")
    # Picking whole words is many times quicker than picking records.
    return entries if keep.all() else entries.view("<u8")[keep].view(ENTRY)


def sieve(placements: Sequence[tuple[int, ...]]) -> Callable[[bytes], bytes]:
    covered = mask(placements)
    return lambda packed: within(packed, covered).tobytes()
