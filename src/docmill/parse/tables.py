"""Tables as Word and HTML describe them, cell by cell, turned into the IR's grid."""

from collections.abc import Iterable
from dataclasses import dataclass

from docmill.ir import Element, Span, Table
from docmill.parse.limits import check_table_size

MAX_COLUMN_SPAN = 1_000


@dataclass(slots=True)
class Cell:
    row: int
    column: int
    text: str
    rows: int = 1
    columns: int = 1


def table_of(cells: list[Cell], header_rows: int) -> Table:
    height = max((cell.row + cell.rows for cell in cells), default=0)
    width = max((cell.column + cell.columns for cell in cells), default=0)
    check_table_size(height, width)
    rows = [[""] * width for _ in range(height)]
    for cell in cells:
        rows[cell.row][cell.column] = cell.text
    spans = [Span(c.row, c.column, c.rows, c.columns) for c in cells if c.rows * c.columns > 1]
    return Table(rows=rows, header_rows=min(header_rows, height), spans=spans)


def flatten(elements: Iterable[Element]) -> str:
    """What a cell holds, nested tables included: a line for each paragraph or row."""
    lines = []
    for element in elements:
        lines.append(element.text)
        if element.table:
            lines += ("; ".join(filter(None, row)) for row in element.table.rows)
    return "\n".join(filter(None, lines))
