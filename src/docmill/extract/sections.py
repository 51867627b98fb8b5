"""A document as runs of elements under their headings, and where parts of them lie."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from docmill.blocks import Block, BlockType
from docmill.extract.budget import Budget
from docmill.ir import Box, Document, Element

# Headings further up would make every block pay for an edit to the title.
EMBEDDED_HEADINGS = 2
HEADING_SHARE = 6


@dataclass
class Section:
    number: int
    headings: list[str]
    context: str
    """The nearest headings, as they are put before each embedded text."""
    room: int
    """The tokens that the context leaves."""
    elements: list[Element] = field(default_factory=list)

    def block(
        self, kind: BlockType, text: str, embedded: str, boxes: Iterable[Box], **payload: object
    ) -> Block:
        return Block(
            type=kind,
            text=text,
            embedded_text=self.context + embedded,
            heading_path=self.headings,
            section=self.number,
            boxes=list(boxes),
            payload=payload,
        )


def sections(document: Document, budget: Budget) -> Iterator[Section]:
    """A heading with nothing under it is in no block's path, so it opens the next as text."""
    path: list[Element] = []
    unused = 0  # how many headings at the end of the path have no text under them yet
    stranded: list[Element] = []
    section: Section | None = None
    number = 0
    for element in document.elements:
        if element.kind == "furniture" or not (element.text or element.table):
            continue
        if element.kind == "heading":
            if section:
                yield section
            section = None
            kept = sum(heading.level < element.level for heading in path)
            stranded += path[max(kept, len(path) - unused) :]
            unused = max(0, unused - (len(path) - kept)) + 1
            path[kept:] = [element]
            continue
        if section is None:
            section = _section(number, path, stranded, budget)
            number, unused, stranded = number + 1, 0, []
        section.elements.append(element)
    if section:
        yield section
    elif path:
        used = len(path) - unused
        yield _section(number, path[:used], stranded + path[used:], budget)


def boxes_between(element: Element, start: int, end: int) -> list[Box]:
    """The boxes that hold this part of the element's text."""
    if len(element.box_starts) != len(element.boxes) - 1:
        return element.boxes
    starts, ends = [0, *element.box_starts], [*element.box_starts, len(element.text)]
    spans = zip(element.boxes, starts, ends, strict=True)
    return [box for box, first, last in spans if first < end and last > start] or element.boxes


def _section(number: int, path: list[Element], opening: list[Element], budget: Budget) -> Section:
    headings = [heading.text for heading in path]
    nearest = headings[-EMBEDDED_HEADINGS:]
    share = budget.tokens // HEADING_SHARE
    if budget.size("\n".join(nearest)) > share:
        nearest = [budget.clip(nearest[-1], share)]
    context = "".join(f"{heading}\n" for heading in nearest)
    return Section(number, headings, context, budget.tokens - budget.size(context), list(opening))
