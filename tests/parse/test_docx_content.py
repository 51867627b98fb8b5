"""Word documents that use no styles, and what is placed in them from elsewhere."""

import struct
from io import BytesIO

import pymupdf
import pytest
from xlwt.CompoundDoc import XlsDoc

from docmill.render import row_texts
from tests.support.office import docx, outline, paragraph, parsed, run, with_parts, xls, xlsx

DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"
PROSE = paragraph("The pump is checked every week, and its seals are changed each spring.")
OBJECT = paragraph(
    '<w:r><w:object><OLEObject xmlns="urn:schemas-microsoft-com:office:office" r:id="package"/>'
    "</w:object></w:r>"
)


def bold(text, size=""):
    return paragraph(run(text, "<w:b/>" + (size and f'<w:sz w:val="{size}"/>')))


def headings(document):
    return [entry[1:] for entry in outline(document) if entry[0] == "heading"]


def flags(document):
    return [flag.kind for flag in document.flags]


def holding(*body, options=None, **parts):
    data = with_parts(docx(*body), "word/document.xml", **parts)
    return parsed(data, ".docx", **options or {})


def test_bold_and_larger_lines_are_headings_where_no_styles_are_used():
    tabbed = "<w:r><w:rPr><w:b/></w:rPr><w:t>1.1</w:t><w:tab/><w:t>Seals</w:t></w:r>"
    body = [bold("Manual", "32"), bold("1. Care"), PROSE, paragraph(tabbed), PROSE]
    body += [bold("Never run it dry."), paragraph(run("Note", "<w:b/>"), " this"), bold("The end")]
    document = parsed(docx(*body), ".docx")
    assert headings(document) == [(1, "Manual"), (2, "1. Care"), (3, "1.1 Seals")]
    assert flags(document) == ["guessed_headings"]


@pytest.mark.parametrize(
    "body",
    [
        [paragraph("A", style="Heading1"), bold("Care"), PROSE, paragraph("B", style="Heading1")],
        [bold("Care"), bold("All of this text is set in bold, so none of it stands out.")],
    ],
)
def test_bold_means_nothing_beside_styles_or_in_bold_text(body):
    document = parsed(docx(*body), ".docx")
    assert "Care" not in dict(headings(document)).values()
    assert not document.flags


@pytest.mark.parametrize(("maker", "name"), [(xlsx, "book.xlsx"), (xls, "oleObject1.bin")])
def test_an_embedded_workbook_is_read_in_place_and_once(maker, name):
    book = maker([["Part", "Count"], ["Pump", 2]])
    document = holding(OBJECT, OBJECT, PROSE, package=(name, book))
    assert [element.kind for element in document.elements] == ["paragraph", "table", "paragraph"]
    assert row_texts(document.elements[1].table) == ["Part: Pump | Count: 2"]


def ole(stream, content):
    """xlwt's container has one stream, whose name and its length are replaced."""
    file = BytesIO()
    XlsDoc().save(file, content)
    old, new = (
        struct.pack("<64sH", name.encode("utf-16-le"), 2 * len(name) + 2)
        for name in ("Workbook", stream)
    )
    return file.getvalue().replace(old, new)


def test_a_file_dragged_into_the_document_is_unwrapped():
    paths = b"note.txt\0C:\\note.txt\0" + struct.pack("<II", 0x30000, 2) + b"t\0"
    native = bytes(6) + paths + struct.pack("<I", 8) + b"Oil them" + b"trailer"
    document = holding(OBJECT, package=("a.bin", ole("\x01Ole10Native", native)))
    assert outline(document) == [("paragraph", 0, "Oil them")]


def test_an_embedded_pdf_loses_its_pages():
    pdf = pymupdf.open()
    pdf.new_page().insert_text((72, 200), "The pump is checked every week, and oiled each spring.")
    (element,) = holding(OBJECT, package=("a.bin", ole("CONTENTS", pdf.tobytes()))).elements
    assert ("oiled" in element.text, element.boxes) == (True, [])


def test_an_unreadable_or_too_deep_object_leaves_a_flag():
    assert flags(holding(PROSE, OBJECT, package=("a.bin", b"\0\1\2"))) == ["unread_content"]
    deep = holding(PROSE, OBJECT, package=("a.docx", docx(PROSE)), options={"max_nesting": 1})
    assert flags(deep) == ["unread_content"]


def test_an_imported_chunk_keeps_its_headings():
    chunk = docx(paragraph("Terms", style="Heading1"), PROSE)
    document = holding('<w:altChunk r:id="aFChunk"/>', aFChunk=("chunk.docx", chunk))
    assert headings(document) == [(1, "Terms")]


def test_a_chart_gives_its_data():
    def points(*values):
        return "".join(f'<pt idx="{at}"><v>{value}</v></pt>' for at, value in enumerate(values))

    chart = (
        f'<chartSpace xmlns="{DRAWING}/chart"><p xmlns="{DRAWING}/main"><t>Share</t></p><ser>'
        f"<tx>{points('Pumps')}</tx><cat>{points('May', 'June')}</cat><val><numCache>"
        f"<formatCode>0%</formatCode>{points(0.25, 0.5)}</numCache></val></ser></chartSpace>"
    )
    placed = paragraph(f'<w:r><chart xmlns="{DRAWING}/chart" r:id="chart"/></w:r>')
    (element,) = holding(placed, chart=("chart.xml", chart)).elements
    assert element.text == "Share"
    assert element.table.rows == [["", "Pumps"], ["May", "25%"], ["June", "50%"]]


def picture(points, description=""):
    side = points * 12_700
    return paragraph(
        f'<w:r><w:drawing><inline xmlns="{DRAWING}/wordprocessingDrawing">'
        f'<extent cx="{side}" cy="{side}"/><docPr descr="{description}"/>'
        f'<blip xmlns="{DRAWING}/main" r:embed="image"/></inline></w:drawing></w:r>'
    )


def test_a_small_picture_gives_only_its_description():
    document = holding(picture(40, "A red pump"), image=("logo.png", b"never opened"))
    assert (outline(document), document.flags) == ([("figure", 0, "A red pump")], [])


def test_a_large_picture_of_text_is_read(shared_home):
    page = pymupdf.open().new_page(width=400, height=200)
    page.insert_textbox((20, 20, 380, 180), "The pump is checked every week by the crew. " * 8)
    scan = ("scan.png", page.get_pixmap(dpi=150).tobytes())
    document = holding(picture(400), image=scan, options={"home": shared_home})
    assert document.elements[0].picture and "checked every week" in document.elements[1].text
    assert flags(document) == ["image_section"]


def test_symbol_fonts_and_a_dropped_capital():
    capital = paragraph("D", properties='<w:framePr w:dropCap="drop"/>')
    signs = (
        '<w:r><w:sym w:font="Symbol" w:char="F0A3"/><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>'
    )
    rest = paragraph("ose 5 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "g ", signs)
    assert outline(parsed(docx(capital, rest), ".docx")) == [("paragraph", 0, "Dose 5 μg ≤✓")]


def test_a_caption_above_a_table_is_its_own():
    row = f"<w:tr>{f'<w:tc>{PROSE}</w:tc>' * 2}</w:tr>"
    data = docx(paragraph("Table 1", style="Caption"), f"<w:tbl>{row}</w:tbl>")
    assert outline(parsed(data, ".docx")) == [("table", 0, "Table 1")]


def test_text_is_found_through_links_tags_fields_and_nested_controls():
    inner = f'<w:fldSimple w:instr="REF a">{run("Found")}</w:fldSimple>'
    for name in ("hyperlink", "smartTag", "customXml", "sdtContent", "sdt", "moveTo"):
        inner = f"<w:{name}>{inner}</w:{name}>"
    control = "<w:sdt><w:sdtContent>{}</w:sdtContent></w:sdt>"
    data = docx(control.format(control.format(paragraph(inner))))
    assert outline(parsed(data, ".docx")) == [("paragraph", 0, "Found")]
