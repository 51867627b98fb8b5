"""A page's strokes joined into whole rules, and rules that cross joined into frames."""

from bisect import bisect_left
from collections import defaultdict
from operator import attrgetter

from msgspec import Struct

from docmill.parse.pdf.model import Area, Rect

SNAP = 2.5
"""In points: strokes this close are one rule, as are the two halves of a double rule."""
SHORTEST = 5.0
"""In points: a shorter rule is a tick mark or a corner."""
HEAVIEST = 4.6
"""In points: a fill this thin holds no text, so it is a heavy rule."""
SLIVER = 0.9
"""In points: no cell's padding is thinner."""
MOST_RULES = 400
"""More rules in each direction make a map or graph paper, and crossing them is quadratic."""

_at = attrgetter("at")


class Rule(Struct, frozen=True, order=True, gc=False):
    at: float
    start: float
    end: float


class Frame(Area):
    across: list[Rule]
    down: list[Rule]


def heavy(fills: list[Rect]) -> list[Rect]:
    return [fill for fill in fills if fill[3] - fill[1] < HEAVIEST < (fill[2] - fill[0]) / 4]


def horizontal(strokes: list[Rect]) -> list[Rule]:
    return joined([((y0 + y1) / 2, x0, x1) for x0, y0, x1, y1 in strokes if x1 - x0 >= y1 - y0])


def vertical(strokes: list[Rect], fills: list[Rect]) -> list[Rule]:
    """Shaded rows from HTML end in slivers of padding, which look like rules but box nothing."""
    upright = [box for box in strokes if box[3] - box[1] > SHORTEST and box[2] - box[0] < SHORTEST]
    if not upright:
        return []
    if all(box[2] - box[0] > SLIVER for box in upright):
        ends = {(round(x1), round(y0), round(y1)) for _, y0, x1, y1 in fills}
        slivers = [(round(x0), round(y0), round(y1)) in ends for x0, y0, _, y1 in upright]
        if slivers[upright.index(min(upright))] and 2 * sum(slivers) > len(slivers):
            return []
    return joined([((x0 + x1) / 2, y0, y1) for x0, y0, x1, y1 in upright])


def joined(strokes: list[tuple[float, float, float]]) -> list[Rule]:
    """Sorted by `at`, which is exactly equal for rules on one line."""
    extents: defaultdict[float, list[tuple[float, float]]] = defaultdict(list)
    for at, start, end in strokes:
        extents[at].append((start, end))
    levels: list[tuple[float, list[tuple[float, float]]]] = []
    for at in sorted(extents):
        if levels and at - levels[-1][0] <= SNAP:
            levels[-1][1].extend(extents[at])
        else:
            levels.append((at, extents[at]))
    rules = []
    for at, parts in levels:
        parts.sort()
        start, end = parts[0]
        for low, high in parts:
            if low > end + SNAP:
                rules.append((at, start, end))
                start, end = low, high
            elif high > end:
                end = high
        rules.append((at, start, end))
    return [Rule(at, start, end) for at, start, end in rules if end - start > SHORTEST]


def between(rules: list[Rule], low: float, high: float) -> list[Rule]:
    return rules[bisect_left(rules, low, key=_at) : bisect_left(rules, high, key=_at)]


def frames(across: list[Rule], down: list[Rule]) -> list[Frame]:
    """Smallest first, so that a table is found before the box around it."""
    if min(len(across), len(down)) > MOST_RULES:
        return []
    leaders = {rule: rule for rule in across}

    def leader(rule: Rule) -> Rule:
        while leaders[rule] is not rule:
            leaders[rule] = leaders[leaders[rule]]
            rule = leaders[rule]
        return rule

    attached = []
    for post in down:
        near = between(across, post.start - SNAP, post.end + SNAP)
        crossed = [rule for rule in near if rule.start - SNAP <= post.at <= rule.end + SNAP]
        if crossed:
            attached.append((post, crossed[0]))
            root = leader(crossed[0])
            for rule in crossed:
                leaders[leader(rule)] = root
    groups: defaultdict[Rule, tuple[list[Rule], list[Rule]]] = defaultdict(lambda: ([], []))
    for rule in across:
        groups[leader(rule)][0].append(rule)
    for post, rule in attached:
        groups[leader(rule)][1].append(post)
    found = [_frame(*group) for group in groups.values() if group[1]]
    return sorted(found, key=lambda frame: (frame.x1 - frame.x0) * (frame.y1 - frame.y0))


def _frame(across: list[Rule], down: list[Rule]) -> Frame:
    x0, x1 = min(rule.start for rule in across), max(rule.end for rule in across)
    y0, y1 = min(rule.start for rule in down), max(rule.end for rule in down)
    return Frame(x0, y0, x1, y1, across, down)
