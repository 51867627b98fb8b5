"""Quick measurements of a grey picture, which spare Tesseract most of what is not text."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from docmill.parse.pdf.model import Rect

Ink = NDArray[np.bool_]

MOST_PIXELS = 16_000_000
"""A larger picture is read at a lower resolution."""
LONGEST_SIDE = 30_000
"""Tesseract's coordinates have 16 bits."""
LEAST_CONTRAST = 40
STRIPS = 8
"""Lines are sought in this many upright strips, so that columns and a slope do not blur them."""
LINE_PIXELS = 5
STROKES_PER_HEIGHT = 1.5
"""Each row of a line of text crosses at least this many strokes in a length of its height."""
SOLID = 0.65
"""Letters fill less of their line than this; the bars of a chart fill more."""
STEEPEST, LEAST_SKEW = 15.0, 0.3
"""In degrees."""
SKEW_SAMPLE = 20_000
RULE_SHAPE = 12
"""A rule is this many times as long as it is thick."""


def capped(scale: float, width: float, height: float) -> float:
    return min(scale, math.sqrt(MOST_PIXELS / (width * height)), LONGEST_SIDE / max(width, height))


def paper(picture: Image) -> int:
    counts = np.cumsum(picture.histogram())
    return int(np.searchsorted(counts, counts[-1] / 2))


def of(picture: Image) -> Ink:
    """Where the picture differs clearly from its paper, be that light or dark."""
    distance = np.abs(np.arange(256) - paper(picture))
    strongest = distance[np.flatnonzero(picture.histogram())].max()
    marked = distance > max(LEAST_CONTRAST, 0.4 * strongest)
    return np.asarray(picture.point(marked.astype(int).tolist())).view(np.bool_)


def text_share(ink: Ink) -> tuple[float, int]:
    """The share of the ink that lies in level lines of text, and the most lines in one strip."""
    textual = most_lines = 0
    for strip in np.array_split(ink, STRIPS, axis=1):
        amounts = np.count_nonzero(strip, axis=1)
        strokes = np.count_nonzero(strip[:, 1:] > strip[:, :-1], axis=1)
        lines = 0
        for top, bottom in _stretches(amounts > 0.03 * amounts.max()):
            if not LINE_PIXELS <= bottom - top <= max(strip.shape[1], len(ink) / STRIPS):
                continue
            length = np.count_nonzero(strip[top:bottom].any(axis=0))
            amount, crossed = int(amounts[top:bottom].sum()), strokes[top:bottom].sum()
            if crossed >= STROKES_PER_HEIGHT * length and amount < SOLID * length * (bottom - top):
                textual += amount
                lines += 1
        most_lines = max(most_lines, lines)
    return textual / max(int(np.count_nonzero(ink)), 1), most_lines


def skew(ink: Ink) -> float:
    """Degrees by which lines slope clockwise, whichever side of the page is up."""
    points = np.flatnonzero(ink)
    if not len(points):
        return 0.0
    sample = np.random.default_rng(0).choice(points, SKEW_SAMPLE)
    y, x = np.divmod(sample, ink.shape[1])
    band = max(max(ink.shape) / 800, 2)

    def sharpness(degrees: float) -> float:
        sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
        profiles = (
            np.bincount(((along - along.min()) / band).astype(int))
            for along in (y * cosine - x * sine, x * cosine + y * sine)
        )
        return max(float(np.square(np.diff(p, prepend=0, append=0)).sum()) for p in profiles)

    rough = max(np.arange(-STEEPEST, STEEPEST + 0.1, 0.5).tolist(), key=sharpness)
    best: float = max((rough + np.arange(-0.4, 0.45, 0.1)).tolist(), key=sharpness)
    return best if abs(best) >= LEAST_SKEW and sharpness(best) > 1.15 * sharpness(0) else 0.0


def take_rules(ink: Ink, shortest: int) -> list[Rect]:
    """Finds the level and upright rules, and rubs them out of `ink`."""
    rules = _level_rules(ink, shortest)
    rules += [(x0, y0, x1, y1) for y0, x0, y1, x1 in _level_rules(ink.T, shortest)]
    for rule in rules:
        ink[window(rule, 1)] = False
    return rules


def window(rect: Rect, margin: float = 0) -> tuple[slice, slice]:
    x0, y0, x1, y1 = rect
    return (
        slice(max(int(y0 - margin), 0), max(math.ceil(y1 + margin), 0)),
        slice(max(int(x0 - margin), 0), max(math.ceil(x1 + margin), 0)),
    )


def stroke_width(ink: Ink) -> float:
    edges = np.count_nonzero(ink[:, 1:] != ink[:, :-1]) + np.count_nonzero(ink[1:] != ink[:-1])
    return 2 * int(np.count_nonzero(ink)) / max(int(edges), 1)


def _level_rules(ink: Ink, shortest: int) -> list[Rect]:
    width = ink.shape[1] + 1
    spans = _stretches(np.pad(ink, ((0, 0), (0, 1))).ravel(), shortest)
    done: list[Rect] = []
    growing: list[Rect] = []
    for start, end in spans:
        y, x0 = divmod(start, width)
        rule: Rect = x0, y, x0 + end - start, y + 1
        others = []
        for other in growing:
            if other[3] < y:
                done.append(other)
            elif other[0] < rule[2] and rule[0] < other[2]:
                rule = min(other[0], rule[0]), min(other[1], rule[1]), max(other[2], rule[2]), y + 1
            else:
                others.append(other)
        growing = [*others, rule]
    return [
        (x0, y0, x1, y1)
        for x0, y0, x1, y1 in done + growing
        if y1 - y0 < min((x1 - x0) / RULE_SHAPE, shortest / 6)
    ]


def _stretches(marks: Ink, shortest: int = 1) -> list[list[int]]:
    spans = np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2)
    found: list[list[int]] = spans[spans[:, 1] - spans[:, 0] >= shortest].tolist()
    return found
