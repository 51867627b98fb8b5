from docmill.parse.vendors.textract_blocks import document
from tests.support.textract_standin import Blocks
from tests.support.vendor_standin import Sheet
from tests.support.vendor_uploads import outline


def test_every_word_is_read_once_in_its_layout_role():
    blocks, box = Blocks(Sheet(1, 100, 100, [])), (0, 0, 10, 10)
    blocks.line("In no layout block", box)
    blocks.add("LAYOUT_TITLE", box, [blocks.line("Terms of", box), blocks.line("sale", box)])
    listed = blocks.add("LAYOUT_LIST", box)
    items = [blocks.add("LAYOUT_TEXT", box, [blocks.line(t, box)]) for t in ("1. Pay", "2. Ship")]
    listed["Relationships"] = [{"Type": "CHILD", "Ids": [item["Id"] for item in items]}]
    blocks.add("LAYOUT_PAGE_NUMBER", box, [blocks.line("7", box)])
    tick = blocks.add("SELECTION_ELEMENT", box, SelectionStatus="SELECTED")
    blocks.add("TABLE", box, [blocks.add("CELL", box, [tick], RowIndex=1, ColumnIndex=1)])
    parsed = document(blocks)
    assert outline(parsed) == [
        ("heading", 1, "Terms of sale"),
        ("list_item", 0, "1. Pay"),
        ("list_item", 0, "2. Ship"),
        ("furniture", 0, "7"),
        ("table", 0, ""),
        ("paragraph", 0, "In no layout block"),
    ]
    assert parsed.elements[4].table.rows == [["☒"]]
