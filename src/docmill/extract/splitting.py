"""Cutting text that is too long for a block at the most natural places it has."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from docmill.extract.budget import Budget
from docmill.extract.packing import Joint

# Each pattern ends where the next piece begins. Two characters before the stop rule out initials.
CUTS = [
    (Joint.LINE, re.compile(r"\n\s*")),
    (Joint.SENTENCE, re.compile(r"(?<=[\w)\]\"'”’%]{2}[.!?])[\"'”’)]*\s+(?![a-z])|[。！？।؟]\s*")),
    (Joint.CLAUSE, re.compile(r"[;:,|]\s+|[；，、]")),
    (Joint.WORD, re.compile(r"\s+")),
]


class Piece(NamedTuple):
    start: int
    end: int
    size: int
    joint: Joint


def split(text: str, joint: Joint, budget: Budget, room: int) -> Iterator[Piece]:
    """Pieces of at most `room` tokens that together are the whole text."""
    return _split(text, Piece(0, len(text), budget.size(text), joint), budget, room, 0)


def _split(text: str, piece: Piece, budget: Budget, room: int, depth: int) -> Iterator[Piece]:
    if piece.size <= room:
        yield piece
        return
    if depth == len(CUTS):
        yield from _slices(text, piece, room)
        return
    joint, pattern = CUTS[depth]
    cuts = [m.end() for m in pattern.finditer(text, piece.start, piece.end) if m.end() < piece.end]
    bounds = list(pairwise([piece.start, *cuts, piece.end]))
    sizes = budget.sizes([text[start:end] for start, end in bounds]) if cuts else [piece.size]
    for (start, end), size in zip(bounds, sizes, strict=True):
        part = Piece(start, end, size, piece.joint if start == piece.start else joint)
        yield from _split(text, part, budget, room, depth + 1)


def _slices(text: str, piece: Piece, room: int) -> Iterator[Piece]:
    """Counts do not add up inside a word, so a slice is sized at its worst: a token a byte."""
    step = max(1, room // 4)
    for start in range(piece.start, piece.end, step):
        end = min(start + step, piece.end)
        joint = piece.joint if start == piece.start else Joint.CHARACTER
        yield Piece(start, end, len(text[start:end].encode()), joint)
