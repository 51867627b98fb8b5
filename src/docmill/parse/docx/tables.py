"""Word's tables: merged cells, rows that start late, and header rows."""

from collections.abc import Callable

from docmill.ir import Element
from docmill.parse.docx.tags import OFF, W, child, members, number, switch, value
from docmill.parse.ooxml import Node
from docmill.parse.tables import MAX_COLUMN_SPAN, Cell, flatten, table_of

FIRST_ROW_BIT = 0x20


def read_table(node: Node, read_cell: Callable[[Node], list[Element]]) -> list[Element]:
    rows = [row for row in members(node, "tr") if child(row, "trPr", "del") is None]
    grid = [[c for c in members(row, "tc") if child(c, "tcPr", "cellDel") is None] for row in rows]
    if sum(map(len, grid)) == 1:  # a frame around ordinary content
        return [element for row in grid for cell in row for element in read_cell(cell)]
    cells: list[Cell] = []
    above: dict[int, Cell] = {}
    pictures: list[Element] = []
    hides_text = False
    for at, row in enumerate(rows):
        column = min(number(row, "trPr", "gridBefore") or 0, MAX_COLUMN_SPAN)
        current: dict[int, Cell] = {}
        for source in grid[at]:
            properties = child(source, "tcPr")
            width = min(number(properties, "gridSpan") or 1, MAX_COLUMN_SPAN)
            upper = above.get(column)
            if _continues(properties, "vMerge") and upper and upper.columns == width:
                upper.rows += 1
                current[column] = upper
                hides_text = hides_text or _text(source) not in ("", _squeezed(upper.text))
            elif _continues(properties, "hMerge") and cells and cells[-1].row == at:
                cells[-1].columns += width
                hides_text = hides_text or _text(source) not in ("", _squeezed(cells[-1].text))
            else:
                content = read_cell(source)
                pictures += [
                    Element(kind="figure", picture=e.picture) for e in content if e.picture
                ]
                current[column] = Cell(at, column, flatten(content), columns=width)
                cells.append(current[column])
            column += width
        above = current
    table = table_of(cells, _header_rows(node, rows, cells))
    table.hides_text = hides_text
    return [Element(kind="table", table=table), *pictures]


def _text(cell: Node) -> str:
    return _squeezed("".join(piece.text or "" for piece in cell.iter(W + "t")))


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _continues(properties: Node | None, merge: str) -> bool:
    return child(properties, merge) is not None and value(properties, merge) != "restart"


def _header_rows(table: Node, rows: list[Node], cells: list[Cell]) -> int:
    repeated = next((at for at, r in enumerate(rows) if not switch(r, "trPr", "tblHeader")), 0)
    if repeated or len(rows) < 2:
        return repeated
    if not (_has_header_option(table) or (_is_bold(rows[0]) and not _is_bold(rows[1]))):
        return 0
    top = [cell for cell in cells if cell.row == 0]
    has_groups = any(cell.columns > 1 for cell in top)
    return min(max(cell.rows for cell in top), len(rows) - 1) if has_groups else 1


def _has_header_option(table: Node) -> bool:
    """Word's "Header Row" check box, which older files keep as a bit."""
    look = child(table, "tblPr", "tblLook")
    if look is None:
        return False
    if (first_row := look.get(W + "firstRow")) is not None:
        return first_row not in OFF
    return bool(int(value(look) or "0", 16) & FIRST_ROW_BIT)


def _is_bold(row: Node) -> bool:
    runs = [run for run in row.iter(W + "r") if run.findtext(W + "t", "").strip()]
    return bool(runs) and all(switch(run, "rPr", "b") for run in runs)
