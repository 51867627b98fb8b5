import pytest

from docmill.errors import Outage, PassingFault, Refused
from docmill.ir import Box, Span
from docmill.parse.vendors.marker import Marker
from tests.support.marker_standin import MarkerStandIn, block, table_html
from tests.support.vendor_uploads import outline, serving, upload

TOP, LOW = (10, 20, 110, 40), (10, 50, 110, 70)


def test_blocks_become_elements():
    def at(name, html, box=TOP, children=None):
        return block(f"/page/1/{name}", html, box, children)

    items = [
        at("ListItem/1", "<li>Pay<ul><li>in euros</li></ul></li>"),
        at("ListItem/2", "<li>Sign</li>", LOW),
    ]
    cell = at("TableCell/3", "<td>Setup</td>")
    table = [at("Caption/4", "<p>Table 1</p>"), at("Table/5", table_html("th"), LOW, [cell])]
    figure = [at("Figure/6", "", LOW), at("Caption/7", "<p>A map</p>")]
    blocks = [
        at("PageHeader/8", "<p>Acme</p>"),
        at("PageFooter/9", ""),
        at("SectionHeader/10", "<h3>Fees &amp; <b>costs</b></h3>"),
        at("ListGroup/11", None, TOP, items),
        at("ListGroup/12", "<ol start=3><li>Read by OCR</li></ol>", TOP, []),
        at("TableGroup/13", None, TOP, table),
        at("FigureGroup/14", None, TOP, figure),
        at("Caption/15", "<p>On its own</p>"),
        at("Footnote/16", "<p>Before tax.</p>"),
    ]
    document = Marker({}).convert({"children": [at("Page/17", None, (0, 0, 612, 792), blocks)]})
    assert outline(document) == [
        ("furniture", 0, "Acme"),
        ("heading", 3, "Fees & costs"),
        ("list_item", 0, "Pay"),
        ("list_item", 1, "in euros"),
        ("list_item", 0, "Sign"),
        ("list_item", 0, "3. Read by OCR"),
        ("table", 0, "Table 1"),
        ("figure", 0, "A map"),
        ("paragraph", 0, "On its own"),
        ("footnote", 0, "Before tax."),
    ]
    assert document.elements[4].boxes == document.elements[6].boxes == [Box(2, *LOW)]
    assert document.elements[6].table.spans == [Span(0, 0, 1, 2)]


def test_faults_that_are_not_the_documents(monkeypatch):
    with serving(MarkerStandIn, monkeypatch) as server:
        with pytest.raises(Refused, match="mode"):
            Marker({"url": server.url, "mode": "best"}).check()
        with pytest.raises(Refused, match="options"):
            Marker({"url": server.url, "force_ocr": "always"}).submit(upload())
        server.outcome, server.error = "failed", "CUDA out of memory."
        with pytest.raises(PassingFault):
            Marker({"url": server.url}).submit(upload())
    with pytest.raises(Outage):
        Marker({"url": server.url}).submit(upload())
