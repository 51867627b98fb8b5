"""Respells lines from the places of their glyphs, where the order of drawing or its spaces mislead.

That is so in right-to-left text and in letter-spaced titles. Distances are in font sizes.
"""

import re
import unicodedata
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from docmill.parse.pdf import marks
from docmill.parse.pdf.lines import CELL_GAP, WORD_GAP, on_one_baseline
from docmill.parse.pdf.model import Run, main_style

NO_WIDTH = 0.02
JOINED_LAM = 0.35
"""A lam that joins the next letter is narrower than this, and a lam-alef ligature is wider."""
LAM, ALEFS = "ل", "اأإآ"

_SPACED_OUT = re.compile(r" [^\W\d] [^\W\d] [^\W\d] [^\W\d]\b")
_LEFT_TO_RIGHT = re.compile(r"L(?:[LD., ]*[LD])?|D(?:,?D)*")
_RIGHT_TO_LEFT = re.compile(r"R(?:[RD., ]*R)?")


class _Cluster(NamedTuple):
    """A glyph with the characters that have no width of their own: marks, or ligature parts."""

    x0: float
    x1: float
    text: str


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and bool(marks.RIGHT_TO_LEFT.search(text))


def is_spaced_out(text: str) -> bool:
    """Letters with a space after each, as in "T I T L E"."""
    return 5 * text.count(" ") > 2 * len(text) and bool(_SPACED_OUT.search(" " + text))


def close_up(glyphs: list[Run]) -> str:
    """Of the gaps in letter-spaced text, only those clearly wider than the rest part words."""
    letters = [glyph for glyph in glyphs if not glyph.text.isspace()]
    gaps = [right.x0 - left.x1 for left, right in pairwise(letters)]
    usual, size = median_low(gaps), letters[0].style.size
    if usual > size / 2:  # Too far apart for a word: a row of options, or of column letters.
        return "".join(glyph.text for glyph in glyphs)
    return letters[0].text + "".join(
        " " * (gap > usual + WORD_GAP * size) + letter.text
        for gap, letter in zip(gaps, letters[1:], strict=True)
    )


def bidirectional_runs(glyphs: list[Run]) -> list[Run]:
    """One run for each stretch of a line, with its characters in the order of reading."""
    lines: list[list[Run]] = []
    for glyph in glyphs:
        if lines and on_one_baseline(lines[-1][0], glyph):
            lines[-1].append(glyph)
        else:
            lines.append([glyph])
    return [run for line in lines for run in _line_runs(line)]


def _line_runs(line: list[Run]) -> list[Run]:
    style = main_style(line)
    stretches: list[list[_Cluster]] = []
    edge = float("-inf")
    spaces = [(glyph.x0 + glyph.x1) / 2 for glyph in line if glyph.text.isspace()]
    for cluster in sorted(_clusters(line)):
        gap = (cluster.x0 - edge) / style.size
        if gap > CELL_GAP:
            stretches.append([])
        elif gap > WORD_GAP or (gap > 0 and any(edge < x < cluster.x0 for x in spaces)):
            stretches[-1].append(_Cluster(edge, cluster.x0, " "))
        stretches[-1].append(cluster)
        edge = max(edge, cluster.x1)
    top, bottom = min(glyph.y0 for glyph in line), max(glyph.y1 for glyph in line)
    runs = [
        Run(part[0].x0, top, part[-1].x1, bottom, _spell(part), line[0].baseline, style)
        for part in stretches
    ]
    return runs[::-1] if any(has_right_to_left(run.text) for run in runs) else runs


def _clusters(line: list[Run]) -> list[_Cluster]:
    clusters: list[_Cluster] = []
    held = ""
    for glyph, following in zip(line, [*line[1:], line[-1]], strict=True):
        size = glyph.style.size
        if glyph.text.isspace():
            continue
        if glyph.x1 - glyph.x0 > NO_WIDTH * size:
            clusters.append(_Cluster(glyph.x0, glyph.x1, glyph.text + held))
            held = ""
        elif glyph.text in ALEFS and following.text == LAM and not _awaits_alef(clusters, size):
            held = glyph.text  # The two letters of the ligature were reversed with the line.
        elif clusters:
            clusters[-1] = clusters[-1]._replace(text=clusters[-1].text + glyph.text)
        else:
            clusters.append(_Cluster(glyph.x0, glyph.x1, glyph.text))
    return clusters


def _awaits_alef(clusters: list[_Cluster], size: float) -> bool:
    return any(text == LAM and x1 - x0 > JOINED_LAM * size for x0, x1, text in clusters[-1:])


def _spell(clusters: list[_Cluster]) -> str:
    """From left to right as shown into the order of reading. Numbers keep their direction."""
    texts = [cluster.text for cluster in clusters]
    kinds = "".join([_kind(text[0]) for text in texts])
    right_to_left = kinds.count("R") > kinds.count("L") / 2
    if not right_to_left:
        for found in _RIGHT_TO_LEFT.finditer(kinds):
            start, end = found.span()
            texts[start:end] = [_spell(clusters[start:end]), *[""] * (end - start - 1)]
        return "".join(texts)
    for found in _LEFT_TO_RIGHT.finditer(kinds):
        texts[found.start() : found.end()] = texts[found.start() : found.end()][::-1]
    # Fonts may name the joined shapes of Arabic letters, which no one types into a search.
    return unicodedata.normalize("NFKC", "".join(reversed(texts)))


def _kind(character: str) -> str:
    """R and L for letters, D for digits, a comma for what may stand in a number, else a stop."""
    kinds = {"R": "R", "AL": "R", "L": "L", "EN": "D", "AN": "D", "CS": ",", "ES": ",", "WS": " "}
    return kinds.get(unicodedata.bidirectional(character), ".")
