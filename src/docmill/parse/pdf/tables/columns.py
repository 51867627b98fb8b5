"""Columns from the white space that runs down a table."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from itertools import accumulate, chain, compress, pairwise
from operator import ge

from msgspec.structs import replace

from docmill.parse.pdf.tables.cutting import words
from docmill.parse.pdf.tables.pieces import INTERLEAVED, Band, Piece
from docmill.parse.pdf.tables.values import CURRENCIES, is_value

MOST_COLUMNS = 100
"""More gaps than this are scattered labels. Only the widest count, which bounds the time."""
ALIGNED = 0.5
OVERREACH = 0.25
SET_APART = 0.55
"""All three in font sizes; the last is about two spaces."""

Extent = tuple[float, float]


def place(bands: list[Band]) -> list[Extent]:
    """Give each piece its columns, and return how far the text of each column reaches."""
    gutters = _gutters([band for band in bands if len(band) > 1])
    if len(gutters) > MOST_COLUMNS:
        gutters = sorted(sorted(gutters, key=lambda gutter: gutter[0] - gutter[1])[:MOST_COLUMNS])
    if crowded := [pair for pair in _assign(bands, gutters) if _are_amounts(*pair)]:
        for left, right in crowded:
            _add_gutter(gutters, left.x1, right.x0)
        _assign(bands, gutters)
    while (needless := _needless_gutter(bands, gutters)) is not None:
        del gutters[needless]
        _assign(bands, gutters)
    lefts, rights = [float("inf")] * (len(gutters) + 1), [0.0] * (len(gutters) + 1)
    for band in bands:
        for piece in band:
            if (column := piece.first) == piece.last:
                if piece.x0 < lefts[column]:
                    lefts[column] = piece.x0
                if piece.x1 > rights[column]:
                    rights[column] = piece.x1
    return list(zip(lefts, rights, strict=True))


def _gutters(bands: list[Band]) -> list[Extent]:
    """Each gap in a band votes for its emptiest stretch, which needs more votes than crossings."""
    steps: defaultdict[int, int] = defaultdict(int)
    gaps = []
    for band in bands:
        end = None
        for piece in band:
            start = round(piece.x0)
            if end is not None and end < start:
                gaps.append((end, start))
            end = round(piece.x1)
            steps[start] += 1
            steps[end] -= 1
    xs = sorted(steps)
    stretches = list(pairwise(xs))
    crossings = list(accumulate(map(steps.__getitem__, xs)))
    # The fewest crossings rank first, and among those the widest.
    ranks = [count + 1 / (1 + b - a) for count, (a, b) in zip(crossings, stretches, strict=False)]
    places = {x: index for index, x in enumerate(xs)}
    votes = [0] * len(xs)
    for left, right in gaps:
        first = places[left]
        votes[ranks.index(min(ranks[first : places[right]]), first)] += 1
    return list(compress(stretches, map(ge, votes, crossings)))


def _are_amounts(left: Piece, right: Piece) -> bool:
    """Two sums or two shares are two cells, however many lines of a header cross between them."""
    if not (left.value and right.value):
        return False
    return left.text[0] == right.text[0] in CURRENCIES or left.text[-1] == right.text[-1] == "%"


def _add_gutter(gutters: list[Extent], x0: float, x1: float) -> None:
    is_new = x0 < x1 and not any(left <= x1 and x0 <= right for left, right in gutters)
    if is_new and len(gutters) < MOST_COLUMNS:
        insort(gutters, (x0, x1))


def _assign(bands: list[Band], gutters: list[Extent]) -> list[tuple[Piece, Piece]]:
    """Returns the figures and their neighbours that are left in one column."""
    crowded = []
    middles = [(left + right) / 2 for left, right in gutters]
    for band in bands:
        before = None
        for piece in band:
            first, last = bisect_right(middles, piece.start), bisect_left(middles, piece.x1)
            # Reaching into a gutter, or just over it, is not crossing it.
            if last > first and piece.x1 < gutters[last - 1][1] + OVERREACH * piece.style.size:
                last -= 1
            if last > first and piece.start > gutters[first][0] - OVERREACH * piece.style.size:
                first += 1
            piece.first, piece.last = first, last if last > first else first
            if before and before.last >= first and (before.value or piece.value):
                # A figure has its cell to itself, though its neighbour overhangs.
                if piece.last > before.last:
                    piece.first = before.last + 1
                elif before.first < first:
                    before.last = first - 1
                else:
                    crowded.append((before, piece))
            before = piece
    return crowded


def _needless_gutter(bands: list[Band], gutters: list[Extent]) -> int | None:
    """Two columns that never both have text in one band are one, aligned in two ways."""
    needed, used = set(), set()
    for band in bands:
        used.update([piece.first for piece in band if piece.first == piece.last])
        needed.update([a.last for a, b in pairwise(band) if a.last + 1 == b.first])
        if len(needed) == len(gutters) < len(used):
            return None
    for above, below in pairwise(bands):
        # A label that is centred beside several rows has a baseline of its own.
        if below[0].baseline - above[0].baseline < INTERLEAVED * above[0].style.size:
            both = sorted({piece.first for piece in above + below if piece.first == piece.last})
            needed.update([a for a, b in pairwise(both) if a + 1 == b])
    needless = [
        index
        for index in range(len(gutters))
        if index not in needed or index not in used or index + 1 not in used
    ]
    return min(needless, key=lambda i: (i in needed, gutters[i][1] - gutters[i][0]), default=None)


def parted(piece: Piece, columns: list[Extent]) -> list[Piece]:
    """Cells of narrow columns may be a mere space apart. Then each lines up with its column."""
    if piece.first == piece.last or " " not in piece.text:
        return [piece]
    parts: list[Piece] = []
    at = piece.first
    for word in chain.from_iterable(map(words, piece.runs or [piece])):
        if parts and at < piece.last and word.x0 + word.x1 > columns[at][1] + columns[at + 1][0]:
            at += 1
        if parts and parts[-1].first == at:
            parts[-1].text += f" {word.text}"
            parts[-1].x1, parts[-1].value = word.x1, is_value(parts[-1].text)
        else:
            text, value = word.text, is_value(word.text)
            parts.append(replace(piece, x0=word.x0, x1=word.x1, text=text, value=value, runs=()))
            parts[-1].first = parts[-1].last = at
    if at < piece.last:
        return [piece]
    if piece.runs and all(b.x0 - a.x1 > SET_APART * a.style.size for a, b in pairwise(parts)):
        return parts
    shifts = [(p.x0 - columns[p.first][0], p.x1 - columns[p.first][1]) for p in parts]
    misfit = min(
        max(abs(left) for left, _ in shifts),
        max(abs(right) for _, right in shifts),
        max(abs(left + right) / 2 for left, right in shifts),
    )
    if any(part.value and len(part.text) > 1 for part in parts):
        misfit = max(min(abs(left), abs(right), abs(left + right) / 2) for left, right in shifts)
    return parts if misfit < ALIGNED * piece.style.size else [piece]
