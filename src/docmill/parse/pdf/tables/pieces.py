"""Lines into pieces, each within one cell, and pieces into bands. Distances are in font sizes."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import TypeVar

from docmill.parse.pdf import marks
from docmill.parse.pdf.lines import RAISED_SIZE, line_of
from docmill.parse.pdf.model import Line, Run

BAND_SLACK = 0.4
"""Baselines this close are one band."""
MARK_SLACK = 0.6
"""The same, after smaller text, which may be a raised mark."""
INTERLEAVED = 0.85
"""Bands this close overlap, as when a figure is centred beside two lines."""
BLANK_LINE = 1.9
"""A wider step between bands leaves an empty line."""
PROSE_WIDTH = 13.0
"""A wider line is running text rather than a label."""
MIDDLE = 0.3
"""The middle of a line's letters is this far above its baseline."""
RUN_GAP = 0.6
"""Runs this far apart may be two cells, though they were near enough to make one line."""
WORD_GAP = 1.0
"""A wider gap between runs parts two cells, unless it follows a bullet."""
MARK_GAP = 1.5
FIXED_WIDTH = 0.6
"""The width of every letter in typewriter fonts."""
THIN_SPACE = 0.4
"""Digits this close may be groups of one number, as in 12 500."""

CURRENCIES = frozenset(["$", "€", "£", "¥", "₹", "US$", "($", "$(", "$ ("])
CLOSERS = frozenset(["%", ")", ")%", "%)", ") %", "% )"])
CONTINUED = re.compile(r"(?i)[(—–-]\s*cont(?:inued|'d|\.)[^.]{0,30}$|^continued\b.{0,20}$")
_NUMBER = r"[-–−+±<>~(\[]{0,2}[$€£¥₹]? ?[-–−(]?(?:\d{1,3}(?: \d{3})+|\.?\d)[\d,.]*[%)\]]{0,2}"
_VALUE = re.compile(
    rf"(?:{_NUMBER} ?(?:[%)*†‡x{marks.RAISED_DIGITS}]+|\(\w\)|[kKmMB]|bn|bps|pts)?"
    r"|[$€£¥]? ?[-–—−]{1,3} ?%?|[†‡#]|(?i:n[./]?[am]\.?))"
)
_PERIOD = re.compile(
    rf"(?:19|20)\d\d(?:[-–/]\d\d(?:\d\d)?)? ?(?:\(\w\)|[*{marks.RAISED_DIGITS}]+)?"
)
_LEADER = re.compile(r"[.·…_=-](?:(?<![=-]) ?(?:[.·…_] ?){3,}|(?<=…)…+|(?<=[=-])[=-]{4,})")
"""It opens with a class of characters, which the matcher scans for quickly."""
_NUMBERS = re.compile(rf"{_NUMBER}(?: +(?:{_NUMBER}|[$—–]))+|[—–](?: +[$—–])+|[)%]+ +[$€£]")
_EXHIBIT = re.compile(r"Exhibit [A-Z]?[-.]?\d[\d.]*$")
_PLAIN_WORDS = re.compile(r"(?:[A-Za-z][A-Za-z,:()]*+ ?)++")
_WORD = re.compile(r"\S+")
_PHRASE = re.compile(r"\S+(?: {1,2}\S+)*")
_GROUPED = re.compile(r"[-–−(]?\d{1,3}(?: \d{3})+(?:[.,]\d+)?\)?|\S+")
_NARROW = frozenset(" .,:;'()[]iljtfr-")

_RAISE = str.maketrans("0123456789", marks.RAISED_DIGITS)

_by_left = attrgetter("x0")
_by_baseline = attrgetter("baseline")
Text = TypeVar("Text", bound=Run)


class Piece(Run):
    value: bool
    """It is a number, or a mark that stands for one."""
    first: int = 0
    last: int = 0
    """The columns that it covers."""

    @property
    def middle(self) -> float:
        return self.baseline - MIDDLE * self.style.size


Band = list[Piece]


def is_value(text: str) -> bool:
    return _VALUE.fullmatch(text) is not None


def is_caption(text: str) -> bool:
    return bool(marks.CAPTION.match(text) or _EXHIBIT.match(text))


def is_long(text: Run) -> bool:
    return text.x1 - text.x0 > PROSE_WIDTH * text.style.size


def is_period(text: str) -> bool:
    return _PERIOD.fullmatch(text) is not None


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


def is_spaced_out(line: Line) -> bool:
    """Typewritten tables and dot leaders set a whole row as one string."""
    text = line.runs[0].text
    return "   " in text or "...." in line.text or ". . . ." in line.text


def band_of(lines: list[Line], walls: Sequence[float] = ()) -> Band:
    """The pieces of lines that share a baseline. `walls` are the vertical rules that cross it."""
    band: Band = []
    sign: Run | None = None
    for line in lines:
        for part in (line,) if len(line.text) < 2 else _parts(line, walls):
            text, x0 = part.text, part.x0
            if sign:
                if (
                    text in CURRENCIES
                    or text[0].isalpha()
                    or (walls and _walled_off(sign, part, walls))
                ):
                    band.append(_piece(sign, sign.text, sign.x0))
                else:
                    text, x0 = sign.text + text, sign.x0
                sign = None
            if text in CURRENCIES:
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
            else:
                band.append(_piece(part, text, x0))
    if sign:
        band.append(_piece(sign, sign.text, sign.x0))
    return band


def _walled_off(sign: Run, part: Run, walls: Sequence[float]) -> bool:
    return any(sign.x1 < x < part.x0 - sign.style.size for x in walls)


def _is_note_mark(part: Run, before: Piece) -> bool:
    """Raised marks are often drawn apart from the text that they follow."""
    size = before.style.size
    small = part.style.size < RAISED_SIZE * size
    return small and part.baseline < before.baseline - 1 and part.x0 - before.x1 < MARK_GAP * size


def _piece(part: Run, text: str, x0: float) -> Piece:
    value = _VALUE.fullmatch(text) is not None
    if value and " " in text:
        text = re.sub(r"(?<=[$€£¥(]) | (?=[%)])", "", text)
    return Piece(x0, part.y0, part.x1, part.y1, text, part.baseline, part.style, value)


def _parts(line: Line, walls: Sequence[float]) -> Sequence[Run]:
    text = line.text
    inner = _inside(line, walls) if walls else ()
    if not inner and (
        (" " not in text and not _LEADER.search(text))
        or (len(line.runs) == 1 and _PLAIN_WORDS.fullmatch(line.runs[0].text))
    ):
        return (line,)
    if len(line.runs) == 1:
        return _cut(line, line.runs[0].text, inner)
    groups = [[line.runs[0]]]
    for left, right in pairwise(line.runs):
        if _parts_runs(left, right, inner):
            groups.append([])
        groups[-1].append(right)
    parts = [line_of(group, line.order) for group in groups] if len(groups) > 1 else [line]
    return [
        cut
        for part in parts
        for cut in _cut(part, part.runs[0].text if len(part.runs) == 1 else part.text, inner)
    ]


def _inside(part: Run, walls: Sequence[float]) -> list[float]:
    return [x for x in walls if part.x0 + 1 < x < part.x1 - 1]


def _parts_runs(left: Run, right: Run, walls: Sequence[float]) -> bool:
    gap = (right.x0 - left.x1) / right.style.size
    if gap > 0 and any(left.x1 - 1 <= x <= right.x0 + 1 for x in walls):
        return True
    if gap < THIN_SPACE:
        return False
    before, after = left.text.strip(), right.text.strip()
    if is_value(before) and is_value(after):
        return True
    if gap > RUN_GAP and (after in CURRENCIES or is_value(after)):
        return True
    return gap > WORD_GAP and not marks.starts_item(f"{before} x")


def _cut(part: Run, raw: str, walls: Sequence[float]) -> Sequence[Run]:
    """Cut one string at leaders, wide spaces, rules, and between numbers."""
    raw = raw.rstrip()
    plain = _LEADER.sub(lambda leader: " " * max(3, len(leader[0])), raw)
    walls = walls and _inside(part, walls)
    if not (walls or "   " in plain or _NUMBERS.fullmatch(plain)) or is_value(part.text):
        return (part,)
    return _split(part, raw.ljust(len(plain)), plain, walls)


def words(piece: Piece) -> list[Run]:
    return _split(piece, piece.text, piece.text, (), _WORD)


def _split(
    part: Run, raw: str, plain: str, walls: Sequence[float], unit: re.Pattern[str] = _PHRASE
) -> list[Run]:
    # Positions inside a string are estimates.
    even = abs((part.x1 - part.x0) / len(raw) / part.style.size - FIXED_WIDTH) < 0.02
    ends = [0, *accumulate(1 if c in _NARROW and not even else 2 for c in raw)]
    edges = [part.x0 + (part.x1 - part.x0) * end / ends[-1] for end in ends]
    extents: list[tuple[int, int]] = []
    for phrase in unit.finditer(plain):
        start, stop = phrase.span()
        if _NUMBERS.fullmatch(phrase[0]):
            extents += [word.span() for word in _GROUPED.finditer(plain, start, stop)]
            continue
        for word in _WORD.finditer(plain, start, stop):
            at = word.start()
            if at > start and any(abs(x - edges[at]) < part.style.size for x in walls):
                extents.append((start, at - 1))
                start = at
        extents.append((start, stop))
    texts = [(edges[a], edges[b], " ".join(plain[a:b].split())) for a, b in extents]
    return [Run(a, part.y0, b, part.y1, text, part.baseline, part.style) for a, b, text in texts]
