"""Blocks that follow the document: never across a heading, and tables apart from prose."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from docmill.blocks import Block, BlockType
from docmill.extract.budget import Budget
from docmill.extract.packing import Joint, pack, rank
from docmill.extract.sections import Section, boxes_between, sections
from docmill.extract.splitting import Piece, split
from docmill.extract.tables import table_blocks
from docmill.ir import Document, Element

# A line or two above a table ("In millions") says nothing alone, and belongs to the table.
LEAD_IN_SHARE = 5


def extract(document: Document, budget: Budget) -> list[Block]:
    return [block for section in sections(document, budget) for block in _blocks(section, budget)]


def _blocks(section: Section, budget: Budget) -> Iterator[Block]:
    prose: list[Element] = []
    for element in section.elements:
        if element.table:
            lead_in = _take_lead_in(prose, budget)
            yield from _text_blocks(prose, section, budget)
            yield from table_blocks(element, lead_in, section, budget)
        elif element.kind == "figure":
            yield from _text_blocks(prose, section, budget)
            yield from _text_blocks([element], section, budget)
        else:
            prose.append(element)
            continue
        prose = []
    yield from _text_blocks(prose, section, budget)


def _take_lead_in(prose: list[Element], budget: Budget) -> list[Element]:
    room = budget.tokens // LEAD_IN_SHARE
    lead_in: list[Element] = []
    while prose and prose[-1].kind in ("paragraph", "heading"):
        room -= budget.size(prose[-1].text) + 1
        if room < 0:
            break
        lead_in.insert(0, prose.pop())
    return lead_in


def _text_blocks(elements: Sequence[Element], section: Section, budget: Budget) -> Iterator[Block]:
    pieces = [
        (at, piece)
        for at, element in enumerate(elements)
        for piece in split(element.text, _joint(elements, at), budget, section.room - 1)
    ]
    sizes = [piece.size + (piece.start == 0) for _, piece in pieces]  # one for the line break
    ranks = [rank(p.joint, elements[at].text[p.start : p.end]) for at, p in pieces]
    for run in pack(sizes, ranks, section.room):
        parts = [
            (elements[at], *_extent([piece for _, piece in group]))
            for at, group in groupby(pieces[run.start : run.stop], key=lambda pair: pair[0])
        ]
        if text := "\n".join(element.text[start:end] for element, start, end in parts).strip():
            boxes = [box for part in parts for box in boxes_between(*part)]
            yield section.block(_type(parts, len(text)), text, text, boxes)


def _joint(elements: Sequence[Element], at: int) -> Joint:
    """A list stays with the sentence that introduces it, and a stray heading with what follows."""
    before = elements[at - 1]
    bound = elements[at].kind == "list_item" or before.kind == "heading" or before.text[-1] == ":"
    return Joint.LIST if bound else Joint.PARAGRAPH


def _extent(pieces: list[Piece]) -> tuple[int, int]:
    return pieces[0].start, pieces[-1].end


def _type(parts: list[tuple[Element, int, int]], length: int) -> BlockType:
    if parts[0][0].kind == "figure":
        return "figure"
    listed = sum(end - start for element, start, end in parts if element.kind == "list_item")
    return "list" if 2 * listed > length else "prose"
