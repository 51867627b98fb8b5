"""Labelled blocks into elements, with paragraphs joined over columns and pages."""

import re

from docmill import ir
from docmill.parse.pdf import marks
from docmill.parse.pdf.model import Block, PageLayout, same_size, shown_box
from docmill.parse.pdf.wrapping import Unwrapper

FULL_LINE = 14.0
"""In font sizes: a single line that is narrower did not wrap."""
LIST_INDENT = 0.8
"""In font sizes: an item that stands this much further in is nested."""

_ABBREVIATION = re.compile(r"(?:\w\.\w|\b(?:Inc|Corp|Ltd|Co|etc))\.$")


def build(pages: list[PageLayout]) -> list[ir.Element]:
    unwrapper = Unwrapper(b.text for page in pages for b in page.blocks if b.kind != "heading")
    elements = []
    for chain in _chains(pages):
        block, page = chain[0]
        if block.rows and block.kind != "furniture":
            elements += [
                ir.Element(kind="paragraph", text=row.text, boxes=[shown_box(row, page)])
                for row in block.rows
            ]
        else:
            elements.append(_element(chain, unwrapper))
    return elements


def _chains(pages: list[PageLayout]) -> list[list[tuple[Block, PageLayout]]]:
    """The blocks of each element. What interrupts a paragraph comes after the whole of it."""
    chains: list[list[tuple[Block, PageLayout]]] = []
    chain: list[tuple[Block, PageLayout]] = []
    indents: list[float] = []
    for page in pages:
        for block in page.blocks:
            if block.kind in ("furniture", "footnote", "figure") or block.sideways:
                chains.append([(block, page)])
            elif chain and _continues(*chain[-1], block, page):
                chain.append((block, page))
            else:
                chain = [(block, page)]
                chains.append(chain)
                _nest(block, indents)
    return chains


def _continues(last: Block, last_page: PageLayout, block: Block, page: PageLayout) -> bool:
    """Whether a sentence that broke off at the foot of a column goes on in this block."""
    next_column = page is last_page and block.x0 >= last.x1 and block.y0 < last.y1
    if not (next_column or page.number == last_page.number + 1):
        return False
    if block.kind != "paragraph" or last.kind not in ("paragraph", "list_item"):
        return False
    if block.is_region or last.is_region or not same_size(last.style, block.style):
        return False
    abbreviated = block.text[0].islower() and _ABBREVIATION.search(last.text[-6:])
    if (marks.ends_sentence(last.text) and not abbreviated) or marks.CAPTION.match(block.text):
        return False
    wrapped = last.line_count > 1 or last.x1 - last.x0 > FULL_LINE * last.style.size
    if block.text[0].islower():
        return wrapped
    alike = last.style == block.style and not (last.ends_short or block.indented)
    return alike and last.line_count > 1 and (block.line_count > 1 or block.text.endswith("."))


def _nest(block: Block, indents: list[float]) -> None:
    """Set a list item's depth from the indents of the items that are open above it."""
    if block.kind != "list_item":
        indents.clear()
        return
    step = LIST_INDENT * block.style.size
    if indents and block.x0 - indents[-1] > FULL_LINE * block.style.size:
        indents.clear()  # The list goes on in the next column.
    while indents and block.x0 < indents[-1] + step:
        indents.pop()
    block.level = len(indents)
    indents.append(block.x0)


def _element(chain: list[tuple[Block, PageLayout]], unwrapper: Unwrapper) -> ir.Element:
    first = chain[0][0]
    if first.picture:
        first.cover(first.picture)
    parts, boxes = [], []
    for block, page in chain:
        parts.append(unwrapper.unwrap(block.text))
        boxes.append(shown_box(block, page))
    if first.kind == "list_item" and (bullet := marks.BULLET.match(parts[0])):
        parts[0] = parts[0][bullet.end() :] or parts[0]
    if first.kind == "heading":
        parts[0] = unwrapper.mend_splits(parts[0])
    starts, length = [], 0
    for index, following in enumerate(parts[1:]):
        parts[index] = unwrapper.line_end(parts[index], following)
        length += len(parts[index])
        starts.append(length)
    return ir.Element(
        kind=first.kind,
        text="".join(parts),
        level=first.level,
        boxes=boxes,
        box_starts=starts,
        table=first.table,
    )
