"""Most programs draw a table cell by cell, which shows where its rows end."""

from functools import partial
from itertools import accumulate, pairwise
from operator import attrgetter

from docmill.parse.pdf.tables.pieces import Band, Piece

_earliest = partial(min, key=attrgetter("order"))
_latest = partial(max, key=attrgetter("order"))


def joins(bands: list[Band]) -> list[bool | None]:
    """For each band after the first: whether it goes on the row above, or None if unknown."""
    unknown: list[bool | None] = [None] * (len(bands) - 1)
    if all(above[-1].order < below[0].order for above, below in pairwise(bands)):
        return unknown  # It was drawn line by line, or no cell wraps.
    lasts = accumulate(map(_latest, bands[:-1]), lambda above, own: _latest(own, above))
    firsts = accumulate(map(_earliest, bands[:0:-1]), lambda below, own: _earliest(own, below))
    found = list(map(_joins, lasts, reversed(list(firsts)), bands[1:]))
    # Drawn column by column, it never returns to the left.
    return found if False in found else unknown


def _joins(last: Piece, first: Piece, band: Band) -> bool | None:
    """`last` was drawn last of all above the band, and `first` first of all from there down."""
    if first.order < last.order:
        return True
    if first.first < last.first:
        return False if first.first <= band[0].first else None
    return True if first.first and not (first.value or last.value) else None
