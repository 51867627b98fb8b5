"""Blocks that follow the document: never across a heading, and tables apart from prose."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from docmill.blocks import Block, BlockType
from docmill.extract.budget import Budget
from docmill.extract.packing import Joint, pack, rank
from docmill.extract.sections import Section, boxes_between, sections
from docmill.extract.splitting import Piece, split
from docmill.extract.tables import table_blocks
from docmill.ir import Document, Element

# A line or two above a table ("In millions") says nothing alone, and belongs to the table.
LEAD_IN_SHARE = 5


class Run(NamedTuple):
    """The pieces of text between two headings, tables or figures."""

    texts: list[str]
    sizes: list[int]
    ranks: list[tuple[int, int, int]]
    room: int


Grouping = Callable[[Run], list[range]]


def by_structure(run: Run) -> list[range]:
    return pack(run.sizes, run.ranks, run.room)


def extract(document: Document, budget: Budget, grouping: Grouping = by_structure) -> list[Block]:
    return [b for section in sections(document, budget) for b in _blocks(section, budget, grouping)]


def _blocks(section: Section, budget: Budget, grouping: Grouping) -> Iterator[Block]:
    prose: list[Element] = []
    for element in section.elements:
        if element.table:
            lead_in = _take_lead_in(prose, budget)
            yield from _text_blocks(prose, section, budget, grouping)
            yield from table_blocks(element, lead_in, section, budget)
        elif element.kind == "figure":
            yield from _text_blocks(prose, section, budget, grouping)
            yield from _text_blocks([element], section, budget, grouping)
        else:
            prose.append(element)
            continue
        prose = []
    yield from _text_blocks(prose, section, budget, grouping)


def _take_lead_in(prose: list[Element], budget: Budget) -> list[Element]:
    room = budget.tokens // LEAD_IN_SHARE
    lead_in: list[Element] = []
    while prose and prose[-1].kind in ("paragraph", "heading"):
        room -= budget.size(prose[-1].text) + 1
        if room < 0:
            break
        lead_in.insert(0, prose.pop())
    return lead_in


def _text_blocks(
    elements: Sequence[Element], section: Section, budget: Budget, grouping: Grouping
) -> Iterator[Block]:
    pieces = [
        (at, piece)
        for at, element in enumerate(elements)
        for piece in split(element.text, _joint(elements, at), budget, section.room - 1)
    ]
    sizes = [piece.size + (piece.start == 0) for _, piece in pieces]  # one for the line break
    texts = [elements[at].text[piece.start : piece.end] for at, piece in pieces]
    ranks = [rank(piece.joint, text) for (_, piece), text in zip(pieces, texts, strict=True)]
    for run in grouping(Run(texts, sizes, ranks, section.room)):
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
