"""Headings that are only styled lines, as in company filings and pages saved from Word."""

import re
from collections import Counter
from typing import NamedTuple

from lxml import etree

from docmill.ir import Element

MAX_HEADING_CHARS = 150
MAX_SENTENCE_WORDS = 8
LARGER = 1.15
MAX_LEVEL = 6

_POINTS = {"pt": 1.0, "px": 0.75}
_FONT_TAG_POINTS = {"1": 7.5, "2": 10.0, "3": 12.0, "4": 13.5, "5": 18.0, "6": 24.0, "7": 36.0}
_SIZE = re.compile(r"font(?:-size)?\s*:[^;]*?(?<![\d.])(\d{1,3}(?:\.\d+)?)(pt|px)")
_WEIGHT = re.compile(r"font(?:-weight\s*:\s*(\w+)|\s*:[^;]*?(bold))")
_BOLD = {"bold", "bolder", "600", "700", "800", "900"}
_DIVISIONS = (re.compile(r"part [IVX]+\b", re.I), re.compile(r"item \d+[A-Z]?\b", re.I))


class Look(NamedTuple):
    size: float = 12.0
    bold: bool = False
    italic: bool = False


def look_of(node: etree._Element, outer: Look) -> Look:
    size, bold, italic = outer
    style = node.get("style", "").lower()
    if node.tag == "font":
        size = _FONT_TAG_POINTS.get(node.get("size", ""), size)
    if found := _SIZE.search(style):
        size = float(found[1]) * _POINTS[found[2]]
    bold |= node.tag in ("b", "strong")
    if found := _WEIGHT.search(style):
        bold = (found[1] or found[2]) in _BOLD
    return Look(size, bold, italic or node.tag in ("i", "em") or "italic" in style)


def promote_headings(elements: list[Element], looks: list[tuple[Element, Look]]) -> None:
    """A page that has real headings below its title is taken at its word."""
    tagged = sum(element.kind == "heading" for element in elements)
    if tagged > 1 or not looks:
        return
    sizes: Counter[float] = Counter()
    for element, look in looks:
        sizes[look.size] += len(element.text)
    body_size = sizes.most_common(1)[0][0]
    found = [
        (element, _rank(element.text, look))
        for element, look in looks
        if element.kind == "paragraph"
        and element is not elements[-1]
        and (look.bold or look.size >= body_size * LARGER)
        and _reads_as_title(element.text)
    ]
    # A heading lies below the open headings that outrank it, so a cover's many sizes cost nothing.
    open_ranks: list[tuple[float, ...]] = []
    for element, rank in found:
        open_ranks = [*(above for above in open_ranks if above < rank), rank]
        element.kind, element.level = "heading", min(tagged + len(open_ranks), MAX_LEVEL)
        element.text = " ".join(element.text.split())


def _division(text: str) -> int:
    return next((at for at, name in enumerate(_DIVISIONS) if name.match(text)), len(_DIVISIONS))


def _rank(text: str, look: Look) -> tuple[float, ...]:
    if (division := _division(text)) < len(_DIVISIONS):
        return (division,)
    return division, -look.size, not text.isupper(), look.italic


def _reads_as_title(text: str) -> bool:
    if len(text) > MAX_HEADING_CHARS or text.startswith("(") or not any(map(str.isalpha, text)):
        return False
    if _division(text) < len(_DIVISIONS):
        return True
    is_sentence = text.endswith((".", "!")) and len(text.split()) > MAX_SENTENCE_WORDS
    return not is_sentence and not text.endswith((",", ";"))
