import pymupdf
import pytest

from tests.support.pdfs import PROSE, Text, drawn_on, make_pdf, paragraph, put_picture, row

FRAME = (72, 220, 272, 320)


def picture(page):
    put_picture(page, FRAME)


def chart(page):
    page.draw_line((72, 220), (72, 320))
    page.draw_line((72, 320), (272, 320))
    page.draw_rect((100, 250, 130, 320), fill=(1, 0, 0))


@pytest.mark.parametrize("draw", [picture, chart])
@pytest.mark.parametrize("y", [210, 336])
def test_a_figure_has_its_caption_and_covers_its_picture(read, draw, y):
    data = drawn_on(make_pdf([*paragraph(), Text("Figure 1. The wheel", y=y)]), draw)
    (figure,) = read(data, kind="figure")
    assert figure.text == "Figure 1. The wheel"
    assert pymupdf.Rect(figure.boxes[0][1:]).contains(pymupdf.Rect(73, 221, 271, 319))


def test_a_sentence_about_a_figure_is_no_caption(read):
    data = drawn_on(
        make_pdf([Text("Figure 1 shows the wheel.", y=210), *paragraph(y=350)]), picture
    )
    assert [(e.kind, e.text) for e in read(data)] == [
        ("paragraph", "Figure 1 shows the wheel."),
        ("figure", ""),
        ("paragraph", PROSE),
    ]


def test_a_label_on_a_chart_is_no_heading(read):
    page = [Text("Harvest", 150, 240, bold=True), Text("Figure 1. Yield", y=336), *paragraph(y=380)]
    assert not read(drawn_on(make_pdf(page), chart), kind="heading")


def test_a_logo_on_every_page_is_no_figure(read):
    data = drawn_on(make_pdf(*[paragraph()] * 3), lambda page: put_picture(page, (72, 20, 130, 70)))
    assert not read(data, kind="figure")


@pytest.mark.parametrize("y", [200, 275])
def test_a_table_takes_its_caption(read, y):
    rows = [("Crop", "2023", "2024"), ("Rye", "10", "12"), ("Oats", "7", "9"), ("Corn", "3", "4")]
    cells = [cell for at, cells in enumerate(rows) for cell in row(*cells, y=220 + 12 * at)]
    (table,) = read([Text("Table 2: Tonnes milled", y=y), *cells])
    assert (table.kind, table.text) == ("table", "Table 2: Tonnes milled")


def test_drawn_bullets_make_a_list(read):
    def dots(page):
        for y in (147, 159):
            page.draw_circle((80, y), 2, fill=(0, 0, 0))

    data = drawn_on(make_pdf([Text("Rye", 90, 150), Text("Oats", 90, 162)]), dots)
    assert [e.text for e in read(data, kind="list_item")] == ["Rye", "Oats"]


def test_an_underlined_line_is_a_heading(read):
    data = make_pdf([Text("Water rights", y=130), *paragraph()])
    end = 72 + pymupdf.get_text_length("Water rights", fontsize=10)
    underlined = drawn_on(data, lambda page: page.draw_line((72, 131), (end, 131)))
    assert [e.text for e in read(underlined, kind="heading")] == ["Water rights"]
    assert not read(data, kind="heading")


def test_form_values_stand_beside_their_labels(texts):
    def fill(page):
        for kind, value, rect in [
            (pymupdf.PDF_WIDGET_TYPE_TEXT, "Ada", (105, 139, 200, 153)),
            (pymupdf.PDF_WIDGET_TYPE_CHECKBOX, True, (58, 191, 68, 201)),
            (pymupdf.PDF_WIDGET_TYPE_CHECKBOX, False, (58, 241, 68, 251)),
        ]:
            widget = pymupdf.Widget()
            widget.field_type, widget.field_value, widget.rect = kind, value, pymupdf.Rect(rect)
            widget.field_name, widget.text_fontsize = str(rect), 10
            page.add_widget(widget)

    labels = [Text("Name:"), Text("Member", y=200), Text("Guest", y=250)]
    assert texts(drawn_on(make_pdf(labels), fill)) == ["Name: Ada", "☒ Member", "☐ Guest"]
