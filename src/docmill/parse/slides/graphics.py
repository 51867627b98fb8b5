"""What unstructured leaves out of a slide: merged cells, charts, SmartArt and alt text."""

from pptx.shapes.base import BaseShape
from pptx.shapes.graphfrm import GraphicFrame
from pptx.table import Table as SlideTable

from docmill.ir import Element, Table
from docmill.parse.sheets.charts import chart_elements
from docmill.parse.tables import Cell, table_of
from docmill.parse.xml import read_xml

_PART_IDS = ".//a:graphicData/c:chart/@r:id | .//a:graphicData/*[local-name()='relIds']/@r:dm"


def read_graphic(shape: BaseShape) -> list[Element]:
    if isinstance(shape, GraphicFrame) and shape.has_table:
        return [Element(kind="table", table=_table(shape.table))]
    for link in shape.element.xpath(_PART_IDS):
        part = read_xml(shape.part.related_part(link).blob)
        return chart_elements(part)  # SmartArt has no series, so it gives its words alone
    description = shape.element.xpath("string(*/p:cNvPr/@descr)").strip()
    picture = _picture(shape)
    figure = Element(kind="figure", text=description, picture=picture)
    return [figure] if description or picture else []


def _picture(shape: BaseShape) -> str:
    """A picture that is linked, or whose part has been lost, has none."""
    links = (shape.part.rels.get(key) for key in shape.element.xpath("p:blipFill/a:blip/@r:embed"))
    link = next(links, None)
    return link.target_part.partname.membername if link and not link.is_external else ""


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
