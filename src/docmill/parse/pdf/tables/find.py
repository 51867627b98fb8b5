"""The steps that find a page's tables: in frames, in the model's hints, then in aligned text."""

from functools import cached_property

from docmill.parse.pdf.lines import line_of
from docmill.parse.pdf.model import Area, Block, Line, PageContent, Run, main_style, same_size
from docmill.parse.pdf.tables import (
    body,
    captioned,
    columns,
    header,
    lattice,
    lookalikes,
    regions,
    ruling,
)
from docmill.parse.pdf.tables.grid import Grid, table_of
from docmill.parse.pdf.tables.pieces import MIDDLE, Band, band_of, banded, is_caption
from docmill.parse.pdf.tables.ruling import Frame, Rule
from docmill.parse.pdf.tables.values import is_period, is_value

NOTE_LENGTH = 70
"""In characters: a longer cell across the top or foot of a frame is its title or its notes."""
OVERHANG = 2.0
"""In font sizes: figures this close under a frame show that it holds only the header."""


def claim(page: PageContent, lines: list[Line]) -> tuple[list[Block], list[Line]]:
    """Return the tables, and the lines that are left. Asides in a table leave the page."""
    search = _Search(page, lines)
    if down := ruling.vertical(page.rules, page.fills):
        for frame in ruling.frames(search.across, down):
            search.in_frame(frame)
    for hint in page.table_hints:
        search.in_hint(Area(*hint))
    if captions := captioned.captions(search.lines):
        for area in captioned.areas(captions, search.lines, search.across):
            search.in_hint(area, captioned=True)
    search.in_aligned_text()
    return search.tables, search.lines


class _Search:
    def __init__(self, page: PageContent, lines: list[Line]) -> None:
        self.page = page
        self.lines = lines
        self.tables: list[Block] = []

    @cached_property
    def across(self) -> list[Rule]:
        return ruling.horizontal(self.page.rules + ruling.heavy(self.page.fills))

    @cached_property
    def _drawn(self) -> set[Rule]:
        return set(self.across)

    @cached_property
    def _shading(self) -> list[Rule]:
        """The upper and lower edges of shaded rows. A fill within the last is only text's own."""
        edges: list[tuple[float, float, float]] = []
        left = top = right = bottom = 0.0
        for x0, y0, x1, y1 in self.page.fills:
            if not (left < x0 and x1 < right and top <= y0 + 1 and y1 <= bottom + 1):
                edges += (y0, x0, x1), (y1, x0, x1)
                left, top, right, bottom = x0, y0, x1, y1
        return ruling.joined(edges)

    def in_frame(self, frame: Frame) -> None:
        cells = lattice.Lattice(frame)
        if len(cells.xs) < 3 or len(cells.ys) < 3:
            return
        lines = self._within(frame)
        if not lines or self._goes_beyond(frame, lines):
            return
        sideways = [run for run in self.page.asides if frame.holds(run)]
        bands = _walled_bands(lines, sideways, frame)
        grid = cells.grid(bands)
        if not lookalikes.has_rows(grid):
            return
        inner = _without_title_and_notes(grid, cells.ys, frame)
        if (inner.y0, inner.y1) != (frame.y0, frame.y1):
            lines = self._within(inner)
            sideways = [run for run in sideways if inner.holds(run)]
            bands = _walled_bands(lines, sideways, frame)
            grid = cells.grid(bands)
        if not (lines and lookalikes.has_rows(grid)):
            return
        sure = lookalikes.is_full(grid)
        grid = (
            self._aligned_grid(bands) if lattice.is_under_ruled(grid) else cells.finish(grid, bands)
        )
        if lookalikes.has_rows(grid) and (
            sure or not lookalikes.is_drawing(self.page, frame, grid)
        ):
            self._take(grid, lines, _area(lines))
            self.page.asides = [run for run in self.page.asides if not inner.holds(run)]

    def in_hint(self, hint: Area, captioned: bool = False) -> None:
        lines = self._within(hint)
        grid = self._aligned_grid([band for row in banded(lines) if (band := band_of(row))])
        if captioned:
            found = len(grid.rows) > 2 or lookalikes.has_rows(grid)
        else:
            found = lookalikes.has_rows(grid) and not lookalikes.is_contents(grid)
        if found:
            self._take(grid, lines, _area(lines))

    def in_aligned_text(self) -> None:
        for lane in regions.lanes(self.lines):
            finder = regions.Finder(lane)
            if not finder.has_rows():
                continue
            for lines, bands in finder.regions(self.across):
                grid, area = self._aligned_grid(bands), _area(lines)
                rules = len({rule.at for rule in self._edges(area)})
                if lookalikes.is_convincing(grid, rules) and not lookalikes.is_drawing(
                    self.page, area, grid
                ):
                    self._take(grid, lines, area)

    def _edges(self, area: Area) -> list[Rule]:
        near = ruling.between(self.across, area.y0, area.y1)
        near += ruling.between(self._shading, area.y0, area.y1)
        return sorted([rule for rule in near if rule.start < area.x1 and rule.end > area.x0])

    def _aligned_grid(self, bands: list[Band]) -> Grid:
        if len(bands) < 2:
            return Grid([], 0)
        extents = columns.place(bands)
        edges = self._edges(Area(extents[0][0], bands[0][0].y0, extents[-1][1], bands[-1][0].y1))
        # Each line of a shaded header may have a fill of its own, so rules are trusted first.
        rules = [edge for edge in edges if edge in self._drawn]
        count = min(header.count_bands(bands, rules or edges, extents), len(bands) - 1)
        names, depth = header.cells(bands[:count], rules, extents)
        return Grid(names + body.cells(bands[count:], edges, extents, depth), depth)

    def _within(self, area: Area) -> list[Line]:
        return [
            line
            for line in self.lines
            if area.y0 < line.baseline - MIDDLE * line.style.size < area.y1
            and area.x0 < (line.x0 + line.x1) / 2 < area.x1
        ]

    def _goes_beyond(self, frame: Frame, inside: list[Line]) -> bool:
        """Rules may box only a table's header, or only its figures."""
        reach = OVERHANG * inside[0].style.size
        below = self._within(Area(frame.x0, frame.y1, frame.x1, frame.y1 + reach))
        figures = sum(
            is_value(line.text) and same_size(line.style, inside[-1].style) for line in below
        )
        if figures > 1 and 2 * figures >= len(below):
            return True
        above = self._within(Area(frame.x0, frame.y0 - reach, frame.x1, frame.y0))
        if sum(is_period(line.text) for line in above) > 1:
            return True
        if len(above) > 2 and sum(is_value(line.text) for line in banded(inside)[0]) > 1:
            return True
        first, last = inside[0].order, inside[-1].order
        left = self._within(Area(0, frame.y0, frame.x0, frame.y1))
        return sum(first < line.order < last for line in left) > 2

    def _take(self, grid: Grid, lines: list[Line], area: Area) -> None:
        order = min([line.order for line in lines])
        block = Block(area.x0, area.y0, area.x1, area.y1, "", main_style(lines), order, "table")
        block.table = table_of(grid, self.page, area)
        self.tables.append(block)
        taken = set(map(id, lines))
        self.lines = [line for line in self.lines if id(line) not in taken]


def _area(lines: list[Line]) -> Area:
    area = Area(lines[0].x0, lines[0].y0, lines[0].x1, lines[0].y1)
    for line in lines:
        area.cover(line)
    return area


def _walled_bands(lines: list[Line], sideways: list[Run], frame: Frame) -> list[Band]:
    bands = []
    for row in banded(lines + [line_of([run], 0) for run in sideways]):
        middle = (row[0].y0 + row[0].y1) / 2
        walls = [rule.at for rule in frame.down if rule.start < middle < rule.end]
        if band := band_of(row, walls):
            bands.append(band)
    return bands


def _without_title_and_notes(grid: Grid, ys: list[float], frame: Frame) -> Area:
    area = Area(frame.x0, frame.y0, frame.x1, frame.y1)
    rows = grid.rows
    for row in rows:
        text = row[0].text
        if len(row) > 1 or not (len(text) > NOTE_LENGTH or is_caption(text)):
            break
        area.y0 = ys[row[0].bottom + 1]
    for row in reversed(rows):
        text = row[0].text
        wide = len(row) == 1 and row[0].last > row[0].first
        if not (wide and (len(text) > NOTE_LENGTH or is_caption(text))):
            break
        area.y1 = ys[row[0].top]
    return area
