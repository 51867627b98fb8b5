"""Runs into lines. Distances are in font sizes."""

import re
from math import floor
from operator import attrgetter

from docmill.parse.pdf import marks
from docmill.parse.pdf.model import Line, Run, Style, main_style

WORD_GAP = 0.15
CELL_GAP = 1.0
"""A wider gap parts two cells or columns."""
LABEL_GAP = 8.0
"""A bullet or a number may stand this far from its text."""
BASELINE_SLACK = 0.55
"""Superscripts and subscripts lie within this of the baseline."""
HIGHEST_MARK = 0.8
"""A small mark that touches the text may be raised this far."""
RAISED_BY = 0.2
RAISED_SIZE = 0.87
OVERPRINT_SHIFT = 0.15
"""Text drawn again within this distance is a bold or shadow effect."""
UNIFORM_SHARE = 0.85

_text_of = attrgetter("text")
_RAISE = str.maketrans("0123456789", marks.RAISED_DIGITS)
_ENDS_IN_WORD = re.compile(r"[^\W\d]{3}$")


def assemble(runs: list[Run]) -> list[Line]:
    groups: list[list[Run]] = []
    group: list[Run] = []
    for run in _without_overprints(runs):
        if group and _continues(group, run):
            group.append(run)
        else:
            groups.append(group := [run])
    return [line_of(group, order) for order, group in enumerate(groups)]


def on_one_baseline(a: Run, b: Run) -> bool:
    shift = abs(a.baseline - b.baseline)
    return shift < BASELINE_SLACK * a.style.size or shift < BASELINE_SLACK * b.style.size


def _without_overprints(runs: list[Run]) -> list[Run]:
    kept: list[Run] = []
    seen: dict[tuple[str, int, int], Run] = {}
    for run in runs:
        size = run.style.size
        square = run.text.rstrip(), floor(run.x0 / size), floor(run.baseline / size)
        first = seen.setdefault(square, run)
        # A copy that falls just into the next square is still found, as the run before.
        if first is run and kept and kept[-1].text[0] == run.text[0]:
            first = kept[-1]
        if first is run or not _overprints(first, run):
            kept.append(run)
    return kept


def _overprints(first: Run, run: Run) -> bool:
    shift = OVERPRINT_SHIFT * run.style.size
    return (
        abs(first.x0 - run.x0) < shift
        and abs(first.baseline - run.baseline) < shift
        and first.text.rstrip() == run.text.rstrip()
    )


def _continues(group: list[Run], run: Run) -> bool:
    last, size = group[-1], run.style.size
    if last.style.size > size:
        size = last.style.size
    if abs(last.baseline - run.baseline) >= BASELINE_SLACK * size and (
        last.style is run.style or not _is_high_mark(last, run)
    ):
        return False
    reach = CELL_GAP * size
    gap = run.x0 - last.x1
    if gap < reach:
        # Right-to-left text goes on at the other end.
        return last.x0 - run.x1 < reach
    return (
        len(group) <= 2
        and gap < LABEL_GAP * run.style.size
        and not marks.AMOUNT.fullmatch(run.text)
        and bool(marks.LABEL.fullmatch("".join(map(_text_of, group)).rstrip()))
    )


def _is_high_mark(left: Run, right: Run) -> bool:
    mark, text = (left, right) if left.style.size < right.style.size else (right, left)
    size = text.style.size
    return (
        mark.style.size < RAISED_SIZE * size
        and 0 < text.baseline - mark.baseline < HIGHEST_MARK * size
        and abs(right.x0 - left.x1) < CELL_GAP * size / 2
    )


def line_of(runs: list[Run], order: int) -> Line:
    first = runs[0]
    text, style = first.text.rstrip(), first.style
    line = Line(first.x0, first.y0, first.x1, first.y1, text, first.baseline, style, runs, order)
    if len(runs) > 1:
        mixed = False
        for run in runs:
            line.cover(run)
            mixed = mixed or run.style is not style
        if mixed:
            line.style = style = main_style(runs)
            line.baseline = _baseline_of(style, runs)
            line.uniform = _is_uniform(line)
        line.text = _text(line)
    if "  " in line.text:
        line.text = " ".join(line.text.split())
    return line


def _baseline_of(style: Style, runs: list[Run]) -> float:
    return next(run.baseline for run in runs if run.style is style)


def _is_uniform(line: Line) -> bool:
    """A change of size alone does not count: small capitals and note marks are made that way."""
    alike = characters = 0
    for run in line.runs:
        characters += len(run.text)
        if run.style.look == line.style.look:
            alike += len(run.text)
    return alike >= UNIFORM_SHARE * characters


def _text(line: Line) -> str:
    size = line.style.size
    parts: list[str] = []
    last = line.runs[0]
    for run in line.runs:
        text = run.text
        apart = run.x0 - last.x1 > WORD_GAP * size or last.x0 - run.x1 > WORD_GAP * size
        if run.baseline < line.baseline and _is_raised(run, line) and not text.rstrip().isalpha():
            # A note mark must change neither the number nor the word that it follows.
            text = text.translate(_RAISE) + ("" if parts else " ")
            apart = apart or bool(_ENDS_IN_WORD.search(last.text[-3:]))
        if parts and apart and parts[-1][-1] != " ":
            parts.append(" ")
        parts.append(text)
        last = run
    return "".join(parts).rstrip()


def _is_raised(run: Run, line: Line) -> bool:
    size = line.style.size
    return line.baseline - run.baseline > RAISED_BY * size and run.style.size < RAISED_SIZE * size
