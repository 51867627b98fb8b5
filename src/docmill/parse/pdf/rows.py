"""Claims tabular lines that make no table, such as contents, to keep them out of prose."""

import re
from itertools import pairwise

from docmill.parse.pdf import marks
from docmill.parse.pdf.lines import line_of, on_one_baseline
from docmill.parse.pdf.model import Block, Line, PageContent, block_of
from docmill.parse.pdf.order import is_prose

STRETCHED_GAP = 2.5
"""In font sizes: justified text may have word gaps up to this."""
ROW_PITCH = 2.7
"""In font sizes: the widest step from row to row, which allows for an empty one."""
LABELS_BETWEEN = 4
"""A table may have this many lines in a row without figures, such as "Current assets:"."""
LABEL_SIZE = 1.12
"""A line that is this much larger than a table's text is no part of it."""
STUB_SHARE = 0.3
"""Column headers start to the right of this share of a table's width."""
CENTRED_WITHIN = 0.04
"""As a share of a table's width. A line centred over the whole table is its title."""

_YEARS = re.compile(r"\b(?:19|20)\d\d\b.*\b(?:19|20)\d\d\b")

Row = list[Line]


def claim(page: PageContent, lines: list[Line]) -> tuple[list[Block], list[Line]]:
    """Return the tabular regions, and the lines that are left."""
    rows = _part_titles(_gather_amounts(_drawn_rows(lines)))
    tabular = [index for index, row in enumerate(rows) if len(row) > 1]
    extents: list[list[int]] = []
    for index in tabular:
        if extents and _bridges(rows[extents[-1][1] - 1 : index + 1]):
            extents[-1][1] = index + 1
        else:
            extents.append([index, index + 1])
    regions, rest, done = [], [], 0
    for start, stop in extents:
        if stop - start > 1:
            start = _header_start(page, rows, done, start, stop)
        rest += [row[0] for row in rows[done:start]]
        regions.append(_region(rows[start:stop]))
        done = stop
    return regions, rest + [row[0] for row in rows[done:]]


def _drawn_rows(lines: list[Line]) -> list[Row]:
    rows: list[Row] = []
    last = None
    for line in lines:
        if last and line.x0 > last.x0 and on_one_baseline(last, line):
            rows[-1].append(line)
        else:
            rows.append([line])
        last = line
    return [_as_text(row) if len(row) > 1 and _is_text(row) else row for row in rows]


def _as_text(row: Row) -> Row:
    return [line_of([run for line in row for run in line.runs], row[0].order)]


def _is_text(row: Row) -> bool:
    """A number in front of a heading or note, or a line that justification has stretched."""
    if marks.AMOUNT.fullmatch(row[-1].text):
        return False
    size = row[-1].style.size
    gaps = [right.x0 - left.x1 for left, right in pairwise(row)]
    if len(row) == 2 and len(row[0].text) <= 3 and row[0].text.isdigit():
        return gaps[0] < 2 * STRETCHED_GAP * size
    return max(gaps) < STRETCHED_GAP * size and max(gaps) - min(gaps) < size / 4


def _gather_amounts(rows: list[Row]) -> list[Row]:
    """In a table drawn column by column, an amount belongs to the row on its left."""
    levels: dict[int, list[Row]] = {}
    for row in rows:
        levels.setdefault(round(row[0].baseline), []).append(row)
    for level in levels.values():
        if len(level) == 1:
            continue
        owner, *others = sorted(level, key=lambda row: row[0].x0)
        for row in others:
            if marks.AMOUNT.fullmatch(row[0].text) and not is_prose(owner[-1]):
                owner += row
                row.clear()
            else:
                owner = row
    return [row for row in rows if row]


def _part_titles(rows: list[Row]) -> list[Row]:
    """Two bold phrases with no row next to them are a title and its byline, set left and right."""
    parted = []
    for index, row in enumerate(rows):
        if (
            len(row) == 2
            and all(line.style.bold and is_prose(line) for line in row)
            and sum(len(near) > 1 for near in rows[max(0, index - 1) : index + 2]) == 1
        ):
            parted += [row[:1], row[1:]]
        else:
            parted.append(row)
    return parted


def _bridges(rows: list[Row]) -> bool:
    """Whether the first and last of these rows, and the single lines between, are one table."""
    first, *between, last = rows
    size = max(first[0].style.size, last[0].style.size)
    # Lines to the right of the labels are headers, of which there may be any number.
    labels = [line for (line,) in between if line.x0 < last[0].x1]
    if len(labels) > LABELS_BETWEEN or any(_is_prose_line(line, first) for line in labels):
        return False
    # Years below a row of amounts head a new table, and the lines before them introduce it.
    if between and _YEARS.search(_row_text(last)) and not _is_header(first):
        return False
    if any(line.style.size > LABEL_SIZE * size for (line,) in between):
        return False
    steps = [below[0].baseline - above[0].baseline for above, below in pairwise(rows)]
    return all(abs(step) < ROW_PITCH * size for step in steps)


def _is_header(row: Row) -> bool:
    return not marks.AMOUNT.fullmatch(row[-1].text)


def _is_prose_line(line: Line, row: Row) -> bool:
    """Unlike a label, it ends a sentence or runs from the first column into the last."""
    spans = line.x0 < row[0].x1 and line.x1 > row[-1].x0
    return is_prose(line) and (spans or line.text.endswith("."))


def _header_start(page: PageContent, rows: list[Row], floor: int, start: int, stop: int) -> int:
    """Take in the lines that stand just above the table, over its columns of figures."""
    left = min(row[0].x0 for row in rows[start:stop])
    right = max(row[-1].x1 for row in rows[start:stop])
    top, width = rows[start][0].baseline, right - left
    while start > floor:
        line = rows[start - 1][0]
        middle = (line.x0 + line.x1) / 2
        off_centre = min(abs(middle - (left + right) / 2), abs(middle - page.width / 2))
        if (
            not left + STUB_SHARE * width < line.x0 < right
            or off_centre < CENTRED_WITHIN * width
            or abs(top - line.baseline) > ROW_PITCH * line.style.size
        ):
            break
        start, top = start - 1, min(top, line.baseline)
    return start


def _row_text(row: Row) -> str:
    return " ".join([line.text for line in row])


def _region(rows: list[Row]) -> Block:
    region = block_of(rows[0][0], rows[0][0].order)
    region.rows = list(map(_row_block, rows))
    for block in region.rows:
        region.cover(block)
    region.text = "\n".join([block.text for block in region.rows])
    return region


def _row_block(row: Row) -> Block:
    block = block_of(row[0], row[0].order)
    block.text = _row_text(row)
    for line in row[1:]:
        block.cover(line)
    return block
