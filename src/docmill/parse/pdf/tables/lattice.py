"""The grid of a table whose rules draw its cells."""

from bisect import bisect_right
from collections import Counter, defaultdict
from itertools import pairwise

from docmill.parse.pdf.tables.grid import Cell, Grid
from docmill.parse.pdf.tables.pieces import BLANK_LINE, Band, Piece, is_data
from docmill.parse.pdf.tables.ruling import SNAP, Frame, Rule

MOST_HEADER_ROWS = 4
CROWDED_SHARE = 0.25
"""If this share of the figures have no cell to themselves, the rules show only groups."""


class Lattice:
    def __init__(self, frame: Frame) -> None:
        self.xs, self._down = _lines(frame.down, frame.x0, frame.x1)
        self.ys, self._across = _lines(frame.across, frame.y0, frame.y1)

    def grid(self, bands: list[Band]) -> Grid:
        slots: defaultdict[tuple[int, int], list[Piece]] = defaultdict(list)
        for band in bands:
            for piece in band:
                centre = (piece.x0 + piece.x1) / 2
                slots[_slot(self.ys, piece.middle), _slot(self.xs, centre)].append(piece)
        owners: dict[tuple[int, int], Cell] = {}
        cells = []
        for row in range(len(self.ys) - 1):
            for column in range(len(self.xs) - 1):
                if (row, column) not in owners:
                    cells.append(self._cell(row, column, slots, owners))
        cells = [cell for cell in cells if cell.pieces]
        return Grid(cells, 0, self._blanks(cells))

    def _blanks(self, cells: list[Cell]) -> dict[int, tuple[float, float]]:
        """Empty rows count if they have room for text, and every column has a name."""
        names = [cell for cell in cells if cell.top == 0 and not cell.pieces[0].value]
        if len(names) < max(2, len(self.xs) - 2):
            return {}
        used = {row for cell in cells for row in range(cell.top, cell.bottom + 1)}
        return {
            row: (top, bottom)
            for row, (top, bottom) in enumerate(pairwise(self.ys))
            if row not in used
            and bottom - top > names[0].pieces[0].style.size
            and self._walled(row, 1)
        }

    def _unruled_rows(self, bands: list[Band]) -> list[float]:
        """Where a label and text in every other column start afresh, with no rule above them."""
        starts: defaultdict[int, list[tuple[float, bool]]] = defaultdict(list)
        counts = Counter(_slot(self.ys, band[0].middle) for band in bands)
        width, one_body = len(self.xs) - 1, len(self.ys) == 3
        for above, band in pairwise(bands):
            row, size = _slot(self.ys, band[0].middle), band[0].style.size
            if len(band) < width or row != _slot(self.ys, above[0].middle):
                continue
            columns = {_slot(self.xs, piece.x0) for piece in band}
            if len(columns) == width and not any(piece.text[0].islower() for piece in band):
                spaced = band[0].baseline - above[0].baseline > BLANK_LINE * size
                starts[row].append(((above[0].middle + band[0].middle) / 2, spaced))
        return [
            y
            for row, found in starts.items()
            for y, spaced in found
            if row
            and width > 2
            and (spaced or (len(found) > 1 and (one_body or 2 * len(found) > max(4, counts[row]))))
        ]

    def finish(self, grid: Grid, bands: list[Band]) -> Grid:
        """Add the rows that the rules leave out, and find the header."""
        if starts := self._unruled_rows(bands):
            for y in starts:
                at = bisect_right(self.ys, y)
                self.ys.insert(at, y)
                self._across.insert(at, [Rule(y, self.xs[0], self.xs[-1])])
            grid = self.grid(bands)
        grid.header_rows = _count_header_rows(grid)
        return grid

    def _cell(
        self,
        row: int,
        column: int,
        slots: dict[tuple[int, int], list[Piece]],
        owners: dict[tuple[int, int], Cell],
    ) -> Cell:
        """Grow right, then down, until a rule stops it. Two figures are never one cell."""
        cell = Cell(row, row, column, column, list(slots.get((row, column), ())))
        while cell.last + 2 < len(self.xs) and (row, cell.last + 1) not in owners:
            beside = slots.get((row, cell.last + 1), [])
            if self._walled(row, cell.last + 1) or _stand_apart(cell.pieces, beside):
                break
            cell.last += 1
            cell.pieces += beside
        columns = range(cell.first, cell.last + 1)
        while cell.bottom + 2 < len(self.ys):
            under = cell.bottom + 1
            below = [piece for at in columns for piece in slots.get((under, at), ())]
            if (
                any(self._floored(under, at) for at in columns)
                or any(self._walled(under, at) for at in columns[1:])
                or self._start_rows(cell.pieces, below, slots.get((under, cell.last + 1), []))
            ):
                break
            cell.bottom = under
            cell.pieces += below
        owners.update({(r, c): cell for r in range(row, cell.bottom + 1) for c in columns})
        cell.pieces.sort(key=lambda piece: piece.baseline // 2)
        return cell

    @staticmethod
    def _start_rows(above: list[Piece], below: list[Piece], beside: list[Piece]) -> bool:
        if not (above and below):
            return False
        labelled = any(p.value and abs(p.baseline - below[0].baseline) < 1 for p in beside)
        return (above[-1].value and below[0].value) or (labelled and below[0].text[0].isupper())

    def _walled(self, row: int, column: int) -> bool:
        return _covers(self._down[column], (self.ys[row] + self.ys[row + 1]) / 2)

    def _floored(self, row: int, column: int) -> bool:
        return _covers(self._across[row], (self.xs[column] + self.xs[column + 1]) / 2)


def is_under_ruled(grid: Grid) -> bool:
    counts = [sum(piece.value for piece in cell.pieces) for cell in grid.cells]
    crowded = [
        count
        for count, cell in zip(counts, grid.cells, strict=True)
        if count > 1 and 2 * count > len(cell.pieces)
    ]
    return sum(crowded) > max(2, CROWDED_SHARE * sum(counts))


def _count_header_rows(grid: Grid) -> int:
    """The first row, and those that its merged cells tie to it; none if it holds figures."""
    rows = grid.rows
    top = [cell.pieces[0] for cell in rows[0]]
    if is_data(top) and not all(piece.style.bold for piece in top):
        return 0
    bottom = rows[0][0].top
    for row, below in pairwise(rows[: MOST_HEADER_ROWS + 1]):
        if row[0].top > bottom:
            break
        bottom = max(bottom, *(cell.bottom for cell in row))
        divided = any(sum(a.first <= b.first <= a.last for b in below) > 1 for a in row)
        if divided and not is_data([cell.pieces[0] for cell in below]):
            bottom = max(bottom, below[0].top)
    return bottom + 1 if bottom < rows[-1][0].top else rows[0][0].top + 1


def _stand_apart(left: list[Piece], right: list[Piece]) -> bool:
    """Text on both sides of a clear gap is two cells, though the rule between is left out."""
    if not (left and right):
        return False
    return min(b.x0 for b in right) - max(a.x1 for a in left) > left[0].style.size / 2


def _lines(rules: list[Rule], low: float, high: float) -> tuple[list[float], list[list[Rule]]]:
    """The places of the rules, with the frame's edges where it is open, and the rules at each."""
    places: dict[float, list[Rule]] = {}
    for rule in rules:
        places.setdefault(rule.at, []).append(rule)
    if low < rules[0].at - 2 * SNAP:
        places = {low: [], **places}
    if high > rules[-1].at + 2 * SNAP:
        places[high] = []
    return list(places), list(places.values())


def _slot(edges: list[float], place: float) -> int:
    return min(max(bisect_right(edges, place) - 1, 0), len(edges) - 2)


def _covers(rules: list[Rule], place: float) -> bool:
    return any(rule.start <= place <= rule.end for rule in rules)
