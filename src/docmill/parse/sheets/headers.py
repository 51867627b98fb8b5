"""Whether a row names the columns below it. Rows are given by their numbers on the sheet."""

import re
from itertools import islice, pairwise

from docmill.ir import Span
from docmill.parse.sheets.sheet import Sheet, is_figure, is_labels, is_value

SAMPLE_ROWS = 12
MIN_SCALE_STEPS = 3

Row = dict[int, str]

_STEP = re.compile(r"(\d{1,9})%?")
_UNIT = re.compile(r"[\[(].{1,12}[\])]|(?![-–]|n/a)\D{1,5}", re.I)
_NO_VALUE = re.compile(r"\W*|#.*|n\W?[am]\.?|nan|null|none|nil|tb[acd]|unknown", re.I)


def is_header(sheet: Sheet, numbers: list[int], bold: bool = True) -> bool:
    """Whether the first row heads the others. One that holds figures needs evidence."""
    first, *below = (sheet.rows[number] for number in numbers)
    if is_labels(first):
        return True
    if not below or first[min(first)].endswith(":"):
        return False
    return (
        (bold and _stands_out(sheet, numbers[0], numbers[1:2]))
        or (_is_scale(first) and not any(map(_is_scale, below)))
        or _has_empty_corner(first, below)
        or _mostly_names_figures(first, below)
    )


def starts_table(
    sheet: Sheet, header: int, above: list[int], numbers: list[int], titled_alike: bool
) -> bool:
    """Whether words after an empty row are a new header, or more rows like those `above`."""
    first, *below = (sheet.rows[number] for number in numbers)
    body = [sheet.rows[number] for number in above]
    if any(_names_values(first, row) for row in (body[-1], *below[:1])):
        return True
    if not below:
        return False
    if _stands_out(sheet, numbers[0], [above[-1], numbers[1]]):
        return True
    if any(text == row.get(column) for row in body + below for column, text in first.items()):
        return False  # a column's name is not one of its values
    always_filled = set(body[0]).intersection(*body)
    return (
        titled_alike
        or not set(first.values()).isdisjoint(sheet.rows[header].values())
        or not always_filled <= sheet.columns(numbers)
    )


def ends_preamble(sheet: Sheet, numbers: list[int], at: int) -> bool:
    """Whether the row at `at` is the header, under shorter ones such as "Account | 123"."""
    rows = [sheet.rows[number] for number in numbers]
    header, below = rows[at], rows[at + 1 :]
    if not below or not is_labels(header) or any(map(is_value, header.values())):
        return False
    are_pairs = all(len(row) <= 2 and min(row) <= min(header) for row in rows[:at])
    return are_pairs and all(_names_values(header, row) for row in below)


def is_units(sheet: Sheet, numbers: list[int]) -> bool:
    """Whether the first row gives units: short signs that stand only over columns of figures."""
    first, *below = (sheet.rows[number] for number in numbers)
    units = [column for column, text in first.items() if _UNIT.fullmatch(text)]
    rest = (text for column, text in first.items() if column not in units)
    over_figures = (is_figure(row.get(column, "")) for row in below[:2] for column in units)
    return bool(units and below) and all(over_figures) and not any(t.strip("-–") for t in rest)


def restore_group_merges(sheet: Sheet) -> None:
    """Saved as text, a merged group name is a cell with gaps after it, above the column names."""
    for (top, groups), (under, names) in pairwise(islice(sheet.rows.items(), SAMPLE_ROWS)):
        if not is_labels(groups):
            return
        if under == top + 1 and 1 < len(groups) < len(names) and is_labels(names):
            edges = pairwise([*groups, max(names) + 1])
            merges = [Span(top, left, 1, right - left) for left, right in edges if right > left + 1]
            if len(merges) > 1:
                sheet.merges[top] = merges
        if len(groups) > 1 and len(names) <= len(groups):
            return


def _stands_out(sheet: Sheet, number: int, neighbours: list[int]) -> bool:
    return number in sheet.bold_rows and sheet.bold_rows.isdisjoint(neighbours)


def _is_scale(row: Row) -> bool:
    """Figures that rise by even steps, as sizes, weeks and rates do."""
    found = [_STEP.fullmatch(text) for text in row.values() if is_figure(text)]
    if len(found) < MIN_SCALE_STEPS or not all(found):
        return False
    steps = {b - a for a, b in pairwise(int(match[1]) for match in found if match)}
    return len(steps) == 1 and steps.pop() > 0


def _has_empty_corner(first: Row, below: list[Row]) -> bool:
    """A cross table names its rows in a first column that has no header."""
    corner = min(below[0])
    named = (corner in row and not is_figure(row[corner]) for row in below)
    return corner < min(first) and len(below) > 1 and all(named)


def _mostly_names_figures(first: Row, below: list[Row]) -> bool:
    names = sum(
        not is_value(text)
        and not _NO_VALUE.fullmatch(text)
        and all(is_value(row.get(column, "")) for row in below)
        for column, text in first.items()
    )
    return names >= sum(map(is_figure, first.values()))


def _names_values(header: Row, row: Row) -> bool:
    """A header has words or years where another row has figures."""
    pairs = [
        (header[column], text)
        for column, text in row.items()
        if is_value(text) and not _NO_VALUE.fullmatch(header.get(column, ""))
    ]
    return bool(pairs) and all(not is_value(name) or is_figure(text) for name, text in pairs)
