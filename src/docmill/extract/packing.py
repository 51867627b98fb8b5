"""Packing small pieces into blocks, with boundaries that survive an edit."""

from collections.abc import Sequence
from enum import IntEnum
from zlib import crc32

# Most edits leave a paragraph's opening alone, and so leave its boundary's rank alone too.
OPENING = 32


class Joint(IntEnum):
    """What lies between a piece and the one before it. The weakest is closed first."""

    CHARACTER = 0
    WORD = 1
    CLAUSE = 2
    SENTENCE = 3
    LINE = 4
    LIST = 5
    PARAGRAPH = 6


def rank(joint: Joint, text: str) -> tuple[int, int, int]:
    return joint, crc32(text[:OPENING].encode()), crc32(text.encode())


def pack(sizes: Sequence[int], ranks: Sequence[tuple[int, ...]], room: int) -> list[range]:
    """Closes the joints in order of rank, wherever the two sides still fit together.

    Filling blocks from the top would move every boundary after an edit. Here a boundary depends on
    the text near it alone, and still no two neighbouring blocks would fit in one.
    """
    count = len(sizes)
    first_of, last_of, size_of = list(range(count)), list(range(count)), list(sizes)
    for right in sorted(range(1, count), key=ranks.__getitem__):
        left, last = first_of[right - 1], last_of[right]
        if size_of[left] + size_of[right] <= room:
            size_of[left] += size_of[right]
            last_of[left], first_of[last] = last, left
    runs = []
    start = 0
    while start < count:
        runs.append(range(start, last_of[start] + 1))
        start = runs[-1].stop
    return runs
