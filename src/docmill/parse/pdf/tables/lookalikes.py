"""What lines up as a table does, but is a chart, a list of contents, a form or prose."""

import re
from collections import defaultdict
from itertools import pairwise

from docmill.parse.pdf import marks
from docmill.parse.pdf.model import Area, PageContent, Rect
from docmill.parse.pdf.tables.cutting import is_long
from docmill.parse.pdf.tables.grid import Cell, Grid
from docmill.parse.pdf.tables.pieces import Piece
from docmill.parse.pdf.tables.values import is_period

FILLED_SHARE = 0.5
"""Of a table's rows, at least this share have two cells or more."""
SHAPE_SIZE = 1.8
"""In font sizes: a curve that is larger both ways is no tick, bullet or icon."""
MIXED_SIZES = 1.25
"""Text that differs more in size is headings over paragraphs, as on a slide."""
DENSE = 0.7
"""Rows that fill more than this share of the columns are no chart's scattered labels."""
FIGURE_SHARE = 0.3
"""At least this share of a chart's labels are numbers."""
OUT_OF_LINE = 1.5
"""In font sizes, which allows for a hanging bracket and percent sign."""
LONG_LIST = 6
"""Two columns of words with no header are a table from this many rows, as in a glossary."""
STRIPE = 0.9
"""As a share of the table's width."""
NUMBERED_SHARE = 0.8
"""Of the rows of a list of contents, at least this share end in a page number."""
FULL = 0.8
BARS = 3
TICKS = 4

_EQUATION = re.compile(r"\(\d{1,2}(?:\.\d+)?[a-z]?\)")
_PAGE_NUMBER = re.compile(r"\d{1,3}|[ivxl]{1,6}|[A-Z]-\d{1,3}")


def is_drawing(page: PageContent, area: Area, grid: Grid) -> bool:
    """Lines of a graph, slices, or bars: shapes of many lengths that hold no cell of text."""
    size = grid.cells[0].pieces[0].style.size
    large = SHAPE_SIZE * size
    for x0, y0, x1, y1 in _inside(page.curves, area):
        if x1 - x0 > large and y1 - y0 > large and not _is_backdrop((x0, y0, x1, y1), area):
            return True
    if _is_dense(grid):
        return False
    figures = sum(cell.pieces[0].value for cell in grid.cells)
    if figures < FIGURE_SHARE * len(grid.cells):
        return False
    if figures == len(grid.cells) and any(len(row) > 2 for row in grid.rows):
        return True
    shapes = _without_stripes(_inside(page.fills + page.curves, area), area)
    upright = [(round(y1), round(y0)) for _, y0, _, y1 in shapes]
    level = [(round(x0), round(x1)) for x0, _, x1, _ in shapes]
    return _are_bars(upright) or _are_bars(level) or _has_axis(grid)


def is_full(grid: Grid) -> bool:
    """Ruled cells that nearly all hold text are a table, even with an icon or a diagonal in one."""
    rows, width = grid.rows, len({cell.first for cell in grid.cells})
    return len(rows) > 2 and len(grid.cells) > FULL * width * len(rows)


def _is_dense(grid: Grid) -> bool:
    width = len({cell.first for cell in grid.cells})
    rows = [row for row in grid.rows if len(row) > 1 and row[0].top >= grid.header_rows]
    return width > 2 and 2 * sum(len(row) > DENSE * width for row in rows) > len(rows)


def _without_stripes(shapes: list[Rect], area: Area) -> list[Rect]:
    """Fills that together cross the whole area are a shaded row."""
    widths: defaultdict[int, float] = defaultdict(float)
    for x0, y0, x1, _ in shapes:
        widths[round(y0)] += x1 - x0
    return [shape for shape in shapes if widths[round(shape[1])] < STRIPE * (area.x1 - area.x0)]


def _are_bars(shapes: list[tuple[int, int]]) -> bool:
    """They share a base, and nearly each ends at a place of its own."""
    ends: defaultdict[int, list[int]] = defaultdict(list)
    for base, end in shapes:
        ends[base].append(end)
    return any(len(set(found)) >= max(BARS, DENSE * len(found)) for found in ends.values())


def _inside(shapes: list[Rect], area: Area) -> list[Rect]:
    return [
        shape
        for shape in shapes
        if area.y0 < (shape[1] + shape[3]) / 2 < area.y1
        and area.x0 < (shape[0] + shape[2]) / 2 < area.x1
    ]


def _is_backdrop(shape: Rect, area: Area) -> bool:
    return shape[0] <= area.x0 + 1 and shape[2] >= area.x1 - 1


def _has_axis(grid: Grid) -> bool:
    """The first column counts down in equal steps."""
    texts = [cell.text.strip("%$").replace(",", "") for cell in grid.cells if cell.first == 0]
    numbers = [float(text) for text in texts if re.fullmatch(r"-?\d+(?:\.\d+)?", text)]
    steps = {round(a - b, 6) for a, b in pairwise(numbers)}
    return (
        len(numbers) >= TICKS
        and len(steps) == 1
        and min(steps) > 0
        and not any(map(is_period, texts))
    )


def has_rows(grid: Grid) -> bool:
    """Enough of a grid to be a table, given that rules or the layout model vouch for it."""
    rows = grid.rows
    firsts = [row[0].text for row in rows if len(row) > 1]
    bullets = all(len(text) == 1 and not text.isalnum() for text in firsts)
    return len(rows) + len(grid.blanks) > 1 and not bullets


def is_convincing(grid: Grid, rules: int) -> bool:
    """With white space as the only evidence, more is asked of it."""
    rows, ruled = grid.rows, rules > 0
    full = [row for row in rows if len(row) > 1]
    if len(full) < 2 or len(full) < FILLED_SHARE * len(rows):
        return False
    body = [row for row in full if row[0].top >= grid.header_rows]
    if not body or sum(cell.last > cell.first for row in body for cell in row) > len(body):
        return False
    if is_contents(grid) or _is_equation(body):
        return False
    numeric = 2 * sum(any(cell.pieces[0].value for cell in row[1:]) for row in body) > len(body)
    if not ((numeric and _is_dense(grid)) or _lines_up(body)):
        return False
    if numeric:
        wide = len(body[0]) > 2 and (grid.header_rows > 0 or len(full) == len(rows))
        return len(full) > 2 or wide or (ruled and len(body) > 1 and len(full) == len(rows))
    if all(marks.LABEL.fullmatch(row[0].text) for row in body) and not grid.header_rows:
        return False
    if _is_prose(body) and not (2 * rules >= len(rows) and grid.header_rows):
        return False
    if grid.header_rows and ruled:
        return len(body) > 1 or len(body[0]) > 2
    sizes = [cell.pieces[0].style.size for row in body for cell in row]
    if max(sizes) > MIXED_SIZES * min(sizes):
        return False
    return len(body) > 2 and (
        grid.header_rows > 0 or len(body) >= LONG_LIST or sum(len(row) > 2 for row in full) > 2
    )


def _lines_up(rows: list[list[Cell]]) -> bool:
    """Most cells share an edge or their middle with the one above, unlike labels on a chart."""
    above: dict[int, Piece] = {}
    fits = []
    for row in rows:
        for cell in row[1:]:
            piece = cell.pieces[0]
            if other := above.get(cell.first):
                left, right = piece.x0 - other.x0, piece.x1 - other.x1
                fits.append(
                    min(abs(left), abs(right), abs(left + right)) < OUT_OF_LINE * piece.style.size
                )
            above[cell.first] = piece
    return sum(fits) >= DENSE * len(fits) and (len(rows) == 1 or len(fits) >= len(above) / 2)


def _is_prose(rows: list[list[Cell]]) -> bool:
    firsts = [piece for row in rows for piece in row[0].pieces]
    return 2 * sum(map(is_long, firsts)) > len(firsts)


def _is_equation(rows: list[list[Cell]]) -> bool:
    figures = [cell.text for row in rows for cell in row if cell.pieces[0].value]
    return len(figures) == 1 and _EQUATION.fullmatch(figures[0]) is not None


def is_contents(grid: Grid) -> bool:
    """Titles, each with a page number that is no smaller than the last."""
    rows = [row for row in grid.rows if len(row) > 1 and row[0].top >= grid.header_rows]
    ends = [row[-1].text for row in rows if _PAGE_NUMBER.fullmatch(row[-1].text)]
    if len(ends) < NUMBERED_SHARE * len(rows) or any(
        len(row) > 3 or row[-2].pieces[0].value for row in rows
    ):
        return False
    numbers = [int(end) for end in ends if end.isdigit()]
    falls = sum(a > b for a, b in pairwise(numbers))
    wordy = sum(" " in row[-2].text for row in rows) > len(rows) / 2
    return falls <= len(numbers) // 10 and (wordy or not grid.header_rows)
