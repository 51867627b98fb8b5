"""What a style means for structure, with what it inherits filled in."""

import re
from typing import NamedTuple

from docmill.parse.docx.tags import OFF, W, child, number, switch, value
from docmill.parse.ooxml import Node

_HEADING = re.compile(r"heading ?([1-9])")
_CODE = re.compile(r"(source ?)?code( ?block)?|html preformatted|preformatted text")
DEFAULT_SIZE = 20


class Look(NamedTuple):
    bold: bool
    size: int
    """In half points."""


class Style(NamedTuple):
    outline: int | None = None
    """From 0 to 8 for headings; 9 is body text."""
    list_id: int | None = None
    list_level: int | None = None
    hidden: bool = False
    code: bool = False
    caption: bool = False
    bold: bool | None = None
    size: int | None = None

    def with_properties(self, paragraph: Node | None) -> "Style":
        if paragraph is None:
            return self
        outline, numbering = number(paragraph, "outlineLvl"), child(paragraph, "numPr")
        list_id, list_level = number(numbering, "numId"), number(numbering, "ilvl")
        return self._replace(
            outline=self.outline if outline is None else outline,
            list_id=self.list_id if list_id is None else list_id,
            list_level=self.list_level if list_level is None else list_level,
        )


class Styles:
    def __init__(self, root: Node | None) -> None:
        nodes = () if root is None else root.iterchildren(W + "style")
        self._nodes = {node.get(W + "styleId"): node for node in nodes}
        self._resolved: dict[str, Style] = {}
        self._size = number(root, "docDefaults", "rPrDefault", "rPr", "sz") or DEFAULT_SIZE
        usual = (
            style_id
            for style_id, node in self._nodes.items()
            if node.get(W + "type") == "paragraph" and node.get(W + "default", "0") not in OFF
        )
        self._usual_id = next(usual, None)

    def look(self, paragraph_style: str | None, run: Node | None) -> Look:
        inner, outer = self.get(value(run, "rStyle")), self.get(paragraph_style or self._usual_id)
        bold = next((b for b in (switch(run, "b"), inner.bold, outer.bold) if b is not None), False)
        return Look(bold, number(run, "sz") or inner.size or outer.size or self._size)

    def get(self, style_id: str | None) -> Style:
        if style_id is None:
            return Style()
        if style_id not in self._resolved:
            self._resolved[style_id] = Style()  # ends a chain of styles that loops
            self._resolved[style_id] = self._resolve(style_id)
        return self._resolved[style_id]

    def _resolve(self, style_id: str) -> Style:
        node = self._nodes.get(style_id)
        style = self.get(value(node, "basedOn")).with_properties(child(node, "pPr"))
        # Built-in styles keep their English name in every language; only the id is translated.
        name = (value(node, "name") or style_id).lower()
        if heading := _HEADING.fullmatch(name):
            style = style._replace(outline=int(heading[1]) - 1)
        elif name == "title":
            style = style._replace(outline=0)
        if (hidden := switch(node, "rPr", "vanish")) is not None:
            style = style._replace(hidden=hidden)
        if (bold := switch(node, "rPr", "b")) is not None:
            style = style._replace(bold=bold)
        is_caption = style.caption or name in ("caption", "table caption")
        style = style._replace(size=number(node, "rPr", "sz") or style.size, caption=is_caption)
        return style._replace(code=True) if _CODE.fullmatch(name) else style
