"""The text of one paragraph, and the boxes and notes that hang from it."""

from dataclasses import dataclass, field

from docmill.parse.docx.equations import equation_text
from docmill.parse.docx.objects import OBJECTS
from docmill.parse.docx.source import Source
from docmill.parse.docx.tags import (
    ALTERNATIVES,
    MATH,
    OFF,
    REMOVED,
    W,
    child,
    number,
    shown_branch,
    switch,
    value,
)
from docmill.parse.inline import shifted
from docmill.parse.ooxml import DRAWING, Node, drawn_text
from docmill.parse.symbols import PRIVATE, in_font

_TEXT, _RUN = W + "t", W + "r"
_CHARACTERS = {W + "tab": "\t", W + "ptab": "\t", W + "br": "\n", W + "cr": "\n"}
_CHARACTERS[W + "noBreakHyphen"] = "-"
_SKIPPED = {*REMOVED, W + "pPr", W + "rPr", W + "sdtPr", W + "rt"}
_EQUATIONS = {MATH + "oMath", MATH + "oMathPara"}
_NOTES = {W + "footnoteReference": "footnote", W + "endnoteReference": "endnote"}
_SCRIPTS: dict[str | None, str] = {"superscript": "sup", "subscript": "sub"}
_MIN_RAISE = 6
"""In half points. LibreOffice writes some superscripts as raised text."""
_WORD_ART = "{urn:schemas-microsoft-com:vml}textpath"


@dataclass
class Runs:
    source: Source
    hidden: bool
    fields: list[bool] = field(default_factory=list)
    """For each open field, whether its instruction is still running. One that never ends hides
    no more than its own paragraph."""
    pieces: list[str] = field(default_factory=list)
    on_line: str = ""
    """The last piece that is neither raised nor lowered."""
    boxes: list[Node] = field(default_factory=list)
    objects: list[Node] = field(default_factory=list)
    notes: list[tuple[str, Node]] = field(default_factory=list)

    def read(self, parent: Node, font: str | None = None) -> None:
        for node in parent:
            tag = node.tag
            if tag == _TEXT:
                self._add(in_font(node.text or "", font))
            elif tag == _RUN:
                self._run(node)
            elif tag in _SKIPPED:
                continue
            elif tag in _CHARACTERS:
                self._add(_CHARACTERS[tag])
            elif tag == W + "fldChar":
                self._field(node)
            elif tag == W + "sym":
                letter = chr(int(node.get(W + "char") or "20", 16) % PRIVATE)
                self._add(in_font(letter, node.get(W + "font")))
            elif tag in _NOTES:
                self._note(node, _NOTES[tag])
            elif tag in _EQUATIONS:
                self._add(equation_text(node))
            elif tag == W + "txbxContent":
                self.boxes.append(node)
            elif tag in OBJECTS:
                self.objects.append(node)
            elif tag == DRAWING + "txBody":
                self._add(f" {drawn_text(node)} ")
            elif tag == _WORD_ART:
                self._add(f" {node.get('string', '')} ")
            else:
                self.read(shown_branch(node) if tag == ALTERNATIVES else node)

    def _add(self, text: str) -> None:
        if text and not any(self.fields):
            self.pieces.append(text)

    def _run(self, run: Node) -> None:
        properties, start = child(run, "rPr"), len(self.pieces)
        hidden = switch(properties, "vanish")
        if hidden is None:
            hidden = self.hidden or self.source.styles.get(value(properties, "rStyle")).hidden
        if hidden:
            for mark in run.iterchildren(W + "fldChar"):
                self._field(mark)
            del self.pieces[start:]
            return
        fonts = child(properties, "rFonts")
        self.read(run, None if fonts is None else fonts.get(W + "ascii"))
        if len(self.pieces) == start:
            return
        if script := _script(properties):
            self.pieces[start:] = [shifted(self.on_line, p, script) for p in self.pieces[start:]]
        else:
            self.on_line = self.pieces[-1]

    def _field(self, mark: Node) -> None:
        kind = mark.get(W + "fldCharType")
        if kind == "begin":
            self._add(_form_value(child(mark, "ffData")))
            self.fields.append(True)
        elif self.fields:
            self.fields.pop()
            if kind == "separate":
                self.fields.append(False)

    def _note(self, reference: Node, kind: str) -> None:
        note = self.source.take_note(kind, reference.get(W + "id"))
        if note is not None:
            automatic = reference.get(W + "customMarkFollows", "0") in OFF
            mark = self.source.next_note_mark(kind) if automatic else ""
            self._add(mark)
            self.notes.append((mark, note))


def _script(properties: Node | None) -> str | None:
    if properties is None:
        return None
    if (number(properties, "position") or 0) >= _MIN_RAISE:
        return "sup"
    return _SCRIPTS.get(value(properties, "vertAlign"))


def _form_value(form: Node | None) -> str:
    if (box := child(form, "checkBox")) is not None:
        checked = switch(box, "checked")
        return "☒" if (switch(box, "default") if checked is None else checked) else "☐"
    if (menu := child(form, "ddList")) is not None:
        entries = dict(enumerate(menu.iterchildren(W + "listEntry")))
        return value(entries.get(number(menu, "result") or number(menu, "default") or 0)) or ""
    return ""
