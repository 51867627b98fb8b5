"""The rows that expectations look at: one for each document, and one for each block."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from docmill.blocks import Block
from docmill.ir import Box, Document

Row = dict[str, Any]

# Replacement and private-use characters, unmapped glyphs, and UTF-8 read as Windows-1252.
# One class of characters opens it, which the matcher scans for quickly.
GARBLED = re.compile(
    r"[\ufffd\ue000-\uf8ff(ÂÃâ]"
    r"(?:(?<![(ÂÃâ])|(?<=\()cid:\d+\)|(?<=[ÂÃ])[\xa1-\xbf]|(?<=â)€.)"
)
# After this many pieces are found missing, the verdict is clear, and each search is costly.
MOST_SEARCHES = 200


def document_row(document: Document, blocks: Sequence[Block]) -> Row:
    text = _squeezed("".join([piece for piece, _ in _pieces(document)]))
    boxes = list(_boxes(document)) + [box for block in blocks for box in block.boxes]
    pages = {page.number for page in document.pages}
    return {
        "format": document.format,
        "title": document.title,
        "pages": len(pages),
        "blocks": len(blocks),
        "headings": sum(element.kind == "heading" for element in document.elements),
        "tables": sum(element.table is not None for element in document.elements),
        "characters": len(text),
        "garbled_share": sum(map(len, GARBLED.findall(text))) / max(1, len(text)),
        "broken_pages": sum(b.page not in pages or b.x0 > b.x1 or b.y0 > b.y1 for b in boxes),
        "broken_order": _broken_order(document, blocks),
        "lost_characters": lost_characters(document, blocks),
    }


def block_rows(blocks: Sequence[Block]) -> list[Row]:
    return [
        {
            "type": block.type,
            "text": block.text,
            "characters": len(block.text),
            "heading": " > ".join(block.heading_path),
            "page_start": block.page_start,
            "page_end": block.page_end,
        }
        for block in blocks
    ]


def lost_characters(document: Document, blocks: Sequence[Block]) -> int:
    """Body text must recur in order. Headings and column names may stand anywhere."""
    written = _squeezed("".join([block.text for block in blocks]))
    headings = {heading for block in blocks for heading in block.heading_path}
    lost: list[int] = []
    cursor = 0
    for piece, in_order in _pieces(document):
        wanted = _squeezed(piece)
        if len(lost) >= MOST_SEARCHES:
            break
        if not in_order and piece in headings:
            continue
        found = written.find(wanted, cursor)
        if found < 0 and (in_order or wanted not in written):
            lost.append(len(wanted))
        elif in_order:
            cursor = found + len(wanted)
    return sum(lost)


def _pieces(document: Document) -> Iterator[tuple[str, bool]]:
    for element in document.elements:
        if element.kind != "furniture":
            yield element.text, element.kind != "heading"
            if table := element.table:
                for at, row in enumerate(table.rows):
                    yield from ((cell, at >= table.header_rows) for cell in row if cell)


def _squeezed(text: str) -> str:
    """Without white space, and without the colon that a column's name may lose."""
    return "".join(text.split()).replace(":", "")


def _boxes(document: Document) -> Iterator[Box]:
    for element in document.elements:
        yield from element.boxes
        if element.table:
            yield from element.table.row_boxes


def _broken_order(document: Document, blocks: Sequence[Block]) -> int:
    """Pages, the pages within an element, and the blocks' sections all run forwards."""
    sequences = [
        [page.number for page in document.pages],
        [block.section for block in blocks],
        *([box.page for box in element.boxes] for element in document.elements),
    ]
    return sum(a > b for sequence in sequences for a, b in pairwise(sequence))
