"""Where on a page text lines up as a table does. Distances are in font sizes."""

import re
from collections.abc import Iterator
from itertools import pairwise

from docmill.parse.pdf import marks
from docmill.parse.pdf.lines import on_one_baseline
from docmill.parse.pdf.model import Line
from docmill.parse.pdf.tables.cutting import PROSE_WIDTH, is_long, is_spaced_out
from docmill.parse.pdf.tables.pieces import Band, band_of, banded, is_caption, is_data
from docmill.parse.pdf.tables.ruling import Rule, between
from docmill.parse.pdf.tables.values import is_period

COLUMN_JUMP = 7.0
"""Drawing that goes back up this far may have begun the page's next column."""
MOST_JUMPS = 40
"""More are the scattered labels of a map, and looking at each would be quadratic."""

PROSE_LINES = 3
ROW_PITCH = 3.0
"""The widest step from band to band, which allows for an empty row."""
RULED_PITCH = 5.0
"""The same, where a rule lies between."""
HEADER_PITCH = 2.3
WRAP_PITCH = 1.35
RECENT = 3
"""A band is compared with this many before it."""
LABELS_BETWEEN = 5
LABEL_SIZE = 1.15
"""A line that is this much larger than a table's text is no part of it."""
CENTRED_WITHIN = 0.03
"""As a share of a table's width. A line centred over the whole table is its title."""
STRETCHED_GAP = 2.0
"""Justified text may have word gaps up to this."""

_MARKER = re.compile(
    rf"[{marks.BULLETS}*†‡–-]+|\W|\(?[\w*]{{1,3}}\)|\w{{1,2}}\.|[^\W\dA-Z]|(?i:notes?|sources?):"
)
_YEAR_END = re.compile(r"\b(?:19|20)\d\d$")

Region = tuple[list[Line], list[Band]]


def lanes(lines: list[Line]) -> list[list[Line]]:
    """The page's columns of text, which must not be read across as if they were a table's."""
    jumps = [
        index
        for index, (last, line) in enumerate(pairwise(lines), 1)
        if last.baseline - line.baseline > COLUMN_JUMP * line.style.size
    ]
    found, start = [], 0
    for index in jumps[:MOST_JUMPS]:
        last, line = lines[index - 1], lines[index]
        if _ends_in_tall_cell(lines[start:index], line):
            continue
        left = [o for o in lines[start:index] if o.y1 > line.y0 and not o.shares_column(line)]
        right = [o for o in lines[index:] if o.y0 < last.y1 and not o.shares_column(last)]
        if _has_prose(left) or _has_prose(right) or (_has_rows(left) and _has_rows(right)):
            found.append(lines[start:index])
            start = index
    return [*found, lines[start:]]


def _ends_in_tall_cell(lane: list[Line], following: Line) -> bool:
    """A cell is drawn right after its neighbour in the row; a column of the page is not."""
    top = len(lane) - 1
    while top and lane[top - 1].y0 < lane[top].y0 and lane[top - 1].shares_column(lane[top]):
        top -= 1
    neighbour, first = lane[top - 1], lane[top]
    return (
        top > 0
        and neighbour.y1 > first.y0
        and following.y1 > first.y0
        and all(neighbour.x1 < line.x0 for line in lane[top:])
    )


def _has_prose(lines: list[Line]) -> bool:
    wrapped = sum(
        is_long(above) and below.text[0].islower() and below.order == above.order + 1
        for above, below in pairwise(lines)
    )
    return wrapped >= PROSE_LINES and 4 * wrapped > len(lines) / 2


def _has_rows(lines: list[Line]) -> bool:
    """Labels, each drawn just before its figures, so a neighbour is a table of its own."""
    labelled = sum(
        label.text[0].isalpha()
        and label.x1 < beside.x0
        and on_one_baseline(label, beside)
        and not beside.text[0].isalpha()
        for label, beside in pairwise(lines)
    )
    return labelled >= RECENT


class Finder:
    """Reads one lane from the top, band by band."""

    def __init__(self, lines: list[Line]) -> None:
        self._lines = banded(lines)
        self._bands = {
            index: band
            for index, row in enumerate(self._lines)
            if (len(row) > 1 or is_spaced_out(row[0])) and _is_tabular(band := band_of(row))
        }

    def has_rows(self) -> bool:
        return len(self._bands) > 1

    def regions(self, across: list[Rule]) -> Iterator[Region]:
        groups: list[list[int]] = []
        for index in self._bands:
            if groups and self._bridges(groups[-1], index, across):
                groups[-1].append(index)
            else:
                groups.append([index])
        floor = 0
        for group, following in zip(groups, [*groups[1:], [len(self._lines)]], strict=True):
            start = self._start(group, floor, across)
            stop = self._stop(group, following[0], across)
            if len(group) > 1 or stop - group[0] > 2:
                floor = stop
                bands = [self._bands.get(i) or band_of(self._lines[i]) for i in range(start, stop)]
                lines = [line for row in self._lines[start:stop] for line in row]
                yield lines, [band for band in bands if band]

    def _step(self, index: int) -> float:
        """From the band before."""
        above, below = self._lines[index - 1][0], self._lines[index][0]
        return (below.baseline - above.baseline) / max(above.style.size, below.style.size)

    def _rules_over(self, index: int, across: list[Rule]) -> list[Rule]:
        return between(across, self._lines[index - 1][0].baseline, self._lines[index][0].baseline)

    def _bridges(self, group: list[int], index: int, across: list[Rule]) -> bool:
        above, below = self._bands[group[-1]], self._bands[index]
        if (
            index == group[-1] + 1
            and below[-1].x1 > above[1].x1
            and self._step(index) <= HEADER_PITCH
        ):
            return True  # the next row, which is nearly every case
        recent = [self._bands[i] for i in group[-RECENT:]]
        inner = range(group[-1] + 1, index + 1)
        widest = max(map(self._step, inner))
        if widest > ROW_PITCH and not self._may_leap(group, inner, across):
            return False
        if any(map(is_data, recent)):
            apart = len(inner) > 1 or widest > HEADER_PITCH
            names = _heads_columns(below) or _stands_over_figures(below, above)
            if apart and names and not is_period(above[-1].text):
                return False
            if len(recent) == RECENT and _strays(below, recent):
                return False
        return len(inner) == 1 or _are_labels(self._lines[group[-1] + 1 : index], above, below)

    def _may_leap(self, group: list[int], inner: range, across: list[Rule]) -> bool:
        """A wide step needs a rule, or the same figures on both sides."""
        above, below = self._bands[group[-1]], self._bands[inner[-1]]
        if max(map(self._step, inner)) > RULED_PITCH or (
            len(group) == 1 and len(above) < len(below) - 1
        ):
            return False
        if len(above) == len(below) > 2 and is_data(below):
            pairs = zip(above[1:], below[1:], strict=True)
            if all(b.value and abs(a.x1 - b.x1) < a.style.size for a, b in pairs):
                return True
        return all(self._step(i) <= ROW_PITCH or self._rules_over(i, across) for i in inner)

    def _start(self, group: list[int], floor: int, across: list[Rule]) -> int:
        """Take in the lines just above that belong to the header, or label the first rows."""
        bands = [self._bands[index] for index in group]
        start = group[0]
        while start > floor and self._step(start) < HEADER_PITCH:
            row = self._lines[start - 1]
            if not _is_typed_rule(row[0]) and (
                self._is_title(start - 1) or not _tops(row, bands, across)
            ):
                break
            start -= 1
        return start

    def _is_title(self, index: int) -> bool:
        """A caption, its second line, or the name of a financial statement."""
        line = self._lines[index][0]
        if is_caption(line.text) or marks.STATEMENT.match(line.text):
            return True
        if index == 0 or self._step(index) > WRAP_PITCH:
            return False
        above = self._lines[index - 1]
        return is_caption(above[0].text) and above[-1].style == line.style

    def _stop(self, group: list[int], ceiling: int, across: list[Rule]) -> int:
        """Take in the further lines of the last row's cells, and labels of rows left blank."""
        last = self._bands[group[-1]]
        stop = group[-1] + 1
        while stop < ceiling and self._step(stop) < WRAP_PITCH:
            row = self._lines[stop]
            line = row[0]
            under = [piece for piece in last if piece.x0 < row[-1].x1 and line.x0 < piece.x1]
            if len(under) != 1 or under[0].value:
                break
            if line.style.size != under[0].style.size or line.style.look != under[0].style.look:
                break
            if self._rules_over(stop, across) or is_caption(line.text):
                break
            if under[0] is last[0] and not (line.text[0].islower() or line.x0 > last[0].x0 + 1):
                break
            stop += 1
        return stop


def _is_typed_rule(line: Line) -> bool:
    return not line.text.strip("-=_ ")


def _tops(row: list[Line], bands: list[Band], across: list[Rule]) -> bool:
    """It stands over the columns and is no centred title, or is a short label over the labels."""
    line, size = row[0], row[0].style.size
    if size > LABEL_SIZE * max(band[0].style.size for band in bands):
        return False
    if is_long(line) and line.text.endswith((".", ":")) and line.x0 < bands[0][1].x0:
        return False
    left, right = min(band[0].x0 for band in bands), max(band[-1].x1 for band in bands)
    x0, x1 = line.x0, row[-1].x1
    overhead = between(across, line.baseline - 2 * size, line.baseline - size / 2)
    under_rule = any(rule.start < x0 and rule.end > x1 for rule in overhead)
    if min(band[0].x1 for band in bands) < x0 < right:
        return under_rule or abs(x0 + x1 - left - right) / 2 > CENTRED_WITHIN * (right - left)
    label = left - size < x0 and x1 < bands[0][1].x0 and not is_long(line)
    name = bands[0][0]
    wraps = line.style is name.style and name.style.bold and name.text[0].islower()
    return label and (under_rule or wraps or (is_data(bands[0]) and line.text.endswith(":")))


def _are_labels(singles: list[list[Line]], above: Band, below: Band) -> bool:
    """Whether the lines between two rows are labels or wrapped cells, and not prose or titles."""
    left, second = min(above[0].x0, below[0].x0), min(above[1].x0, below[1].x0)
    beyond = max(above[1].x1, below[1].x1) if len(above) + len(below) > 4 else below[1].x0
    size = max(above[0].style.size, below[0].style.size)
    labels = 0
    for row in singles:
        line, end = row[0], row[-1]
        if line.style.size > LABEL_SIZE * size or is_caption(line.text):
            return False
        if line.x0 < min(second - size, left + PROSE_WIDTH * size) and not _is_typed_rule(line):
            labels += 1
            sentence = is_long(end) and end.text.endswith((".", ":"))
            if end.x1 > beyond or (sentence and end.x1 > max(above[1].x0, below[1].x0)):
                return False
    return labels <= LABELS_BETWEEN


def _strays(band: Band, recent: list[Band]) -> bool:
    """Under full rows of figures, it ends before they begin, as a note or a formula does."""
    if band[-1].x1 > recent[-1][1].x1:
        return False
    figures = [piece for row in recent for piece in row[1:]]
    return all(p.value for p in figures) and not any(p.shares_column(band[-1]) for p in figures)


def _is_tabular(band: Band) -> bool:
    """Not a list item, a note, or a line that justification has stretched."""
    if len(band) < 2 or is_caption(band[0].text):
        return False
    if band[-1].value:
        return True
    if len(band) == 2 and _MARKER.fullmatch(band[0].text):
        return False
    gaps = [right.x0 - left.x1 for left, right in pairwise(band)]
    size = band[0].style.size
    even = max(gaps) < STRETCHED_GAP * size and max(gaps) - min(gaps) < size / 8
    return not (even and len(band) > 2 and any(piece.text[0].islower() for piece in band))


def _stands_over_figures(band: Band, row: Band) -> bool:
    """Words with no label, in columns that held only figures."""
    figures = len(row) > 2 and all(piece.value for piece in row[2:])
    return figures and band[0].x0 > row[0].x1 and all(piece.text[0].isalpha() for piece in band)


def _heads_columns(band: Band) -> bool:
    """Years, bold names or many names below rows of figures begin another table."""
    if is_data(band):
        return False
    names = band[1:]
    return (
        all(p.style.bold for p in names)
        or len(names) > 2
        or any(is_period(p.text) or _YEAR_END.search(p.text) for p in names)
    )
