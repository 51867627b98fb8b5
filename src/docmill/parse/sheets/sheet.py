"""A sheet as every reader hands it over: the text of its cells, and their merges."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from docmill.ir import Element, Span
from docmill.pulse import beat

BEAT_EVERY = 2_000

_NUMBER = re.compile(r"[-+−($€£¥\s]*\d[\d.,'\s]*+(?:E[-+]\d+)?[%)$€£¥\s]*")
_PERIOD = re.compile(
    r"(?:(?:19|20)\d\d(?:-\d\d|([./-])\d\d?\1\d\d?)?|\d\d?([./-])\d\d?\2(?:19|20)?\d\d)"
    r"(?:[ T][\d:.]+Z?)?"
)


def is_value(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text) or _PERIOD.fullmatch(text))


def is_figure(text: str) -> bool:
    """A number that is not a year, and so would not name a column."""
    return bool(_NUMBER.fullmatch(text)) and not _PERIOD.fullmatch(text)


def has_word(text: str) -> bool:
    return any(map(str.isalnum, text))


def column_letters(column: int) -> str:
    before, letter = divmod(column - 1, 26)
    return (column_letters(before) if before else "") + chr(ord("A") + letter)


def is_labels(row: dict[int, str]) -> bool:
    """Whether a row could be a header. "Name:" beside its value is a line of a form."""
    cells = list(row.values())
    if cells and cells[0].endswith(":") and not cells[-1].endswith(":"):
        return False
    return not any(map(is_figure, cells))


@dataclass
class Sheet:
    name: str
    rows: dict[int, dict[int, str]] = field(default_factory=dict)
    """Only the cells that show something, by row and then column, both from 1."""
    merges: dict[int, list[Span]] = field(default_factory=dict)
    """By their top row."""
    bold_rows: set[int] = field(default_factory=set)
    """Rows whose every cell is bold, or that the file declares to be a table's header."""
    comments: dict[tuple[int, int], str] = field(default_factory=dict)
    figures: list[Element] = field(default_factory=list)
    hidden: bool = False
    uncalculated: int = 0
    """How many formulas have no stored result."""

    def add_row(self, number: int, cells: dict[int, str], bold: bool = False) -> None:
        if cells:
            self.rows.setdefault(number, {}).update(cells)
            if bold:
                self.bold_rows.add(number)
            if len(self.rows) % BEAT_EVERY == 0:
                beat()

    def add_merge(self, merge: Span) -> None:
        """Call it once the cells are in: a merge with no text changes nothing."""
        if merge.column in self.rows.get(merge.row, ()):
            self.merges.setdefault(merge.row, []).append(merge)

    def columns(self, numbers: list[int]) -> set[int]:
        return {column for number in numbers for column in self.rows[number]}

    def bands(self) -> Iterator[list[int]]:
        """Runs of rows with no empty row between them."""
        band: list[int] = []
        reach = 0
        for number in sorted(self.rows):
            if band and number > reach:
                yield band
                band = []
            band.append(number)
            reach = max(reach, number + 1, *(number + m.rows for m in self.merges.get(number, ())))
        if band:
            yield band

    def cut(self, numbers: list[int], edge: int) -> "Sheet":
        """Moves these rows' cells, from column `edge` on, to a sheet of their own."""
        part = Sheet(self.name, bold_rows=self.bold_rows)
        for number in numbers:
            row = self.rows[number]
            part.rows[number] = {column: row.pop(column) for column in list(row) if column >= edge}
            if not row:
                del self.rows[number]
            for merge in self.merges.pop(number, ()):
                (part if merge.column >= edge else self).add_merge(merge)
        return part
