"""Table blocks: whole rows, under a header that every block repeats."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from docmill.blocks import Block
from docmill.extract.budget import Budget
from docmill.extract.packing import Joint, pack, rank
from docmill.extract.sections import Section
from docmill.extract.splitting import split
from docmill.ir import Box, Element, Table
from docmill.render import column_names, row_texts

# Figures are most of a table's tokens, and a sentence model makes nothing of them. The keyword
# index still has them.
FIGURE = re.compile(r"[\W\d_]*")
HEADER_SHARE = 3


@dataclass(frozen=True)
class _Frame:
    """What all blocks of one table share."""

    element: Element
    table: Table
    section: Section
    caption: str
    columns: list[str]
    embedded_header: str

    def block(self, text: str, embedded: str, rows: range, lead_in: Sequence[Element]) -> Block:
        """`rows` counts body rows."""
        table = self.table
        start, stop = rows.start + table.header_rows, rows.stop + table.header_rows
        top = start if rows.start else 0
        payload: dict[str, object] = {"caption": self.caption, "columns": self.columns}
        if origin := table.origin:
            first, last = origin.row_numbers[top], origin.row_numbers[max(top, stop - 1)]
            cells = f"{origin.first_column}{first}:{origin.last_column}{last}"
            payload |= {"sheet": origin.sheet, "range": cells}
        boxes = [box for element in lead_in for box in element.boxes]
        boxes += _unite(table.row_boxes[top:stop]) or self.element.boxes
        if rows:
            payload["rows"] = table.rows[start:stop]
        return self.section.block("table", text, self.embedded_header + embedded, boxes, **payload)


def table_blocks(
    element: Element, lead_in: Sequence[Element], section: Section, budget: Budget
) -> Iterator[Block]:
    table = element.table
    assert table
    caption = "\n".join(e.text for e in [*lead_in, element] if e.text)
    columns = column_names(table)
    lines = row_texts(table)
    header = "\n".join(filter(None, [caption, _header_line(table, columns)]))
    named = " ".join(dict.fromkeys(filter(None, [caption, *columns])))
    embedded_header = budget.clip(named, section.room // HEADER_SHARE) + "\n" if named else ""
    frame = _Frame(element, table, section, caption, columns, embedded_header)
    room = section.room - budget.size(embedded_header)

    header_size = budget.size(header)
    if not any(lines) or header_size > budget.target // 2:
        for part in _parts(header, budget, room):
            yield frame.block(part, part, range(0), lead_in)
        header, lead_in = budget.clip(header, budget.target // HEADER_SHARE), []
        header_size = budget.size(header)

    # A block is full when the model's window is, or when its text reaches the target.
    words = [_words(row) for row in table.rows[table.header_rows :]]
    scale = room / (budget.target - header_size)
    sizes = [
        max(embedded + 1, math.ceil((written + 1) * scale))
        for embedded, written in zip(budget.sizes(words), budget.sizes(lines), strict=True)
    ]
    for rows in pack(sizes, [rank(Joint.LINE, line) for line in lines], room):
        opening = [] if rows.start else lead_in
        body = "\n".join(filter(None, lines[rows.start : rows.stop]))
        if sizes[rows.start] > room:
            for at, part in enumerate(_parts(body, budget, room)):
                block = frame.block(
                    part if at else f"{header}\n{part}".strip(), part, rows, opening
                )
                if at:  # once is enough for a row that may run to megabytes
                    del block.payload["rows"]
                yield block
        elif body:
            embedded = "\n".join(filter(None, words[rows.start : rows.stop]))
            text = f"{header}\n{body}".strip()
            fallback = "" if embedded or embedded_header else budget.clip(body, room)
            yield frame.block(text, embedded or fallback, rows, opening)


def _header_line(table: Table, columns: list[str]) -> str:
    """A sheet's rows name their own columns, but only those that they fill."""
    if not table.origin:
        return " | ".join(columns) if any(columns) else ""
    body = table.rows[table.header_rows :]
    unfilled = (name for at, name in enumerate(columns) if not any(row[at] for row in body))
    return " | ".join(filter(None, unfilled))


def _words(row: list[str]) -> str:
    return ", ".join(cell for cell in row if not FIGURE.fullmatch(cell))


def _parts(text: str, budget: Budget, room: int) -> Iterator[str]:
    pieces = list(split(text, Joint.LINE, budget, room))
    ranks = [rank(piece.joint, text[piece.start : piece.end]) for piece in pieces]
    for run in pack([piece.size for piece in pieces], ranks, room):
        if part := text[pieces[run.start].start : pieces[run.stop - 1].end].strip():
            yield part


def _unite(boxes: Sequence[Box]) -> list[Box]:
    united = []
    for page, group in groupby(boxes, key=lambda box: box.page):
        _, x0, y0, x1, y1 = zip(*group, strict=True)
        united.append(Box(page, min(x0), min(y0), max(x1), max(y1)))
    return united
