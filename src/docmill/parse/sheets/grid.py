"""From a sheet's cells to its titles and tables, whatever file they came from."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from docmill.errors import TooLarge
from docmill.ir import Element, SheetOrigin, Span, Table
from docmill.parse.limits import check_table_size
from docmill.parse.sheets.headers import (
    SAMPLE_ROWS,
    ends_preamble,
    is_header,
    is_units,
    starts_table,
)
from docmill.parse.sheets.sheet import Sheet, column_letters, has_word, is_figure, is_labels
from docmill.pulse import beat

MAX_TITLE_ROWS = 10
MAX_HEADER_ROWS = 4
MAX_TABLES_ABREAST = 50
MAX_PADDING = 5_000_000
"""Empty cells that a table may have beyond a hundred for each filled one."""


@dataclass
class _Region:
    """The sheet's row numbers for one table, and for the lines of text above it."""

    titles: list[int]
    rows: list[int]
    header_rows: int
    columns: set[int]


def sheet_tables(sheet: Sheet) -> list[Element]:
    elements: list[Element] = []
    for part in _side_by_side(sheet):
        beat()
        grid = _Grid(part)
        for region in grid.regions():
            lines = [" | ".join(t for _, t in sorted(part.rows[n].items())) for n in region.titles]
            caption = lines.pop() if lines and region.rows else ""
            elements += (Element(kind="paragraph", text=line) for line in lines)
            if region.rows:
                elements.append(Element(kind="table", text=caption, table=grid.table(region)))
    return elements


def _side_by_side(sheet: Sheet) -> list[Sheet]:
    """An empty column parts two tables only where a header stands beside the other's data."""
    parts = [sheet]
    for band in list(sheet.bands()):
        gaps = [b for a, b in pairwise(sorted(sheet.columns(band))) if b > a + 1]
        for edge in reversed(gaps[:MAX_TABLES_ABREAST]):
            numbers = [number for number in band if max(sheet.rows.get(number, [0])) >= edge]
            top = sheet.rows[numbers[0]]
            left = {column: text for column, text in top.items() if column < edge}
            right = {column: text for column, text in top.items() if column >= edge}
            has_names = is_labels(right) and all(map(has_word, right.values()))
            if min(len(numbers), len(right)) > 1 and has_names and not is_labels(left):
                parts.append(sheet.cut(numbers, edge))
    return parts


class _Grid:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.rows, self.merges = sheet, sheet.rows, sheet.merges

    def regions(self) -> Iterator[_Region]:
        """Empty rows end a table only if a new header follows them."""
        table: _Region | None = None
        loose: list[int] = []
        for band in self.sheet.bands():
            columns = self.sheet.columns(band)
            if all(len(self.rows[n]) == 1 for n in band):
                if table and not loose and self._is_sparse_row(table, band, columns):
                    table.rows += band
                else:
                    loose += band
                continue
            start = self._header_start(band, columns)
            rows = band[start:]
            if table and self._continues(table, rows, titled=bool(loose or start)):
                table.rows += loose + band
                table.columns |= self.sheet.columns(loose) | columns
            else:
                if table:
                    yield table
                titles = loose + band[:start]
                table = _Region(titles, rows, self._header_rows(rows), self.sheet.columns(rows))
            loose = []
        if table:
            yield table
        yield _Region(loose, [], 0, set())

    def table(self, region: _Region) -> Table:
        numbers, columns = region.rows, sorted(region.columns)
        check_table_size(len(numbers), len(columns))
        filled = sum(len(self.rows[number]) for number in numbers)
        if len(numbers) * len(columns) > 100 * filled + MAX_PADDING:
            raise TooLarge("A sheet's cells are scattered over too vast a range. Split it.")
        rows = [[self.rows[n].get(column, "") for column in columns] for n in numbers]
        spans, room, hides_text = [], len(numbers) * len(columns), False
        for top, number in enumerate(numbers):
            for merge in self.merges.get(number, ()):
                left = bisect_left(columns, merge.column)
                right = bisect_left(columns, merge.column + merge.columns)
                bottom = bisect_left(numbers, number + merge.rows)
                text = rows[top][left]
                size = (bottom - top) * (right - left)
                if text and 1 < size <= room:  # only merges that overlap can run out of room
                    room -= size
                    for row in rows[top:bottom]:  # a merge hides whatever lies under it
                        hides_text = hides_text or not {"", text}.issuperset(row[left:right])
                        row[left:right] = [""] * (right - left)
                    rows[top][left] = text
                    spans.append(Span(top, left, bottom - top, right - left))
        origin = SheetOrigin(
            sheet=self.sheet.name,
            first_column=column_letters(columns[0]),
            last_column=column_letters(columns[-1]),
            row_numbers=numbers,
        )
        return Table(
            rows=rows,
            header_rows=region.header_rows,
            spans=spans,
            origin=origin,
            hides_text=hides_text,
        )

    def _is_sparse_row(self, table: _Region, band: list[int], columns: set[int]) -> bool:
        """Lone figures under a table's columns are its data; lone words are notes or titles."""
        cells = (text for number in band for text in self.rows[number].values())
        return columns <= table.columns and all(map(is_figure, cells))

    def _header_start(self, band: list[int], columns: set[int]) -> int:
        """Titles are the sparse rows above the first that fills most of the table's width."""
        top = band[: MAX_TITLE_ROWS + 1]
        widest = max(len(self.rows[number]) for number in top)
        full = (at for at, n in enumerate(top) if len(self.rows[n]) > max(widest / 2, 1))
        start = next(full, 0)
        fullest = next(at for at, n in enumerate(top) if len(self.rows[n]) == widest)
        if start < fullest and ends_preamble(
            self.sheet, band[start : fullest + 3], fullest - start
        ):
            start = fullest
        elif not is_header(self.sheet, band[start : start + SAMPLE_ROWS]):
            # It is data, so a sparse row above may be its header.
            start = next((at for at, n in enumerate(top) if len(self.rows[n]) > 1), 0)
        while start and self._groups_columns(band[start - 1], band[start]):
            above = self.rows[band[start - 1]]
            if len(above) == 1 and min(above) <= min(columns):  # a title merged over the table
                break
            start -= 1
        return start

    def _header_rows(self, rows: list[int]) -> int:
        if not is_header(self.sheet, rows[:SAMPLE_ROWS]):
            return 0
        count = 1
        while (
            count < min(MAX_HEADER_ROWS, len(rows) - 1)
            and is_header(self.sheet, rows[count : count + SAMPLE_ROWS])
            and self._groups_columns(rows[count - 1], rows[count])
        ):
            count += 1
        body = rows[count : count + SAMPLE_ROWS]
        return count + bool(body and is_units(self.sheet, body))

    def _groups_columns(self, upper: int, lower: int) -> bool:
        """Whether a merged cell of the upper row stands over several cells of the lower."""
        below = sorted(self.rows[lower])
        return any(
            bisect_left(below, merge.column + merge.columns) - bisect_left(below, merge.column) > 1
            for merge in self.merges.get(upper, ())
        )

    def _continues(self, table: _Region, rows: list[int], titled: bool) -> bool:
        first, columns = self.rows[rows[0]], self.sheet.columns(rows)
        if not is_labels(first):
            fits = len(columns & table.columns) > len(columns) / 2
            return fits and not (titled and is_header(self.sheet, rows[:SAMPLE_ROWS], bold=False))
        if not table.header_rows or first == self.rows[table.rows[0]]:
            return False
        if len(table.rows) == table.header_rows:
            return len(columns & table.columns) > len(columns) / 2
        if not columns <= table.columns:
            return False
        # In a table with sections, the first section's label comes straight after the header.
        has_sections = len(self.rows[table.rows[table.header_rows]]) == 1
        titled_alike = titled and bool(table.titles) and not has_sections
        above = table.rows[max(table.header_rows, len(table.rows) - SAMPLE_ROWS) :]
        return not starts_table(self.sheet, table.rows[0], above, rows[:SAMPLE_ROWS], titled_alike)
