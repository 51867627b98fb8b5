"""What the IR says of a table's rows, from a vendor that describes single cells."""

from collections.abc import Iterable, Sequence

from docmill.ir import Box
from docmill.parse.tables import Cell


def header_rows(heads: Iterable[Cell]) -> int:
    """Only those at the top: a header that is repeated further down is not counted."""
    rows = {cell.row + down for cell in heads for down in range(cell.rows)}
    return next(row for row in range(len(rows) + 1) if row not in rows)


def row_boxes(cells: Sequence[Cell], boxes: Sequence[Box | None], height: int) -> list[Box]:
    """None unless every row has one. A cell that spans rows counts only where it is alone."""
    single: list[list[Box]] = [[] for _ in range(height)]
    tall: list[list[Box]] = [[] for _ in range(height)]
    for cell, box in zip(cells, boxes, strict=True):
        for row in range(cell.row, cell.row + cell.rows):
            (single if cell.rows == 1 else tall)[row] += [box] if box else []
    rows = [own or shared for own, shared in zip(single, tall, strict=True)]
    return list(map(_around, rows)) if all(rows) else []


def _around(boxes: list[Box]) -> Box:
    pages, x0, y0, x1, y1 = zip(*boxes, strict=True)
    return Box(pages[0], min(x0), min(y0), max(x1), max(y1))
