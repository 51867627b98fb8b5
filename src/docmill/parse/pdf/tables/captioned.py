"""Tables that a caption announces, and that rules of one length close above and below."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from docmill.parse.pdf.model import Area, Line
from docmill.parse.pdf.tables.pieces import is_caption
from docmill.parse.pdf.tables.ruling import SNAP, Rule

CAPTION_ABOVE = 6.0
"""In font sizes: a caption of several lines may start this far above its table."""
CAPTION_BELOW = 3.5
NARROWEST = 80.0
"""In points."""
PROSE_WIDTH = 0.8
"""As a share of the rules' length: a wider line of many words is prose, or a note."""
PROSE_WORDS = 9

_TABLE = re.compile(r"(?i:tab(?:le|\.)|tableau|tabelle|tabla|tabella)\s*[A-Z]?[-.]?[\dIVX]+\b")


def captions(lines: list[Line]) -> list[Line]:
    return [line for line in lines if line.text[0] == "T" and _TABLE.match(line.text)]


def areas(titles: list[Line], lines: list[Line], across: list[Rule]) -> Iterator[Area]:
    stacks: defaultdict[tuple[float, float], list[Rule]] = defaultdict(list)
    for rule in across:
        if rule.end - rule.start > NARROWEST:
            stacks[rule.start // (2 * SNAP), rule.end // (2 * SNAP)].append(rule)
    for stack in stacks.values():
        for area in _stretches(stack, lines):
            if any(_is_caption_of(title, area) for title in titles):
                yield area


def _stretches(stack: list[Rule], lines: list[Line]) -> list[Area]:
    found: list[Area] = []
    for top, bottom in pairwise(stack):
        area = Area(top.start, top.at, top.end, bottom.at)
        if any(area.holds(line) and _interrupts(line, area) for line in lines):
            continue
        if found and found[-1].y1 == top.at:
            found[-1].y1 = bottom.at
        else:
            found.append(area)
    return found


def _interrupts(line: Line, area: Area) -> bool:
    wide = line.x1 - line.x0 > PROSE_WIDTH * (area.x1 - area.x0)
    prose = wide and sum(word.isalpha() for word in line.text.split()) >= PROSE_WORDS
    return prose or is_caption(line.text)


def _is_caption_of(line: Line, area: Area) -> bool:
    size = line.style.size
    near = area.y0 - CAPTION_ABOVE * size < line.baseline < area.y1 + CAPTION_BELOW * size
    return near and line.shares_column(area)
