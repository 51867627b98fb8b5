"""What unstructured leaves out of a slide: merged cells, charts, SmartArt and alt text."""

from lxml import etree
from pptx.shapes.base import BaseShape
from pptx.shapes.graphfrm import GraphicFrame
from pptx.table import Table as SlideTable

from docmill.ir import Element, Table
from docmill.parse.limits import check_table_size
from docmill.parse.tables import Cell, table_of
from docmill.parse.xml import read_xml

Node = etree._Element

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_PART_IDS = ".//a:graphicData/c:chart/@r:id | .//a:graphicData/*[local-name()='relIds']/@r:dm"


def read_graphic(shape: BaseShape) -> list[Element]:
    if isinstance(shape, GraphicFrame) and shape.has_table:
        return [Element(kind="table", table=_table(shape.table))]
    for link in shape.element.xpath(_PART_IDS):
        part = read_xml(shape.part.related_part(link).blob)
        lines = ("".join(p.itertext(f"{_DRAWING}t")) for p in part.iter(f"{_DRAWING}p"))
        text = "\n".join(filter(None, lines))
        table = _series(part)
        return [Element(kind="table" if table else "figure", text=text, table=table)]
    description = shape.element.xpath("string(*/p:cNvPr/@descr)").strip()
    return [Element(kind="figure", text=description)] if description else []


def _table(table: SlideTable) -> Table:
    rows = [list(row.cells) for row in table.rows]
    cells = [
        Cell(
            at,
            column,
            cell.text.strip(),
            max(min(cell.span_height, len(rows) - at), 1),
            max(min(cell.span_width, len(row) - column), 1),
        )
        for at, row in enumerate(rows)
        for column, cell in enumerate(row)
        if not cell.is_spanned
    ]
    return table_of(cells, int(table.first_row))


def _series(chart: Node) -> Table | None:
    """A chart's stored figures, with a row for each category and a column for each series."""
    series = list(chart.iter("{*}ser"))
    if not series:
        return None
    labels = _points(series[0], "cat") or _points(series[0], "xVal")
    columns = [labels, *(_points(one, "val") or _points(one, "yVal") for one in series)]
    places = sorted({place for column in columns for place in column})
    check_table_size(len(places), len(columns))
    header = ["", *(one.findtext("{*}tx//{*}v", "") for one in series)]
    rows = [[column.get(place, "") for column in columns] for place in places]
    return Table(rows=[header, *rows], header_rows=1)


def _points(series: Node, name: str) -> dict[int, str]:
    points: dict[int, str] = {}
    for point in series.iterfind(f"{{*}}{name}//{{*}}pt"):
        at = int(point.get("idx", 0))
        points[at] = f"{point.findtext('{*}v', '')} {points.get(at, '')}".strip()
    return points
