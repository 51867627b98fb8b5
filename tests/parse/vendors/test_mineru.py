import pytest

from docmill.errors import Refused
from docmill.ir import Box
from docmill.parse.vendors.base import Forgotten, Partial
from docmill.parse.vendors.mineru import MinerU
from tests.support.mineru_standin import MinerUStandIn, middle_json, spans
from tests.support.vendor_uploads import outline, serving, upload

GRID = (
    "<table><tr><td rowspan=2>Item</td><td colspan=2>Cost</td></tr>"
    "<tr><td>Net</td><td>Tax</td></tr><tr><td>Setup</td><td>100</td><td>20</td></tr></table>"
)


def block(kind, content, **more):
    return {"type": kind, "content": content, "bbox": [0.25, 0.5, 0.75, 1.0], **more}


def sample():
    link = {"type": "hyperlink", "url": "https://example.com", "content": spans(" <holds>")}
    inner = block("list", [block("text", spans("• in euros"))])
    table = [
        block("table_caption", spans("Table 1")),
        block("table_body", GRID),
        block("table_footnote", spans("Before tax.")),
    ]
    carried = "<table><tr><td>a</td><td>1</td></tr><tr><td>b</td><td>2</td></tr></table>"
    blocks = [
        block("header", spans("Acme")),
        block("paragraph_title", spans("Fees"), level=3),
        block("text", [{"type": "equation_inline", "content": "x^2"}, link]),
        block("list", [block("text", spans("1. Pay")), inner]),
        block("table", table),
        block("table", [block("table_body", carried)], continues_prev=True),
        block("image", [block("image_body", ""), block("image_caption", spans("A map"))]),
        block("code", [block("code_body", "a < b")], sub_type="code", guess_lang="python"),
        block("page_footnote", spans("Ibid.")),
    ]
    return middle_json([(612, 792, []), (400, 200, blocks)])


def test_blocks_become_elements():
    document = MinerU({}).convert(sample())
    assert outline(document) == [
        ("furniture", 0, "Acme"),
        ("heading", 3, "Fees"),
        ("paragraph", 0, "$x^2$ <holds>"),
        ("list_item", 0, "1. Pay"),
        ("list_item", 1, "in euros"),
        ("table", 0, "Table 1"),
        ("paragraph", 0, "Before tax."),
        ("table", 0, ""),
        ("figure", 0, "A map"),
        ("code", 0, "a < b"),
        ("footnote", 0, "Ibid."),
    ]
    assert [page.number for page in document.pages] == [1, 2]
    assert all(e.boxes == [Box(2, 100, 100, 300, 200)] for e in document.elements)
    assert [e.table.header_rows for e in document.elements if e.table] == [2, 0]


def test_some_pages_are_not_taken_for_the_file():
    with pytest.raises(Partial):
        MinerU({}).convert({**sample(), "is_full_document": False})


def test_faults_that_are_not_the_documents(monkeypatch):
    with serving(MinerUStandIn, monkeypatch) as server:
        with pytest.raises(Refused, match="options"):
            MinerU({"url": server.url, "tier": "best"}).submit(upload())
        server.outcome, server.error, server.polls_needed = "failed", "engine_dead", 0
        vendor = MinerU({"url": server.url})
        job = vendor.submit(upload())
        with pytest.raises(Forgotten, match="stopped"):
            vendor.poll(job)
        server.jobs.clear()
        with pytest.raises(Forgotten, match="restarted"):
            vendor.poll(job)
