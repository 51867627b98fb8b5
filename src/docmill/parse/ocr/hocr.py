"""Tesseract's hOCR into runs, in pixels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from lxml import etree

from docmill.parse.ocr import ink
from docmill.parse.pdf.model import Rect, Run, Style

EM = 1.07
"""A font's size over the height from its descenders to its ascenders."""
ASCENT, DESCENT = 0.85, 0.25
SIZE_NOISE = 0.17
"""Sizes measured on lines of one font differ by up to this share."""
BOLD_STROKE = 1.25
NOISE_CONFIDENCE = 0.4
"""A line that reads worse than this is a drawing, a stain or a signature."""
SPACELESS = re.compile("[\u2e80-\u9fff\uff00-\uffef]+")


@dataclass(slots=True)
class Word:
    text: str
    box: Rect
    baseline: float
    confidence: float


@dataclass(slots=True)
class TextLine:
    words: list[Word]
    size: float
    sideways: bool


def lines(hocr: bytes) -> list[TextLine]:
    root = etree.fromstring(hocr, etree.XMLParser(resolve_entities=False, recover=True))
    found = []
    for paragraph in root.iterfind(".//{*}p"):
        own = [line for element in paragraph if (line := _line(element)).words]
        _even_sizes(own)
        found += own
    return found


def confidence(text: list[TextLine]) -> float:
    """The mean over characters. Lines that are not upright count as unread."""
    weights = [(len(w.text), w.confidence * (not x.sideways)) for x in text for w in x.words]
    return sum(n * value for n, value in weights) / max(sum(n for n, _ in weights), 1)


def runs(text: list[TextLine], marks: ink.Ink) -> list[Run]:
    text = [line for line in text if confidence([line]) >= NOISE_CONFIDENCE]
    _even_sizes(text)
    for line in text:
        if len(line.words) > 1 and _is_bullet(line.words[0], line.size, marks):
            line.words[0].text = "•"
    weights = [
        median(ink.stroke_width(marks[ink.window(word.box, 1)]) for word in line.words) / line.size
        for line in text
    ]
    usual = median(weights) if weights else 0
    return [
        run
        for line, weight in zip(text, weights, strict=True)
        for run in _line_runs(line, Style(line.size, bold=weight > BOLD_STROKE * usual))
    ]


def _is_bullet(word: Word, size: float, marks: ink.Ink) -> bool:
    """Tesseract knows no bullet, and writes "e", "¢" or "©" for one."""
    spot = marks[ink.window(word.box)]
    narrow, wide = sorted(spot.shape)
    is_dot = size / 6 < narrow <= wide < min(1.4 * narrow, 0.6 * size)
    return len(word.text) == 1 and is_dot and bool(spot.mean() > ink.SOLID)


def _line(element: etree._Element) -> TextLine:
    facts = _facts(element)
    left, top, right, bottom = facts["bbox"]
    slope, offset = facts.get("baseline", (0, 0))
    words = []
    for child in element:
        if text := "".join(map(str, child.itertext())).strip():
            own = _facts(child)
            x0, y0, x1, y1 = own["bbox"]
            baseline = bottom + offset + slope * ((x0 + x1) / 2 - left)
            words.append(Word(text, (x0, y0, x1, y1), baseline, own["x_wconf"][0] / 100))
    size = facts.get("x_size", [bottom - top])[0]
    tall = sum(len(word.text) for word in words) > 2 and bottom - top > 1.2 * (right - left)
    return TextLine(words, EM * max(size, 1), tall or "textangle" in facts)


def _facts(element: etree._Element) -> dict[str, list[float]]:
    entries = (entry.split() for entry in element.get("title", "").split(";"))
    return {name: [float(value) for value in values] for name, *values in entries}


def _even_sizes(text: list[TextLine]) -> None:
    """The layout code takes a change of size for a new paragraph or a heading."""
    if text:
        usual = median(line.size for line in text for _ in line.words)
        for line in text:
            if abs(line.size - usual) < SIZE_NOISE * usual:
                line.size = usual


def _line_runs(line: TextLine, style: Style) -> Iterator[Run]:
    run, size = None, style.size
    for word in line.words:
        x0, _, x1, _ = word.box
        # Tesseract cuts Chinese and Japanese into words, with boxes that are often far off.
        if run and SPACELESS.fullmatch(run.text[-2] + word.text[0]) and x0 - run.x1 < 2 * size:
            run.text, run.x1 = f"{run.text[:-1]}{word.text} ", max(run.x1, x1)
            continue
        top, bottom = word.baseline - ASCENT * size, word.baseline + DESCENT * size
        if run:
            yield run
        run = Run(x0, top, x1, bottom, word.text + " ", word.baseline, style)
    if run:
        yield run
