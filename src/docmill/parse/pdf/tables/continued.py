"""Joins a table that runs over the foot of a page with its remainder."""

from collections import defaultdict

from docmill import ir
from docmill.parse.pdf.tables.pieces import CONTINUED
from docmill.parse.pdf.tables.values import is_value

FOOT = 0.7
"""A table that broke off ends below this share of the lowest text on its page or the next."""
SAME_WIDTH = 0.15


def join_continued(elements: list[ir.Element]) -> list[ir.Element]:
    """What stood between the parts of a table comes after the whole of it."""
    depths: defaultdict[int, float] = defaultdict(float)
    for element in elements:
        for box in element.boxes:
            if box.y1 > depths[box.page]:
                depths[box.page] = box.y1
    joined: list[ir.Element] = []
    last = None
    for element in elements:
        if element.table is None:
            aside = element.kind in ("furniture", "footnote")
            if last and not (aside or CONTINUED.search(element.text)):
                last = None
        elif last and last.table and _adjoins(last, element, depths):
            if (repeated := _repeated_rows(last.table, element.table)) is not None:
                _append(last.table, element.table, repeated)
                last.boxes += element.boxes
                continue
            last = element
        else:
            last = element
        joined.append(element)
    return joined


def _adjoins(first: ir.Element, second: ir.Element, depths: dict[int, float]) -> bool:
    same_caption = second.text in ("", first.text) or CONTINUED.search(second.text)
    if not (first.boxes and second.boxes and same_caption):
        return False
    end, start = first.boxes[-1], second.boxes[0]
    width = end.x1 - end.x0
    return (
        start.page == end.page + 1
        and end.y1 > FOOT * max(depths[end.page], depths[start.page])
        and abs(start.x1 - start.x0 - width) < SAME_WIDTH * width
    )


def _repeated_rows(first: ir.Table, second: ir.Table) -> int | None:
    """How many rows repeat the header, or None if the second is a table of its own."""
    if len(first.rows[0]) != len(second.rows[0]):
        return None
    header = first.rows[: first.header_rows]
    if header and second.rows[: len(header)] == header:
        return len(header)
    alike = _has_values(first) == _has_values(second)
    return 0 if alike and not second.header_rows else None


def _has_values(table: ir.Table) -> bool:
    return any(is_value(cell) for row in table.rows[-3:] for cell in row[1:])


def _append(first: ir.Table, second: ir.Table, skipped: int) -> None:
    shift = len(first.rows) - skipped
    first.rows += second.rows[skipped:]
    first.row_boxes += second.row_boxes[skipped:]
    first.spans += [s._replace(row=s.row + shift) for s in second.spans if s.row >= skipped]
