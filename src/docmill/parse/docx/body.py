"""Paragraphs and tables in reading order."""

from docmill.ir import Element
from docmill.parse.docx.numbering import Label
from docmill.parse.docx.runs import Runs
from docmill.parse.docx.source import Source
from docmill.parse.docx.styles import Style
from docmill.parse.docx.tables import read_table
from docmill.parse.docx.tags import DRAWING, W, child, members, value
from docmill.parse.limits import check_nesting
from docmill.parse.ooxml import Node
from docmill.parse.tables import flatten

MAX_HEADING_CHARS = 200
"""Contracts give whole clauses a heading style, for the sake of its numbering."""
BODY_OUTLINE = 9


class Story:
    """One flow of text: the body, a header, or a note."""

    def __init__(self, source: Source, part: str) -> None:
        self._source, self._part = source, part
        self._fields: list[bool] = []
        self._notes: list[Element] = []

    def read(self, container: Node, depth: int = 0) -> list[Element]:
        check_nesting(depth, self._source.options)
        elements: list[Element] = []
        blocks = list(members(container, "p", "tbl"))
        joined: list[Node] = []
        for at, block in enumerate(blocks, 1):
            if block.tag == W + "tbl":
                elements += read_table(block, lambda cell: self.read(cell, depth + 1))
            else:
                joined.append(block)
                if _lost_its_end(block) and at < len(blocks) and blocks[at].tag == block.tag:
                    continue
                elements += self._paragraph(joined, depth)
                joined = []
            if depth == 0:  # a note follows the paragraph or table that cites it
                elements += self._notes
                self._notes = []
        return elements

    def _paragraph(self, nodes: list[Node], depth: int) -> list[Element]:
        source, properties = self._source, child(nodes[-1], "pPr")
        style_id = value(properties, "pStyle")
        style = source.styles.get(style_id).with_properties(properties)
        runs = Runs(source, self._fields, style.hidden)
        for node in nodes:
            runs.read(node)
        text = "".join(runs.pieces)
        elements = []
        if text.strip() or not _is_unnumbered_when_empty(properties):
            label = source.numbering.next_label(style.list_id, style.list_level, style_id)
            elements += [_element(text, style, label)] if text.strip() else []
        for box in runs.boxes:
            elements += self.read(box, depth + 1)
        links = source.package.links(self._part)
        elements += (self._figure(links[key].part) for key in runs.drawn_parts if key in links)
        for mark, note in runs.notes:
            part = source.package.linked(source.main, f"{str(note.tag).removeprefix(W)}s")
            content = flatten(Story(source, part or self._part).read(note))
            self._notes.append(Element(kind="footnote", text=f"{mark} {content}".strip()))
        return elements

    def _figure(self, part: str) -> Element:
        """The words of a SmartArt diagram, or a chart's titles."""
        paragraphs = self._source.package.xml(part).iter(DRAWING + "p")
        lines = ("".join(t.text or "" for t in p.iter(DRAWING + "t")) for p in paragraphs)
        return Element(kind="figure", text="\n".join(filter(None, lines)))


def _lost_its_end(paragraph: Node) -> bool:
    """A paragraph whose mark is deleted runs on into the next."""
    mark = child(paragraph, "pPr", "rPr")
    return child(mark, "del") is not None or child(mark, "moveFrom") is not None


def _is_unnumbered_when_empty(properties: Node | None) -> bool:
    """An empty paragraph takes a number, unless it is hidden, deleted or a section break."""
    paths = [("sectPr",), ("rPr", "vanish"), ("rPr", "del")]
    return any(child(properties, *path) is not None for path in paths)


def _element(text: str, style: Style, label: Label | None) -> Element:
    if style.code:
        return Element(kind="code", text=text.rstrip())
    text = f"{label.text if label else ''} {text.strip()}".lstrip()
    outline = BODY_OUTLINE if style.outline is None else style.outline
    if outline < BODY_OUTLINE and len(text) <= MAX_HEADING_CHARS:
        return Element(kind="heading", text=" ".join(text.split()), level=outline + 1)
    if label:
        return Element(kind="list_item", text=text, level=label.level)
    return Element(kind="paragraph", text=text)
