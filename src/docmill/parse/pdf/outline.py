"""Gives headings their levels: by bookmarks, else by numbering, else by how they look."""

import re
from itertools import pairwise
from typing import NamedTuple

from docmill.parse.pdf.model import Block, PageLayout, same_size

CENTRED_WITHIN = 0.02
"""As a share of the page's width."""
CENTRED_INSET = 0.2
"""A centred line starts at least this share of the width in; a full line is not centred."""

_DIVISIONS = {"part": 0, "chapter": 1, "appendix": 1, "annex": 1, "article": 2, "item": 2}
_DIVISIONS |= {"section": 3, "note": 3}
_ROMAN, _DECIMAL = 4, 5
_DIVISION = re.compile(rf"(?i:({'|'.join(_DIVISIONS)}))\s+(?:\d+[A-Z]?|[IVXL]+|[A-Z])\b")
_SECTION = re.compile(r"(\d{1,2}(?:\.\d{1,2})*|[A-Z](?:\.\d{1,2})+)\.?\s+(?=[^\W\da-z])")
_ROMAN_SECTION = re.compile(r"[IVX]{1,5}\.\s")


class _Heading(NamedTuple):
    block: Block
    bookmark: int
    """The level of its bookmark, or 0."""
    rank: int | None
    emphasis: tuple[bool, ...]


def numbering(text: str) -> int | None:
    """The rank of a heading's kind of number: "Part I" is above "Item 2", "3." and "3.1"."""
    if division := _DIVISION.match(text):
        return _DIVISIONS[division[1].casefold()]
    if section := _SECTION.match(text):
        return _DECIMAL + section[1].count(".")
    return _ROMAN if _ROMAN_SECTION.match(text) else None


def names_division(text: str) -> bool:
    """As "Item 4. Controls" does, and "Note 4 explains this" or "Part II ... 17" does not."""
    division = _DIVISION.match(text)
    if not division:
        return False
    title = text[division.end() :].lstrip(" .:-–—")
    return not title or (title[0].isupper() and not title[-1].isdigit())


def assign_levels(pages: list[PageLayout]) -> None:
    path: list[_Heading] = []
    for page in pages:
        for before, block in pairwise([None, *page.blocks]):
            if block is None or block.kind != "heading":
                continue
            heading = _Heading(block, block.level, numbering(block.text), _emphasis(block, page))
            if not (path and path[-1].block is before and _is_subtitle(heading, path[-1])):
                del path[_depth(heading, path) :]
            path.append(heading)
            block.level = len(path)


def _is_subtitle(heading: _Heading, above: _Heading) -> bool:
    """A heading right below its like must not close it, or no text would carry the first."""
    if heading.bookmark or heading.rank is not None:
        return False
    bare_number = _DIVISION.fullmatch(above.block.text.rstrip(".:"))
    return bool(bare_number) or not _is_larger(heading, above)


def _emphasis(block: Block, page: PageLayout) -> tuple[bool, ...]:
    centred = (
        abs(block.x0 + block.x1 - page.width) < 2 * CENTRED_WITHIN * page.width
        and block.x0 > CENTRED_INSET * page.width
    )
    capitals = block.text.isupper()
    return capitals and centred, block.style.bold, capitals, centred, not block.style.italic


def _depth(heading: _Heading, path: list[_Heading]) -> int:
    """How many of the open headings stay open above this one."""
    if heading.bookmark:
        parents = [i for i, above in enumerate(path) if 0 < above.bookmark < heading.bookmark]
        return parents[-1] + 1 if parents else 0
    if heading.rank is not None:
        for depth, above in enumerate(path):
            if above.rank == heading.rank and not _is_larger(above, heading):
                return depth
    depth = len(path)
    while depth and not _outranks(path[depth - 1], heading):
        depth -= 1
    return depth


def _is_larger(a: _Heading, b: _Heading) -> bool:
    return a.block.style.size > b.block.style.size and not same_size(a.block.style, b.block.style)


def _outranks(above: _Heading, heading: _Heading) -> bool:
    if above.rank is not None and heading.rank is not None and above.rank != heading.rank:
        return above.rank < heading.rank
    if _is_larger(heading, above):
        return False
    if above.bookmark or _is_larger(above, heading):
        return True
    # "Item 7" holds the plain headings after it, whereas "References" is a peer of "5 Results".
    if _is_division(above) != _is_division(heading):
        return _is_division(above)
    return above.emphasis > heading.emphasis


def _is_division(heading: _Heading) -> bool:
    return heading.rank is not None and heading.rank < _ROMAN
