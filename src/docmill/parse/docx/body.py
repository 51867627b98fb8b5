"""Paragraphs and tables in reading order."""

from docmill.ir import Element
from docmill.parse.docx.headings import Line
from docmill.parse.docx.numbering import Label
from docmill.parse.docx.objects import ALT_CHUNK, read_object
from docmill.parse.docx.runs import Runs
from docmill.parse.docx.source import Source
from docmill.parse.docx.styles import Style
from docmill.parse.docx.tables import read_table
from docmill.parse.docx.tags import W, child, members, value
from docmill.parse.limits import check_nesting
from docmill.parse.ooxml import Node
from docmill.parse.tables import flatten
from docmill.pulse import beat

MAX_HEADING_CHARS = 200
"""Contracts give whole clauses a heading style, for the sake of its numbering."""
BODY_OUTLINE = 9
BEAT_EVERY = 500


class Story:
    """One flow of text: the body, a header, or a note."""

    def __init__(self, source: Source, part: str) -> None:
        self._source, self._part = source, part
        self._notes: list[Element] = []
        self._caption: Element | None = None
        self.lines: list[Line] = []
        """The paragraphs outside tables and boxes that no style marks as anything else."""

    def read(self, container: Node, depth: int = 0) -> list[Element]:
        check_nesting(depth, self._source.options)
        elements: list[Element] = []
        blocks = list(members(container, "p", "tbl", "altChunk"))
        joined: list[Node] = []
        for at, block in enumerate(blocks, 1):
            if block.tag == W + "tbl":
                caption = elements[-1] if elements and elements[-1] is self._caption else None
                found = read_table(block, lambda cell: self.read(cell, depth + 1))
                if caption and found and found[0].table and not found[0].text:
                    found[0].text = elements.pop().text
                elements += found
            elif block.tag == ALT_CHUNK:
                elements += read_object(block, self._source, self._part)
            else:
                joined.append(block)
                if _lost_its_end(block) and at < len(blocks) and blocks[at].tag == block.tag:
                    continue
                elements += self._paragraph(joined, depth)
                joined = []
            if depth == 0:  # a note follows the paragraph or table that cites it
                elements += self._notes
                self._notes = []
            if at % BEAT_EVERY == 0:
                beat()
        return elements

    def _paragraph(self, nodes: list[Node], depth: int) -> list[Element]:
        source, properties = self._source, child(nodes[-1], "pPr")
        style_id = value(properties, "pStyle")
        style = source.styles.get(style_id).with_properties(properties)
        runs = Runs(source, style.hidden)
        for node in nodes:
            runs.read(node)
        text = "".join(runs.pieces)
        elements = []
        if text.strip() or not _is_unnumbered_when_empty(properties):
            label = source.numbering.next_label(style.list_id, style.list_level, style_id)
            elements += [_element(text, style, label)] if text.strip() else []
        if elements and style.caption:
            # A caption that follows a picture or a table belongs to that.
            self._caption = None if _follows_exhibit(nodes[0]) else elements[0]
        elif elements and depth == 0 and elements[0].kind in ("paragraph", "list_item"):
            self.lines.append(Line(elements[0], nodes[-1]))
        for box in runs.boxes:
            elements += self.read(box, depth + 1)
        for node in runs.objects:
            elements += read_object(node, source, self._part)
        for mark, note in runs.notes:
            part = source.package.linked(source.main, f"{str(note.tag).removeprefix(W)}s")
            content = flatten(Story(source, part or self._part).read(note))
            self._notes.append(Element(kind="footnote", text=f"{mark} {content}".strip()))
        return elements


def _lost_its_end(paragraph: Node) -> bool:
    """A paragraph whose mark is deleted runs on into the next, as does a dropped capital."""
    mark, frame = child(paragraph, "pPr", "rPr"), child(paragraph, "pPr", "framePr")
    if frame is not None and frame.get(W + "dropCap", "none") != "none":
        return True
    return child(mark, "del") is not None or child(mark, "moveFrom") is not None


def _follows_exhibit(paragraph: Node) -> bool:
    before = next(paragraph.itersiblings(W + "p", W + "tbl", preceding=True), None)
    exhibits = (W + "tbl", W + "drawing", W + "pict")
    return before is not None and next(before.iter(*exhibits), None) is not None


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
