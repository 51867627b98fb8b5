"""Reading order: the order of drawing, repaired where the page shows it to be wrong."""

from collections import defaultdict
from itertools import accumulate, pairwise
from operator import attrgetter

from docmill.parse.pdf import marks
from docmill.parse.pdf.lines import on_one_baseline
from docmill.parse.pdf.model import Block, Line

PROSE_WORDS = 5
"""A line with this many words is running text rather than a cell."""
PROSE_IDEOGRAPHS = 12
GUTTER_LINES = 4
"""So many pairs of prose lines, side by side, show two columns that were drawn across."""
COLUMN_LINES = 3
LATE_BLOCKS = 2
LATE_SHARE = 0.1
MOST_BLOCKS = 300
"""A page with more is a map or a chart. It keeps its order, since the repair is quadratic."""


def is_prose(line: Line) -> bool:
    text = line.text
    if not text.isascii() and marks.is_unspaced(text[0]):
        return len(text) >= PROSE_IDEOGRAPHS
    return text.count(" ") >= PROSE_WORDS - 1


def untangle_columns(lines: list[Line]) -> list[Line]:
    """Where columns of prose were drawn a line of each at a time, put them one after the other."""
    gutters: defaultdict[int, list[Line]] = defaultdict(list)
    for left, right in pairwise(lines):
        if (
            left.x1 < right.x0
            and is_prose(right)
            and is_prose(left)
            and on_one_baseline(left, right)
        ):
            gutters[round(right.x0)] += left, right
    for gutter, pairs in sorted(gutters.items()):
        if len(pairs) >= 2 * GUTTER_LINES:
            lines = _part_at(lines, gutter - pairs[0].style.size / 2, pairs)
    return lines


def _part_at(lines: list[Line], gutter: float, pairs: list[Line]) -> list[Line]:
    paired = {id(line) for line in pairs}
    stretches: list[list[Line]] = [[]]
    for line in lines:
        if line.x0 < gutter < line.x1:
            stretches += [line], []
        else:
            stretches[-1].append(line)
    for stretch in stretches:
        # In a table of long cells, short ones outnumber them.
        if 2 * sum(map(is_prose, stretch)) > len(stretch) and paired & set(map(id, stretch)):
            stretch.sort(key=lambda line: line.x0 >= gutter)
    lines = [line for stretch in stretches for line in stretch]
    for order, line in enumerate(lines):
        line.order = order
    return lines


def repair(blocks: list[Block]) -> list[Block]:
    """Keep the order of drawing, except that a block waits for what stands above it."""
    if len(blocks) > MOST_BLOCKS or all(a.y1 < b.y0 for a, b in pairwise(blocks)):
        return blocks
    waiting = dict(enumerate(blocks))
    ordered: list[Block] = []

    def place(index: int) -> None:
        block = waiting.pop(index)
        middle = (block.y0 + block.y1) / 2
        higher = [(i, other) for i, other in waiting.items() if other.y0 < block.y1]
        for i, other in higher:
            if i in waiting and _precedes(other, block, middle):
                place(i)
        ordered.append(block)

    for index in _drawn_early_last(blocks):
        if index in waiting:
            place(index)
    return ordered


def is_scrambled(drawn: list[Block]) -> bool:
    """Whether the drawing often goes back up a column, as the text boxes of a slide do."""
    if len(drawn) > MOST_BLOCKS:
        return False
    top = min(drawn, key=attrgetter("y0"), default=None)
    late = sum(
        any(
            block.y1 < other.y0 and (block is top or block.shares_column(other))
            for other in drawn[1:index]  # A footer may well be drawn first.
        )
        for index, block in enumerate(drawn)
    )
    return late >= max(LATE_BLOCKS, LATE_SHARE * len(drawn))


def by_position(blocks: list[Block]) -> list[Block]:
    """Cut at the widest gutter that runs all the way down, or else at the widest gap across."""
    for extent in (attrgetter("x0", "x1"), attrgetter("y0", "y1")):
        blocks = sorted(blocks, key=extent)
        ends = accumulate((extent(block)[1] for block in blocks), max)
        gaps = [extent(block)[0] - end for block, end in zip(blocks[1:], ends, strict=False)]
        if gaps and max(gaps) > 0:
            cut = gaps.index(max(gaps)) + 1
            return by_position(blocks[:cut]) + by_position(blocks[cut:])
    return blocks


def _precedes(other: Block, block: Block, middle: float) -> bool:
    if other.shares_column(block):
        return other.y1 < middle and other.y0 < block.y0
    return (
        other.x1 <= block.x0
        and other.y1 > block.y0
        and min(other.line_count, block.line_count) >= COLUMN_LINES
        and not marks.RIGHT_TO_LEFT.match(block.text)
    )


def _drawn_early_last(blocks: list[Block]) -> list[int]:
    """What lies below all else comes last, or a footer drawn first would pull its column ahead."""
    lowest_top = max((block.y0 for block in blocks), default=0)
    feet = {i for i, block in enumerate(blocks) if block.y1 > lowest_top and block.line_count == 1}
    return sorted(range(len(blocks)), key=feet.__contains__)
