"""Cuts a line that runs over several cells into its parts. Distances are in font sizes."""

import re
from collections.abc import Sequence
from itertools import pairwise, starmap

from docmill.parse.pdf import marks, widths
from docmill.parse.pdf.lines import line_of
from docmill.parse.pdf.model import Line, Run
from docmill.parse.pdf.tables.values import CURRENCIES, are_values, is_value

PROSE_WIDTH = 13.0
"""A wider line is running text rather than a label."""
RUN_GAP = 0.6
"""Runs this far apart may be two cells, though they were near enough to make one line."""
WORD_GAP = 1.0
"""A wider gap between runs parts two cells, unless it follows a bullet."""
PADDING = 0.75
"""The same, between phrases that read as cells."""
THIN_SPACE = 0.4
"""Digits this close may be groups of one number, as in 12 500."""

_LEADER = re.compile(r"[.·…_=-](?:(?<![=-]) ?(?:[.·…_] ?){3,}|(?<=…)…+|(?<=[=-])[=-]{4,})")
"""It opens with a class of characters, which the matcher scans for quickly."""
_NEXT_CELLS_SIGN = (" $", ".$", ")$", " £")
"""Not the euro's, which many languages put behind the number."""
_PLAIN_WORDS = re.compile(r"(?:[A-Za-z][A-Za-z,:()]*+ ?)++")
_WORD = re.compile(r"\S+")
_PHRASE = re.compile(r"\S+(?: {1,2}\S+)*")
_GROUPED = re.compile(r"[-–−(]?\d{1,3}(?: \d{3})+(?:[.,]\d+)?\)?|\S*[\d)](?=\$)|\S+")


def is_long(text: Run) -> bool:
    return text.x1 - text.x0 > PROSE_WIDTH * text.style.size


def is_spaced_out(line: Line) -> bool:
    """Typewritten tables, dot leaders and cells with little padding make a row one line."""
    if "   " in line.runs[0].text or "...." in line.text or ". . . ." in line.text:
        return True
    return len(line.runs) > 1 and any(starmap(_are_close_cells, pairwise(line.runs)))


def parts(line: Line, walls: Sequence[float]) -> Sequence[Run]:
    """`walls` are the vertical rules at the line's height."""
    text = line.text
    inner = _inside(line, walls) if walls else ()
    if not inner and (
        (" " not in text and text[-1] != "$" and not _LEADER.search(text))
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
    found = [line_of(group, line.order) for group in groups] if len(groups) > 1 else [line]
    return [
        cut
        for part in found
        for cut in _cut(part, part.runs[0].text if len(part.runs) == 1 else part.text, inner)
    ]


def words(run: Run) -> list[Run]:
    text = run.text.rstrip()
    return _split(run, text, text, (), _WORD)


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
    if gap > RUN_GAP and (after in CURRENCIES or is_value(after) or are_values(after)):
        return True
    if gap > WORD_GAP and not marks.starts_item(f"{before} x"):
        return True
    return _are_close_cells(left, right)


def _are_close_cells(left: Run, right: Run) -> bool:
    """Not a number before its clause, or a sentence with a gap in it."""
    return (
        right.x0 - left.x1 > PADDING * left.style.size
        and left.style is right.style
        and (right.text[0].isupper() or right.text[0] in "0123456789%(")
        and not (is_long(left) or marks.ends_sentence(left.text))
        and (not is_long(right) or left.text[0] in CURRENCIES)
        and not marks.LABEL.fullmatch(left.text.rstrip())
    )


def _cut(part: Run, raw: str, walls: Sequence[float]) -> Sequence[Run]:
    """Cut one string at leaders, wide spaces, rules, and between numbers."""
    raw = raw.rstrip()
    plain = _LEADER.sub(lambda leader: " " * max(3, len(leader[0])), raw)
    if raw.endswith(_NEXT_CELLS_SIGN):
        raw, plain = (f"{text[:-1]}   {text[-1]}" for text in (raw, plain))
    walls = walls and _inside(part, walls)
    if not (walls or "   " in plain or are_values(plain)) or is_value(part.text):
        return (part,)
    return _split(part, raw.ljust(len(plain)), plain, walls)


def _split(
    part: Run, raw: str, plain: str, walls: Sequence[float], unit: re.Pattern[str] = _PHRASE
) -> list[Run]:
    edges = widths.edges(part, raw)
    extents: list[tuple[int, int]] = []
    for phrase in unit.finditer(plain):
        start, stop = phrase.span()
        if are_values(phrase[0]):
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
