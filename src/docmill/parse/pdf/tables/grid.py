"""Cells with their places, and the IR table that they make."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from math import inf

from msgspec import Struct

from docmill import ir
from docmill.parse.pdf.model import Area, PageContent, shown_box
from docmill.parse.pdf.tables.pieces import Piece
from docmill.parse.pdf.tables.values import CURRENCIES


class Cell(Struct, gc=False):
    top: int
    bottom: int
    first: int
    last: int
    pieces: list[Piece]

    @property
    def text(self) -> str:
        text = self.pieces[0].text
        if len(self.pieces) == 1:
            return text
        for piece in self.pieces[1:]:
            broken = text[-1] == "-" and text[-2:-1].isalnum()
            text += piece.text if broken or text in CURRENCIES else f" {piece.text}"
        return text


@dataclass
class Grid:
    cells: list[Cell]
    """Those with text."""
    header_rows: int
    blanks: dict[int, tuple[float, float]] = field(default_factory=dict)
    """Ruled rows left for the reader to fill in, each with its top and bottom."""

    @cached_property
    def rows(self) -> list[list[Cell]]:
        rows: defaultdict[int, list[Cell]] = defaultdict(list)
        for cell in self.cells:
            rows[cell.top].append(cell)
        return [rows[top] for top in sorted(rows)]


def table_of(grid: Grid, page: PageContent, area: Area) -> ir.Table:
    """Rows and columns in which no cell starts are only spacing, and are left out."""
    rows = {row[0].top: row for row in grid.rows}
    tops = sorted([*rows, *grid.blanks])
    firsts = sorted({cell.first for cell in grid.cells})
    columns = {first: index for index, first in enumerate(firsts)}
    texts, spans, boxes = [], [], []
    for index, top in enumerate(tops):
        row = rows.get(top, [])
        line = [""] * len(firsts)
        for cell in row:
            column = columns[cell.first]
            line[column] = cell.text
            if cell.bottom > cell.top or cell.last > cell.first:
                down = bisect_right(tops, cell.bottom) - index
                across = bisect_right(firsts, cell.last) - column
                if down > 1 or across > 1:
                    spans.append(ir.Span(index, column, down, across))
        y0, y1 = _height(row) if row else grid.blanks[top]
        texts.append(line)
        boxes.append(shown_box(Area(area.x0, y0, area.x1, y1), page))
    header_rows = sum(top < grid.header_rows for top in tops)
    return ir.Table(rows=texts, header_rows=header_rows, spans=sorted(spans), row_boxes=boxes)


def _height(row: list[Cell]) -> tuple[float, float]:
    top, bottom = inf, -inf
    for cell in [cell for cell in row if cell.bottom == cell.top] or row:
        if cell.pieces[0].y0 < top:
            top = cell.pieces[0].y0
        if cell.pieces[-1].y1 > bottom:
            bottom = cell.pieces[-1].y1
    return top, bottom
