"""HTML tables: which hold data and which only lay a page out, and the grid of the former."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field

from lxml import etree

from docmill.ir import Table
from docmill.parse.limits import check_table_size
from docmill.parse.tables import MAX_COLUMN_SPAN, Cell, table_of

Node = etree._Element

MAX_CELL_PARAGRAPHS = 8
MAX_HEADER_ROWS = 4
MAX_DIGITS = 9

_DECLARES_DATA = etree.XPath("caption or thead or tr/th or tbody/tr/th")
_HOLDS_PAGE = etree.XPath(".//table or .//h1 or .//h2 or .//h3")
_BEFORE_FIGURE = {"$", "€", "£", "¥", "(", "$("}
_AFTER_FIGURE = {")", "%", ")%", "%)"}


def number_in(node: Node, attribute: str, default: int) -> int:
    value = node.get(attribute, "").strip()
    return int(value) if value.isdecimal() and len(value) <= MAX_DIGITS else default


@dataclass(slots=True)
class _Row:
    group: str
    cells: list[Node] = field(default_factory=list)

    @property
    def is_header(self) -> bool:
        data = (cell for cell in self.cells if cell.tag == "td" and (cell.text or len(cell)))
        has_names = any(cell.tag == "th" for cell in self.cells)
        return self.group == "thead" or (has_names and next(data, None) is None)


class Markup:
    """A table's rows as a browser finds them: through forms and fonts, and with no `<tr>`."""

    def __init__(self, table: Node) -> None:
        self._table = table
        self._outside: list[str] = []
        self._open: _Row | None = None
        self.rows: list[_Row] = []
        self._gather(table, "tbody")
        self.rows.sort(key=lambda row: row.group == "tfoot")
        filled = ([c for c in row.cells if any(map(str.strip, c.itertext()))] for row in self.rows)
        self._filled = list(filter(None, filled))

    @property
    def caption(self) -> str:
        """With any other text that stands outside the cells."""
        return " ".join(" ".join(self._outside).split())

    def is_one_line(self) -> bool:
        """A bullet beside its text, or a number beside its heading."""
        if len(self._filled) != 1 or _DECLARES_DATA(self._table) or _HOLDS_PAGE(self._table):
            return False
        return all(_paragraphs(cell) <= 1 for cell in self._filled[0])

    def is_layout(self) -> bool:
        table, rows = self._table, self._filled
        if table.get("role") in ("presentation", "none"):
            return True
        if _DECLARES_DATA(table):
            return False
        if len(rows) <= 1 or all(len(row) == 1 for row in rows) or _HOLDS_PAGE(table):
            return True
        # A page's frame has few rows; a long list with one wordy cell is still data.
        wordy = (_paragraphs(cell) > MAX_CELL_PARAGRAPHS for row in rows for cell in row)
        return len(rows) <= MAX_HEADER_ROWS and any(wordy)

    def _gather(self, parent: Node, group: str) -> None:
        self._outside.append(parent.text or "")
        for node in parent:
            tag = str(node.tag)
            if tag in ("td", "th"):
                (self._open or self._start_row(group)).cells.append(node)
            elif tag in ("caption", "table"):
                self._outside += node.itertext()
            elif tag in ("tr", "thead", "tbody", "tfoot"):
                self._open = self._start_row(group) if tag == "tr" else None
                self._gather(node, group if tag == "tr" else tag)
                self._open = None
            else:
                self._gather(node, group)
            self._outside.append(node.tail or "")

    def _start_row(self, group: str) -> _Row:
        self._open = _Row(group)
        self.rows.append(self._open)
        return self._open


def _paragraphs(cell: Node) -> int:
    blocks = cell.iter("p", "br", "li", "div")
    return sum(n.tag != "div" or next(n.iterchildren("p", "div"), None) is None for n in blocks)


def grid_of(table: Markup, read_cell: Callable[[Node], tuple[str, bool]]) -> Table:
    """`read_cell` gives a cell's text, and whether all of it is bold."""
    rows = table.rows
    cells: list[Cell] = []
    free_from: dict[int, int] = {}  # for each column, the first row that no span covers
    plain_rows = set()
    header_rows = 0
    for at, row in enumerate(rows):
        column = 0
        for cell in row.cells:
            while free_from.get(column, 0) > at:
                column += 1
            left = len(rows) - at
            down = min(number_in(cell, "rowspan", 1) or left, left)
            across = min(number_in(cell, "colspan", 1) or 1, MAX_COLUMN_SPAN)
            check_table_size(len(rows), column + across)
            text, bold = read_cell(cell)
            if text and not bold:
                plain_rows.add(at)
            cells.append(Cell(at, column, text, down, across))
            free_from.update(dict.fromkeys(range(column, column + across), at + down))
            column += across
        if at == header_rows and row.is_header:
            header_rows += 1
    if header_rows:
        # A row whose cells reach down into the body labels rows, not columns.
        labels = (c.row for c in cells if 0 < c.row < header_rows < c.row + c.rows)
        header_rows = min(labels, default=header_rows)
        return table_of(cells, header_rows)
    cells = _with_signs_joined([cell for cell in cells if cell.text])
    opens_bold = bool(cells) and cells[0].row < min(plain_rows, default=0)
    _drop_spacers(cells)
    first_label = next((cell.row for cell in cells if cell.column == 0), 0)
    return table_of(cells, first_label if 0 < first_label <= MAX_HEADER_ROWS else int(opens_bold))


def _with_signs_joined(cells: list[Cell]) -> list[Cell]:
    """Filings give "$" and ")" cells of their own, to line the digits up."""
    joined: list[Cell] = []
    for cell in cells:
        if joined and _are_one_figure(joined[-1], cell):
            joined[-1].text += cell.text
            joined[-1].columns += cell.columns
        else:
            joined.append(cell)
    return joined


def _are_one_figure(left: Cell, right: Cell) -> bool:
    if (left.row, left.rows, left.column + left.columns) != (right.row, right.rows, right.column):
        return False
    opens = left.text in _BEFORE_FIGURE and not right.text[0].isalpha()
    return opens or (right.text in _AFTER_FIGURE and left.text[-1].isdigit())


def _drop_spacers(cells: list[Cell]) -> None:
    rows = _fewest_lines([(cell.row, cell.rows) for cell in cells])
    columns = _fewest_lines([(cell.column, cell.columns) for cell in cells])
    for cell in cells:
        cell.row, cell.rows = _among(rows, cell.row, cell.rows)
        cell.column, cell.columns = _among(columns, cell.column, cell.columns)


def _fewest_lines(extents: list[tuple[int, int]]) -> list[int]:
    """The fewest rows or columns that still cross every cell."""
    kept: list[int] = []
    for start, length in sorted(extents, key=sum):
        if not kept or kept[-1] < start:
            kept.append(start + length - 1)
    return kept


def _among(kept: list[int], start: int, length: int) -> tuple[int, int]:
    first = bisect_left(kept, start)
    return first, bisect_left(kept, start + length) - first
