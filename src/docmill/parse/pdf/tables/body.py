"""The bands of a table's body into rows, where rules do not draw every cell."""

from itertools import pairwise
from math import inf
from statistics import median

from docmill.parse.pdf import marks
from docmill.parse.pdf.tables import drawing_order
from docmill.parse.pdf.tables.columns import Extent, parted
from docmill.parse.pdf.tables.grid import Cell
from docmill.parse.pdf.tables.pieces import BLANK_LINE, INTERLEAVED, Band, Piece, is_data
from docmill.parse.pdf.tables.ruling import Rule, between

WRAP_PITCH = 1.5
"""In font sizes: the widest step between the lines of a cell."""
TIGHTER = 0.85
"""A step under this share of the usual step between rows is a step within a cell."""
RULED_SHARE = 0.6
"""If this share of the sure rows have a rule between them, a band without one goes on a row."""
_OPEN_ENDINGS = (",", " and", " of", " or", " to", " for", " in", " the", " from", " on", "-", "&")


def cells(bands: list[Band], across: list[Rule], columns: list[Extent], top: int) -> list[Cell]:
    bands = [
        band
        if all(piece.first == piece.last for piece in band) or (len(band) == 1 and len(columns) > 2)
        else [part for piece in band for part in parted(piece, columns)]
        for band in bands
    ]
    found: list[Cell] = []
    for index, row in enumerate(_rows(bands, across, columns), top):
        last = None
        for piece in row[0] if len(row) == 1 else _by_column(row):
            if last and piece.first <= last.last:
                last.pieces.append(piece)
                last.last = max(last.last, piece.last)
            else:
                last = Cell(index, index, piece.first, piece.last, [piece])
                found.append(last)
    _span_centred_labels(found)
    return found


def _span_centred_labels(found: list[Cell]) -> None:
    """A cell that stands halfway between two rows of figures belongs to both."""
    levels = {cell.top: cell.pieces[0].baseline for cell in found if cell.pieces[0].value}
    middles = {top: (level + levels.get(top + 1, 0)) / 2 for top, level in levels.items()}
    centred = [
        cell
        for cell in found
        if abs(cell.pieces[0].baseline - middles.get(cell.top, inf)) < cell.pieces[0].style.size / 4
    ]
    if centred:
        taken = {(cell.top, at) for cell in found for at in range(cell.first, cell.last + 1)}
        for cell in centred:
            if cell.first == cell.last and (cell.top + 1, cell.first) not in taken:
                cell.bottom += 1


def _by_column(row: list[Band]) -> list[Piece]:
    return sorted([piece for band in row for piece in band], key=lambda piece: piece.first)


def _rows(bands: list[Band], across: list[Rule], columns: list[Extent]) -> list[list[Band]]:
    steps = [below[0].baseline - above[0].baseline for above, below in pairwise(bands)]
    ruled = [_has_rule(above, below, across) for above, below in pairwise(bands)]
    # A band with a label and something beside it nearly always starts or ends a row of its own.
    sure = [i for i, band in enumerate(bands[1:]) if len(band) > 1 and _starts_label(band[0])]
    whole = [i for i in sure if len(bands[i]) > 1] or sure
    pitch = median([steps[i] for i in whole]) if whole else 0
    by_rules = sum(ruled) > 1 and sum(ruled[i] for i in sure) >= RULED_SHARE * len(sure)
    by_rules = by_rules or _one_each([is_data(band) for band in bands], ruled, least=1)
    if not by_rules:
        spaced = [
            rule or step > BLANK_LINE * band[0].style.size
            for rule, step, band in zip(ruled, steps, bands[1:], strict=True)
        ]
        if _one_each([_starts_label(band[0]) for band in bands], spaced):
            ruled, by_rules = spaced, True
    rows = [[bands[0]]]
    drawn = drawing_order.joins(bands)
    for band, step, rule, joins in zip(bands[1:], steps, ruled, drawn, strict=True):
        row = rows[-1]
        if _repeats_figures(row, band) or (rule and not _runs_on(row, band)):
            goes_on = False
        elif joins is not None and not rule:
            goes_on = joins
        elif rule or step < INTERLEAVED * band[0].style.size:
            goes_on = True
        elif by_rules:
            goes_on = not (_is_section(row, band) or _starts_afresh(band, step))
        else:
            goes_on = step < WRAP_PITCH * band[0].style.size and _wraps(
                row, band, columns, step < TIGHTER * pitch
            )
        if goes_on:
            row.append(band)
        else:
            rows.append([band])
    return rows


def _one_each(marked: list[bool], breaks: list[bool], least: int = 0) -> bool:
    """Whether these breaks leave one marked band in each part, wherever in the part it stands."""
    counts = [0]
    for mark, broken in zip(marked, [False, *breaks], strict=True):
        if broken:
            counts.append(0)
        counts[-1] += mark
    return len(counts) > 1 and max(counts) == 1 and min(counts) >= least


def _starts_afresh(band: Band, step: float) -> bool:
    spaced = step > BLANK_LINE * band[0].style.size
    return spaced and len(band) > 2 and not band[0].first and all(p.text[0].isupper() for p in band)


def _runs_on(row: list[Band], band: Band) -> bool:
    """Shading may change within a label, when each of its lines was typed as a row."""
    label = row[-1][0]
    alone = len(row[-1]) == 1 and label.first == band[0].first == 0
    return alone and band[0].text[0].islower() and not label.text.endswith(":")


def _starts_label(piece: Piece) -> bool:
    return piece.first == 0 and not piece.text[0].islower()


def _has_rule(above: Band, below: Band, across: list[Rule]) -> bool:
    rules = between(across, above[0].middle, below[0].middle)
    # A rule that is no longer than the text above it may be an underline.
    return (
        any(
            rule.start < below[-1].x1 and rule.end > below[0].x0 and rule.end - rule.start > width
            for width in [max(piece.x1 - piece.x0 for piece in above) + above[0].style.size]
            for rule in rules
        )
        if rules
        else False
    )


def _repeats_figures(row: list[Band], band: Band) -> bool:
    taken = {piece.first for earlier in row for piece in earlier if piece.value}
    return any(piece.value and piece.first in taken for piece in band)


def _is_section(row: list[Band], band: Band) -> bool:
    """A label alone, such as "Current assets:", heads the rows below it."""
    label = row[-1][0]
    if len(row[-1]) > 1 or label.first or not _starts_label(band[0]):
        return False
    return label.text.endswith(":") or label.style.bold != band[0].style.bold


def _wraps(row: list[Band], band: Band, columns: list[Extent], tight: bool) -> bool:
    lead = band[0]
    has_figures = any(piece.value for earlier in row for piece in earlier if piece.first)
    if lead.first:
        return not (has_figures and any(piece.value for piece in band))
    label = next((earlier[0] for earlier in reversed(row) if earlier[0].first == 0), None)
    if label is None or _is_section(row, band) or marks.starts_item(lead.text):
        return False
    alone = all(len(earlier) == 1 for earlier in row)
    if not alone and len(band) > 1:
        return (tight or lead.text[0].islower()) and not any(piece.value for piece in band)
    if lead.text[0].islower() or label.text.endswith(_OPEN_ENDINGS):
        return True
    if lead.text.endswith(":") or label.style.look != lead.style.look:
        return False
    return (
        tight or (lead.text[0] == "(" and not alone) or (alone and _is_full(label, lead, columns))
    )


def _is_full(label: Piece, following: Piece, columns: list[Extent]) -> bool:
    """The next word would not have fitted. Where every label is short, that proves nothing."""
    word = (following.x1 - following.x0) * len(following.text.split()[0]) / len(following.text)
    return label.text.count(" ") > 3 and label.x1 + word > columns[0][1] and not label.last
