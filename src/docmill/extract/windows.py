"""LangChain's splitters, run over the document as one text, for comparison and for habit."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from langchain_text_splitters import RecursiveCharacterTextSplitter

from docmill.blocks import Block
from docmill.extract.budget import Budget
from docmill.extract.sections import Section, boxes_between, sections
from docmill.ir import Document, Element
from docmill.render import column_names, row_texts

BREAK = "\n\n"


def recursive(document: Document, budget: Budget) -> list[Block]:
    return list(_windows(document, budget, [BREAK, "\n", ". ", " ", ""]))


def fixed_size(document: Document, budget: Budget) -> list[Block]:
    return list(_windows(document, budget, [" ", ""]))


def _windows(document: Document, budget: Budget, separators: list[str]) -> Iterator[Block]:
    passages = list(_passages(document, budget))
    text = BREAK.join(element.text for _, element in passages)
    starts = list(accumulate((len(e.text) + len(BREAK) for _, e in passages), initial=0))
    splitter = RecursiveCharacterTextSplitter(
        separators,
        keep_separator="end",
        # The splitter adds up its pieces' sizes, which can fall a little short of the whole's.
        chunk_size=budget.tokens * 9 // 10,
        chunk_overlap=0,
        length_function=budget.size,
    )
    end = 0
    for window in splitter.split_text(text):
        start = text.index(window, end)
        end = start + len(window)
        covered = range(bisect_right(starts, start) - 1, bisect_left(starts, end))
        boxes = [
            box
            for at in covered
            for box in boxes_between(passages[at][1], start - starts[at], end - starts[at])
        ]
        block = passages[covered.start][0].block("prose", window, window, boxes)
        block.embedded_text = window  # it holds its own headings
        yield block


def _passages(document: Document, budget: Budget) -> Iterator[tuple[Section, Element]]:
    written: list[str] = []
    for section in sections(document, budget):
        for depth, heading in enumerate(section.headings):
            if written[: depth + 1] != section.headings[: depth + 1]:
                yield section, Element(kind="heading", text=heading)
        written = section.headings
        for element in section.elements:
            if element.text:
                yield section, element
            if table := element.table:
                boxes = table.row_boxes[table.header_rows :]
                if any(columns := column_names(table)):
                    line = " | ".join(columns)
                    yield section, Element(kind="table", text=line, boxes=element.boxes[:1])
                for at, line in enumerate(row_texts(table)):
                    where = boxes[at : at + 1] or element.boxes
                    yield section, Element(kind="table", text=line, boxes=where)
