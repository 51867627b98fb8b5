"""Textract's graph of blocks as the IR. Its layout blocks come in reading order."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from docmill.ir import Box, Document, Element, ElementKind, Page
from docmill.parse.tables import Cell, table_of
from docmill.parse.vendors.grids import header_rows, row_boxes

Block = dict[str, Any]

_KINDS: dict[str, tuple[ElementKind, int]] = {
    "LAYOUT_TITLE": ("heading", 1),
    "LAYOUT_SECTION_HEADER": ("heading", 2),
    "LAYOUT_HEADER": ("furniture", 0),
    "LAYOUT_FOOTER": ("furniture", 0),
    "LAYOUT_PAGE_NUMBER": ("furniture", 0),
    "LAYOUT_FIGURE": ("figure", 0),
}
_MARKS = {"SELECTED": "☒", "NOT_SELECTED": "☐"}


def document(blocks: list[Block]) -> Document:
    graph, by_page = _Graph(blocks), defaultdict(list)
    for block in blocks:
        by_page[block["Page"]].append(block)
    parsed = Document(format="")
    for number, on_page in sorted(by_page.items()):
        scores = [block["Confidence"] / 100 for block in on_page if block["BlockType"] == "WORD"]
        confidence = round(fmean(scores), 3) if scores else None
        parsed.pages.append(Page(number=number, width=1, height=1, ocr_confidence=confidence))
        # Tables and lines follow, for whatever no layout block has covered.
        for kind in "LAYOUT_", "TABLE", "LINE":
            for block in on_page:
                if block["BlockType"] == kind or kind == block["BlockType"][:7] == "LAYOUT_":
                    parsed.elements += graph.elements(block)
    return parsed


class _Graph:
    """Layout blocks, lines and tables overlap, so each word is given out once."""

    def __init__(self, blocks: list[Block]) -> None:
        self._blocks = {block["Id"]: block for block in blocks}
        self._used: set[str] = set()
        self._table_of = {
            word["Id"]: table
            for table in blocks
            if table["BlockType"] == "TABLE"
            for word in self._words(table)
        }

    def elements(self, block: Block, default: ElementKind = "paragraph") -> Iterator[Element]:
        if block["BlockType"] == "LAYOUT_LIST":
            for item in self._related(block):
                yield from self.elements(item, "list_item")
            return
        words = [word for word in self._words(block) if word["Id"] not in self._used]
        self._used.update(word["Id"] for word in words)
        kind, level = _KINDS.get(block["BlockType"], (default, 0))
        loose = [word for word in words if word["Id"] not in self._table_of]
        if loose or kind == "figure":
            yield Element(kind=kind, level=level, text=_text(loose), boxes=[_box(block)])
        for word in words:
            if (table := self._table_of.get(word["Id"])) and table["Id"] not in self._used:
                self._used.add(table["Id"])
                yield self._table(table)

    def _table(self, table: Block) -> Element:
        merged = self._related(table, "MERGED_CELL")
        covered = {cell["Id"] for block in merged for cell in self._related(block)}
        cells, heads, boxes = [], [], []
        for block in merged + [b for b in self._related(table) if b["Id"] not in covered]:
            place = block["RowIndex"] - 1, block["ColumnIndex"] - 1
            size = block.get("RowSpan", 1), block.get("ColumnSpan", 1)
            cells.append(Cell(*place, _text(self._words(block)), *size))
            boxes.append(_box(block))
            if any(
                "COLUMN_HEADER" in part.get("EntityTypes", ())
                for part in (block, *self._related(block))
            ):
                heads.append(cells[-1])
        grid = table_of(cells, header_rows(heads))
        grid.row_boxes = row_boxes(cells, boxes, len(grid.rows))
        return Element(kind="table", table=grid, boxes=[_box(table)])

    def _related(self, block: Block, relation: str = "CHILD") -> list[Block]:
        links = (link for link in block.get("Relationships", ()) if link["Type"] == relation)
        return [self._blocks[name] for link in links for name in link["Ids"]]

    def _words(self, block: Block) -> list[Block]:
        if block["BlockType"] in ("WORD", "SELECTION_ELEMENT"):
            return [block]
        return [word for child in self._related(block) for word in self._words(child)]


def _text(words: list[Block]) -> str:
    return " ".join(
        word.get("Text") or _MARKS.get(word.get("SelectionStatus", ""), "") for word in words
    )


def _box(block: Block) -> Box:
    box = block["Geometry"]["BoundingBox"]
    left, top = box["Left"], box["Top"]
    return Box(block["Page"], left, top, left + box["Width"], top + box["Height"])
