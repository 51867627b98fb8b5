"""Lines into pieces, each within one cell, and pieces into bands. Distances are in font sizes."""

import re
from collections.abc import Sequence
from operator import attrgetter
from typing import TypeVar

from docmill.parse.pdf import marks
from docmill.parse.pdf.lines import RAISED_SIZE
from docmill.parse.pdf.model import Line, Run
from docmill.parse.pdf.tables import cutting
from docmill.parse.pdf.tables.values import CLOSERS, CURRENCIES, is_period, is_value

BAND_SLACK = 0.4
"""Baselines this close are one band."""
MARK_SLACK = 0.6
"""The same, after smaller text, which may be a raised mark."""
INTERLEAVED = 0.85
"""Bands this close overlap, as when a figure is centred beside two lines."""
BLANK_LINE = 1.9
"""A wider step between bands leaves an empty line."""
MIDDLE = 0.3
"""The middle of a line's letters is this far above its baseline."""
MARK_GAP = 1.5

CONTINUED = re.compile(r"(?i)[(—–-]\s*cont(?:inued|'d|\.)[^.]{0,30}$|^continued\b.{0,20}$")
_EXHIBIT = re.compile(r"Exhibit [A-Z]?[-.]?\d[\d.]*$")
_RAISE = str.maketrans("0123456789", marks.RAISED_DIGITS)

_by_left = attrgetter("x0")
_by_baseline = attrgetter("baseline")
Text = TypeVar("Text", bound=Run)


class Piece(Run):
    value: bool
    """It is a number, or a mark that stands for one."""
    start: float
    """Where it begins without its currency sign, which may stand anywhere in the gutter."""
    order: int
    """Its line's place in the order of drawing."""
    first: int = 0
    last: int = 0
    """The columns that it covers."""
    runs: Sequence[Run] = ()
    """Set if it was drawn as several phrases, which tells just where each of them stands."""

    @property
    def middle(self) -> float:
        return self.baseline - MIDDLE * self.style.size


Band = list[Piece]


def is_caption(text: str) -> bool:
    return bool(marks.CAPTION.match(text) or _EXHIBIT.match(text))


def is_data(band: Sequence[Piece]) -> bool:
    """It has a figure beyond its label, and not just the years that head columns."""
    for piece in band[len(band) > 1 :]:
        if piece.value and piece.text != "#" and not is_period(piece.text):
            return True
    return False


def banded(texts: Sequence[Text]) -> list[list[Text]]:
    bands: list[list[Text]] = []
    top = size = float("-inf")
    for text in sorted(texts, key=_by_baseline):
        own = text.style.size
        if text.baseline - top > (
            MARK_SLACK * own if size < RAISED_SIZE * own else BAND_SLACK * size
        ):
            bands.append([text])
            top, size = text.baseline, own
        else:
            bands[-1].append(text)
    for band in bands:
        if len(band) > 1:
            band.sort(key=_by_left)
    return bands


def band_of(lines: list[Line], walls: Sequence[float] = ()) -> Band:
    """The pieces of lines that share a baseline. `walls` are the vertical rules that cross it."""
    band: Band = []
    sign: Run | None = None
    signs_trail = lines[-1].text.endswith(" $")  # as in Canadian French
    for line in lines:
        for part in (line,) if len(line.text) < 2 else cutting.parts(line, walls):
            text = part.text
            if sign and _is_sign_of(sign, part, walls):
                leading, sign = sign, None
                if text.endswith(f" {leading.text}") and text.count(" ") == 1:
                    part, sign = cutting.words(part)  # Where signs lead, that is the next figure's.
                band.append(_piece(part, line, leading))
                continue
            if sign:
                band.append(_piece(sign, line))
                sign = None
            if text in CURRENCIES:
                if signs_trail and band and band[-1].value:
                    band[-1].text += f" {text}"
                else:
                    sign = part
            elif text in CLOSERS and band and band[-1].value:
                band[-1].text += text
            elif (
                band
                and part.style is not band[-1].style
                and not walls
                and _is_note_mark(part, band[-1])
            ):
                band[-1].text += " " + text.translate(_RAISE)
                band[-1].runs = ()
            else:
                band.append(_piece(part, line))
    if sign:
        band.append(_piece(sign, lines[-1]))
    return band


def _is_sign_of(sign: Run, part: Run, walls: Sequence[float]) -> bool:
    if part.text in CURRENCIES or part.text in CLOSERS or part.text[0].isalpha():
        return False
    return not (walls and any(sign.x1 < x < part.x0 - sign.style.size for x in walls))


def _is_note_mark(part: Run, before: Piece) -> bool:
    """Raised marks are often drawn apart from the text that they follow."""
    size = before.style.size
    small = part.style.size < RAISED_SIZE * size
    return small and part.baseline < before.baseline - 1 and part.x0 - before.x1 < MARK_GAP * size


def _piece(part: Run, line: Line, sign: Run | None = None) -> Piece:
    text, x0 = (sign.text + part.text, sign.x0) if sign else (part.text, part.x0)
    value = is_value(text)
    if value and " " in text:
        text = re.sub(r"(?<=[$£¥(]) |(?<=^€) | (?=[%)])", "", text)
    piece = Piece(
        x0, part.y0, part.x1, part.y1, text, part.baseline, part.style, value, part.x0, line.order
    )
    if (
        not value
        and isinstance(part, Line)
        and len(part.runs) > 1
        and " ".join([run.text for run in part.runs]).split() == text.split()
    ):
        piece.runs = part.runs
    return piece
