"""Structural blocks whose prose is cut where its topic shifts.

Every rule looks at a few neighbouring passages alone, so an edit moves no boundary far from it,
and compares distances with each other, since each model has its own scale.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from docmill.blocks import Block
from docmill.embed.base import Vectors
from docmill.embed.condense import condense
from docmill.extract import structural
from docmill.extract.budget import Budget
from docmill.extract.packing import Joint, pack
from docmill.ir import Document

# How many passages on each side of a joint are compared.
REACH = 3
# At a shift, passages across the joint are this much further apart than those on one side.
SHIFT = 1.2
# Keeps runs of identical passages, whose distances are rounding noise, from making shifts.
_NOISE = 0.01


def passages(document: Document, budget: Budget) -> list[str]:
    """The distinct texts whose vectors `extract` needs, as the model is to read them."""
    wanted: dict[str, None] = {}

    def note(run: structural.Run) -> list[range]:
        if len(run.texts) > 1:
            wanted.update(dict.fromkeys(_readable(text, budget) for text in run.texts))
        return []

    structural.extract(document, budget, note)
    return list(wanted)


def extract(
    document: Document, budget: Budget, vectors: Vectors | Sequence[Vectors]
) -> list[Block]:
    """`vectors` has a row of unit length for each of `passages`."""
    vector_of = dict(zip(passages(document, budget), vectors, strict=True))

    def by_topic(run: structural.Run) -> list[range]:
        if len(run.texts) < 2:
            return structural.by_structure(run)
        # Half precision is what the index keeps, so stored and fresh vectors cut alike.
        rows = np.array([vector_of[_readable(text, budget)] for text in run.texts], np.float16)
        contrasts = _contrasts(rows.astype(np.float32))
        ranks = [
            (joint, round(100 * contrast), *hashes)
            for (joint, *hashes), contrast in zip(run.ranks, contrasts, strict=True)
        ]
        shifts = [at for at in _peaks(contrasts) if _may_cut(run.ranks[at][0])]
        return [
            range(start + part.start, start + part.stop)
            for start, stop in pairwise([0, *shifts, len(ranks)])
            for part in pack(run.sizes[start:stop], ranks[start:stop], run.room)
        ]

    return structural.extract(document, budget, by_topic)


def _readable(text: str, budget: Budget) -> str:
    text = text.strip() or "."  # services refuse an empty input
    return condense(text) if budget.condensed else text


def _contrasts(rows: Vectors) -> list[float]:
    """For the joint before each passage: the mean distance across it over that beside it."""
    contrasts = [1.0] * len(rows)
    for at in range(1, len(rows)):
        left, right = rows[max(0, at - REACH) : at], rows[at : at + REACH]
        if pairs := sum(len(side) * (len(side) - 1) for side in (left, right)):
            beside = sum((1 - side @ side.T).sum() for side in (left, right)) / pairs
            across = (1 - left @ right.T).mean()
            contrasts[at] = float((across + _NOISE) / (beside + _NOISE))
    return contrasts


def _peaks(contrasts: list[float]) -> list[int]:
    """A lone passage at either end is no topic."""
    return [
        at
        for at in range(2, len(contrasts) - 1)
        if contrasts[at] >= max(SHIFT, *contrasts[max(0, at - REACH + 1) : at + REACH])
    ]


def _may_cut(joint: int) -> bool:
    return joint in (Joint.SENTENCE, Joint.LINE, Joint.PARAGRAPH)
