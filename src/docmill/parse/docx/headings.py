"""Headings of a document whose author made them with bold or larger type, not with styles."""

import re
from collections import Counter
from typing import NamedTuple

from docmill.ir import Element
from docmill.parse.docx.styles import Look, Styles
from docmill.parse.docx.tags import W, child, value
from docmill.parse.ooxml import Node

MAX_CHARS = 120
LARGER = 1.15
MAX_STACKED = 3
"""More short bold lines than this in a row are a cover, an address or a list of names."""
MAX_LEVEL = 6

_NUMBER = re.compile(r"\d{1,3}(?:\.\d{1,3})*(?=[.)]?\s)")
_DIVISION = re.compile(r"(?:part|chapter|article|schedule|appendix|annex)\s+\w{1,5}\b", re.I)
_NOT_A_TITLE = re.compile(r"^(?:table|figure|fig\.) ?\d|[,;!]$|\w:\s+\d|\t\d+$|_{3}", re.I)


class Line(NamedTuple):
    element: Element
    node: Node


class _Rank(NamedTuple):
    """Sorts the more prominent first."""

    smallness: int
    is_not_division: bool
    number_depth: int
    is_mixed_case: bool


def guess_headings(elements: list[Element], lines: list[Line], styles: Styles) -> bool:
    """Changes `lines` in place, and says whether any became a heading."""
    styled = sum(element.kind == "heading" for element in elements)
    if styled > 1:  # one may be the title, over headings made by hand
        return False
    looks = [_looks(line.node, styles) for line in lines]
    usual: Counter[Look] = Counter()
    for line, counts in zip(lines, looks, strict=True):
        # Where prose is scarce, titles could outweigh it, but they do not end as sentences do.
        usual.update(counts if not _has_title_shape(line.element) else dict.fromkeys(counts, 1))
    if not usual:
        return False
    body = max(usual, key=lambda look: (usual[look], not look.bold, -look.size))
    ranks = {
        id(line.element): _rank(line.element, counts)
        for line, counts in zip(lines, looks, strict=True)
        if counts and _has_title_shape(line.element) and all(_stands_out(k, body) for k in counts)
    }
    found = _with_text_below(elements, ranks)
    above: list[_Rank] = []
    for element in found:
        rank = ranks[id(element)]
        above = [*(outer for outer in above if outer < rank), rank]
        element.kind, element.level = "heading", min(styled + len(above), MAX_LEVEL)
        element.text = " ".join(element.text.split())
    return bool(found)


def _looks(paragraph: Node, styles: Styles) -> Counter[Look]:
    """How many letters are set in each way."""
    style_id = value(paragraph, "pPr", "pStyle")
    counts: Counter[Look] = Counter()
    for run in paragraph.iter(W + "r"):
        text = "".join(piece.text or "" for piece in run.iterchildren(W + "t"))
        if letters := sum(map(str.isalpha, text)):
            counts[styles.look(style_id, child(run, "rPr"))] += letters
    return counts


def _has_title_shape(element: Element) -> bool:
    text = element.text
    is_sentence = text.endswith((".", "。")) and not (text.isupper() or _NUMBER.match(text))
    is_bullet = element.kind == "list_item" and not (_NUMBER.match(text) or _is_lettered(text))
    is_short = len(text) <= MAX_CHARS and text.count("\n") < 2
    return is_short and not (is_sentence or is_bullet or _NOT_A_TITLE.search(text))


def _is_lettered(text: str) -> bool:
    return bool(re.match(r"\(?\w{1,4}[.)] ", text) or _DIVISION.match(text))


def _stands_out(look: Look, body: Look) -> bool:
    is_bolder = look.bold and not body.bold and look.size * LARGER >= body.size
    return is_bolder or look.size >= body.size * LARGER


def _rank(element: Element, looks: Counter[Look]) -> _Rank:
    number = _NUMBER.match(element.text)
    depth = number[0].count(".") + 1 if number else 0
    size = looks.most_common(1)[0][0].size
    is_mixed_case = not number and not element.text.isupper()
    return _Rank(-size, not _DIVISION.match(element.text), depth, is_mixed_case)


def _with_text_below(elements: list[Element], ranks: dict[int, _Rank]) -> list[Element]:
    found: list[Element] = []
    stack: list[Element] = []
    for element in elements:
        if id(element) in ranks:
            stack.append(element)
        elif element.kind != "footnote":
            found += stack if len(stack) <= MAX_STACKED else stack[-1:]
            stack = []
    return found
