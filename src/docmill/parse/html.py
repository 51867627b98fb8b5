"""HTML to elements: the text that a browser would show, with its structure."""

import re
from dataclasses import dataclass, field

from lxml import etree

from docmill.errors import TooLarge
from docmill.ir import Element, ElementKind
from docmill.parse.limits import check_nesting, check_table_size
from docmill.parse.tables import MAX_COLUMN_SPAN, Cell, flatten, table_of
from docmill.settings import ParseOptions

Node = etree._Element

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_UNSEEN = {"script", "style", "template"}
_LISTS = {"ul", "ol", "menu"}
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div"),
    *("dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend"),
    *("main", "nav", "p", "section", "summary", "td", "th", "title", "tr"),
}
_SPACE = re.compile(r"[ \t\r\n]+")
_ROWS = etree.XPath("tr | */tr[not(parent::table)]")
_OUTSIDE_CELLS = etree.XPath(
    "(. | thead | tbody | tfoot | tr | */tr)/text() | caption//text()"
    " | (. | thead | tbody | tfoot | tr | */tr)/*[not(self::caption or self::td or self::th"
    " or self::tr or tr or self::script or self::style)]//text()"
)


def read_html(source: str, options: ParseOptions) -> list[Element]:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    root = etree.fromstring(f"<body>{source}".encode(errors="ignore"), parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise TooLarge("The file's HTML is nested too deeply to read.")
    return _Reader(options).read(root, 0)


def _number(node: Node, attribute: str, default: int) -> int:
    value = node.get(attribute, "").strip()
    return int(value) if value.isdecimal() else default


@dataclass
class _Reader:
    options: ParseOptions
    elements: list[Element] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    kind: ElementKind = "paragraph"
    level: int = 0
    marker: str = ""
    counters: list[int | None] = field(default_factory=list)
    """The next number of each open list; None for bullets."""

    def read(self, node: Node, depth: int) -> list[Element]:
        self._block(node, depth, "paragraph", 0)
        return self.elements

    def _visit(self, node: Node, depth: int) -> None:
        tag = node.tag
        if tag in _HEADINGS:
            self._block(node, depth, "heading", _HEADINGS[tag])
        elif tag in _LISTS:
            self.counters.append(_number(node, "start", 1) if tag == "ol" else None)
            self._block(node, depth, self.kind, self.level)
            self.counters.pop()
        elif tag == "li":
            self._item(node, depth)
        elif tag in _BLOCKS:
            self._block(node, depth, self.kind, self.level)
        elif tag == "pre":
            self._flush()
            self.elements.append(Element(kind="code", text="".join(node.itertext()).strip("\n")))
        elif tag == "table":
            self._table(node, depth)
        elif tag == "br":
            self.pieces.append("\n")
        elif tag == "img":
            self.pieces.append(node.get("alt", ""))
        elif isinstance(tag, str) and tag not in _UNSEEN:
            self._children(node, depth)

    def _children(self, node: Node, depth: int) -> None:
        check_nesting(depth, self.options)
        self.pieces.append(_SPACE.sub(" ", node.text or ""))
        for child in node:
            self._visit(child, depth + 1)
            self.pieces.append(_SPACE.sub(" ", child.tail or ""))

    def _block(self, node: Node, depth: int, kind: ElementKind, level: int) -> None:
        self._flush()
        outer = self.kind, self.level
        self.kind, self.level = kind, level
        self._children(node, depth)
        self._flush()
        self.kind, self.level = outer

    def _flush(self) -> None:
        lines = (" ".join(line.split()) for line in "".join(self.pieces).split("\n"))
        self.pieces.clear()
        if text := "\n".join(filter(None, lines)):
            self.elements.append(Element(kind=self.kind, text=self.marker + text, level=self.level))
            self.marker = ""

    def _item(self, node: Node, depth: int) -> None:
        self._flush()
        if self.counters and (number := self.counters[-1]) is not None:
            number = _number(node, "value", number)
            self.marker, self.counters[-1] = f"{number}. ", number + 1
        self._block(node, depth, "list_item", max(len(self.counters) - 1, 0))
        self.marker = ""

    def _table(self, node: Node, depth: int) -> None:
        self._flush()
        rows: list[Node] = _ROWS(node)
        cells: list[Cell] = []
        free_from: dict[int, int] = {}  # for each column, the first row that no span covers
        header_rows = 0
        for at, row in enumerate(rows):
            column = 0
            for cell in row.iterchildren("td", "th"):
                while free_from.get(column, 0) > at:
                    column += 1
                left = len(rows) - at
                down = min(_number(cell, "rowspan", 1) or left, left)
                across = min(_number(cell, "colspan", 1) or 1, MAX_COLUMN_SPAN)
                check_table_size(len(rows), column + across)
                text = flatten(_Reader(self.options).read(cell, depth + 1))
                cells.append(Cell(at, column, text, down, across))
                free_from.update(dict.fromkeys(range(column, column + across), at + down))
                column += across
            if at == header_rows and row.xpath("parent::thead or (th and not(td[node()]))"):
                header_rows += 1
        caption = " ".join(" ".join(_OUTSIDE_CELLS(node)).split())
        self.elements.append(
            Element(kind="table", text=caption, table=table_of(cells, header_rows))
        )
