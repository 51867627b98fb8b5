"""A chart's titles, and the copy of its data that is stored with it."""

from docmill.ir import Element
from docmill.parse.ooxml import Node, drawn_text
from docmill.parse.sheets.values import shown_number
from docmill.parse.tables import Cell, table_of

C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"


def chart_elements(root: Node) -> list[Element]:
    """A table has a row for each category and a column for each series."""
    figure = Element(kind="figure", text=drawn_text(root))
    cells: list[Cell] = []
    rows: dict[tuple[int, str], int] = {}
    for column, series in enumerate(root.iter(C + "ser"), 1):
        name = " ".join(value.text or "" for value in series.iterfind(f"{C}tx//{C}v"))
        cells.append(Cell(0, column, name))
        categories = _points(series, "cat", "xVal")
        for at, value in sorted(_points(series, "val", "yVal").items()):
            category = categories.get(at, "")
            row = rows.setdefault((at, category), len(rows) + 1)
            cells += [Cell(row, 0, category), Cell(row, column, value)]
    if not rows:
        return [figure]
    return [Element(kind="table", text=figure.text, table=table_of(cells, header_rows=1))]


def _points(series: Node, *names: str) -> dict[int, str]:
    """Categories may have several levels, stored from the innermost."""
    points: dict[int, str] = {}
    for source in series.iterchildren(*(C + name for name in names)):
        is_numeric = next(source.iter(C + "numCache", C + "numLit"), None) is not None
        number_format = source.findtext(f".//{C}formatCode") or "General"
        for point in source.iter(C + "pt"):
            at, text = int(point.get("idx", 0)), point.findtext(C + "v", "").strip()
            if is_numeric and text[-1:].isdecimal() and text[0] != "#":
                text = shown_number(float(text), point.get("formatCode", number_format))
            points[at] = f"{text} {points.get(at, '')}".strip()
    return points
