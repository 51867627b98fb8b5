"""The header of a table that rules do not draw: where it ends, and what each name covers."""

from itertools import pairwise

from docmill.parse.pdf.tables.columns import Extent, parted
from docmill.parse.pdf.tables.grid import Cell
from docmill.parse.pdf.tables.pieces import INTERLEAVED, Band, Piece, is_data
from docmill.parse.pdf.tables.ruling import Rule, between
from docmill.parse.pdf.tables.values import is_period

MOST_BANDS = 10
PLAIN_NAME_LINES = 3
"""More plain lines than this, between bold names and the first rule, are the first row."""
FULL_RULE = 0.9
"""As a share of the table's width."""
UNDERLINE_REACH = 1.0
"""In font sizes below the baseline."""
OFF_CENTRE = 1.2
"""In font sizes: how far a name may stand from the middle of the columns that it covers."""

STACK_PITCH = 1.3
"""In font sizes: the lines of one name are this close."""


def count_bands(bands: list[Band], across: list[Rule], columns: list[Extent]) -> int:
    width = columns[-1][1] - columns[0][0]
    full = [rule for rule in across if rule.end - rule.start > FULL_RULE * width]
    first_data = next((i for i, band in enumerate(bands) if _opens_body(band)), len(bands))
    for index, (band, below) in enumerate(pairwise(bands[: first_data + 1])):
        # The first figures may come before their label, if that is centred beside them.
        step = (below[0].baseline - band[0].baseline) / band[0].style.size
        if step < INTERLEAVED and not below[0].first and len(band) > 1 and is_data(band):
            first_data = index
            break
    ruled = [
        index
        for index, (above, below) in enumerate(pairwise(bands[: MOST_BANDS + 1]), 1)
        if between(full, above[0].middle, below[0].middle)
        and any(len(b) > 1 for b in bands[:index])
    ]
    if first_data > MOST_BANDS or first_data == len(bands):
        return _count_by_look(bands, ruled)
    count = _count_bold(bands[:first_data])
    if ruled and ruled[0] < count:
        # Below the rule, only more column names without a label still belong to the header.
        count = ruled[0]
        while count < first_data and _names_columns(bands[count], bands[first_data]):
            count += 1
    elif ruled and ruled[0] < len(bands) / 2 and not _is_labelled_data(bands[: ruled[0]]):
        return ruled[0]
    while count and len(bands[count - 1]) == 1 and not bands[count - 1][0].first:
        if count in ruled:
            break
        count -= 1
    return count


def _count_bold(bands: list[Band]) -> int:
    """Under bold names, a plain row belongs to the body even if its figures are left out."""
    for index, band in enumerate(bands):
        if not all(piece.style.bold for piece in band):
            plain = all(p.text[0].isupper() and p.style is band[0].style for p in band)
            named = any(len(above) > len(band) for above in bands[:index])
            return index if plain and named and len(band) > 1 and not band[0].first else len(bands)
    return len(bands)


def _names_columns(band: Band, first_row: Band) -> bool:
    words = sum(piece.text[0].isalpha() for piece in band[1:])
    if words > 1 and all(piece.value for piece in first_row[1:]):
        return True
    lower = sum(piece.text[0].islower() for piece in band[1:])
    return band[0].first > 0 or is_period(band[-1].text) or lower > 1


def _opens_body(band: Band) -> bool:
    return band[0].first == 0 and len(band) > 1 and is_data(band)


def _is_labelled_data(bands: list[Band]) -> bool:
    """Columns may be named by numbers, such as ages, but then they are bold or under a name."""
    data = [band for band in bands if _opens_body(band)]
    return len(data) > 1 or (len(bands) == 1 and not bands[0][-1].style.bold)


def _count_by_look(bands: list[Band], ruled: list[int]) -> int:
    plain = (i for i, band in enumerate(bands) if not all(piece.style.bold for piece in band))
    count = next(plain, 0)
    if ruled and ruled[0] <= len(bands) / 2 and not 0 < count < ruled[0] - PLAIN_NAME_LINES:
        return ruled[0]
    return count if 0 < count <= MOST_BANDS else int(bands[0][0].first > 0)


def cells(bands: list[Band], across: list[Rule], columns: list[Extent]) -> tuple[list[Cell], int]:
    """Return the header's cells, and how many rows they make."""
    over_years = bool(bands) and is_period(bands[-1][-1].text)
    if not over_years:
        bands = [
            [
                part
                for piece in band
                for part in (
                    [piece]
                    if band is not bands[-1] and _underlines(piece, across)
                    else parted(piece, columns)
                )
            ]
            for band in bands
        ]
    for index, band in reversed(list(enumerate(bands))):
        for piece in band:
            _widen(piece, band, bands[index + 1 :], across, columns)
    found: list[Cell] = []
    lowest: dict[int, Cell] = {}
    for band in bands:
        for piece in band:
            covered = range(piece.first, piece.last + 1)
            above = [lowest[column] for column in covered if column in lowest]
            if above and _stacks(above[0], piece, across):
                above[0].pieces.append(piece)
                continue
            level = max([cell.top + 1 for cell in above], default=0)
            found.append(Cell(level, level, piece.first, piece.last, [piece]))
            lowest.update(dict.fromkeys(covered, found[-1]))
    depth = max([cell.top + 1 for cell in found], default=0)
    for cell in found:
        if all(lowest[column] is cell for column in range(cell.first, cell.last + 1)):
            cell.bottom = depth - 1
    return sorted(found, key=lambda cell: (cell.top, cell.first)), depth


def _stacks(cell: Cell, piece: Piece, across: list[Rule]) -> bool:
    if (cell.first, cell.last) != (piece.first, piece.last):
        return False
    if piece.text[0].islower():
        return True
    centre = (piece.x0 + piece.x1) / 2
    rules = between(across, cell.pieces[-1].middle, piece.middle)
    return not (piece.first and any(rule.start < centre < rule.end for rule in rules))


def _widen(
    piece: Piece, band: Band, below: list[Band], across: list[Rule], columns: list[Extent]
) -> None:
    """A name over other names covers what its underline does, or what it is centred over."""
    if not below or piece.last == 0:
        return
    low = max([other.last + 1 for other in band if other.x0 < piece.x0], default=1)
    high = min([other.first - 1 for other in band if other.x0 > piece.x0], default=len(columns) - 1)
    size, centre = piece.style.size, (piece.x0 + piece.x1) / 2
    underlines = _underlines(piece, across)
    for rule in underlines:
        under = [i for i, (a, b) in enumerate(columns) if rule.start < (a + b) / 2 < rule.end]
        if under and low <= under[0] <= piece.first and piece.last <= under[-1] <= high:
            piece.first, piece.last = under[0], under[-1]
            return
    for lower in () if underlines else below[0]:
        # The first line of a name that goes on below, over the same columns.
        centred = abs((lower.x0 + lower.x1) / 2 - centre) < size / 2
        close = lower.baseline - piece.baseline < STACK_PITCH * size
        if (
            centred
            and close
            and low <= lower.first <= piece.first
            and piece.last <= lower.last <= high
            and lower.last > lower.first
        ):
            piece.first, piece.last = lower.first, lower.last
            return
    own = columns[piece.first]
    if piece.first == piece.last and not underlines and _is_stacked(piece, below[0], own):
        return
    named = {other.first for lower in below for other in lower}
    fits = [
        (first, last)
        for first in range(low, piece.first + 1)
        for last in range(piece.last, high + 1)
        if first in named
        and abs((columns[first][0] + columns[last][1]) / 2 - centre) < OFF_CENTRE * size
    ]
    if fits:
        piece.first, piece.last = max(fits, key=lambda fit: fit[1] - fit[0])


def _underlines(piece: Piece, across: list[Rule]) -> list[Rule]:
    near = between(across, piece.middle, piece.baseline + UNDERLINE_REACH * piece.style.size)
    return [rule for rule in near if rule.start < (piece.x0 + piece.x1) / 2 < rule.end]


def _is_stacked(piece: Piece, below: Band, column: Extent) -> bool:
    """It is the first line of one column's name, and not a short name over several."""
    size = piece.style.size
    under = [other for other in below if other.first == other.last == piece.first]
    if not under:
        return column[0] - size < piece.x0 and piece.x1 < column[1] + size
    close = under[0].baseline - piece.baseline < STACK_PITCH * size
    return close and not is_period(under[0].text) and piece.x1 > column[0] and piece.x0 < column[1]
