import re
from collections import Counter

import pymupdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docmill import ir, render
from docmill.parse.pdf import lines as line_maker
from docmill.parse.pdf import tables
from docmill.parse.pdf.model import PageContent, Run, Style
from tests.support.pdfs import Text, lines, make_pdf, paragraph

XS = (72, 300, 380, 460)
SALES = [
    ["Product", "2023", "2022", "2021"],
    ["Flour", "1,200", "1,100", "950"],
    ["Bran", "310", "(25)", "280"],
    ["Total", "1,510", "1,075", "1,230"],
]


def typed(rows, xs=XS, y=200, pitch=16, **style):
    return [
        Text(cell, x, y + index * pitch, **style)
        for index, row in enumerate(rows)
        for x, cell in zip(xs, row, strict=False)
        if cell
    ]


def across(*ys, x0=68, x1=520):
    return [(x0, y, x1, y) for y in ys]


def down(*xs, y0=188, y1=252):
    return [(x, y0, x, y1) for x in xs]


def drawn(texts, rules=(), fills=(), curves=()):
    with pymupdf.open(stream=make_pdf(texts)) as pdf:
        page = pdf[0]
        for x0, y0, x1, y1 in rules:
            page.draw_line((x0, y0), (x1, y1), width=0.5)
        for fill in fills:
            page.draw_rect(fill, color=None, fill=(0.8, 0.9, 1), overlay=False)
        for points in curves:
            page.draw_polyline(points)
        return pdf.tobytes()


@pytest.fixture
def found(read):
    return lambda *pages: [element.table for element in read(*pages, kind="table")]


GRID = across(188, 204, 220, 236, 252) + down(68, 290, 370, 450, 520)
SLIVERS = [
    fill
    for y in (204, 220, 236)
    for x0, x1 in ((68, 350), (351.4, 430), (431.4, 520))
    for fill in ((x0, y, x1, y + 16), (x1, y, x1 + 1.4, y + 16))
]


@pytest.mark.parametrize(
    "shapes",
    [
        {},
        {"rules": GRID},
        {"rules": across(188, 204, 252)},
        {"rules": across(188, 204, 252) + down(68, 290, 370, 450, 520)},
        {"rules": across(188, 204, 220, 236, 252) + down(68, 290, 520)},
        {"rules": across(188, 204) + down(68, 290, 370, 450, 520, y1=204)},
        {"fills": [(68, 204, 520, 220), (68, 236, 520, 252)]},
        {"rules": across(204, 236, 252), "fills": SLIVERS},
    ],
    ids=["bare", "grid", "three rules", "columns", "rows", "boxed header", "shaded", "slivers"],
)
def test_a_table_reads_the_same_however_it_is_ruled(read, shapes):
    prose, table = read(drawn(paragraph(y=120) + typed(SALES), **shapes))
    assert prose.kind == "paragraph"
    assert (table.table.rows, table.table.header_rows, table.table.spans) == (SALES, 1, [])
    assert [box.y0 < 198 + 16 * i < box.y1 for i, box in enumerate(table.table.row_boxes)] == [
        True
    ] * 4


def test_a_table_drawn_column_by_column(found):
    assert found(sorted(typed(SALES), key=lambda text: text.x))[0].rows == SALES


def test_signs_stay_with_their_numbers_and_leaders_go(found):
    rows = [["", "", "2023", "", "", "2022"]]
    rows += [[f"{name} " + "." * 40, "$", "(12", ")", "$", "40", "%"] for name in ("Rye", "Oats")]
    (table,) = found(typed(rows, xs=(72, 280, 310, 340, 380, 410, 440)))
    assert table.rows == [["", "2023", "2022"], ["Rye", "$(12)", "$40%"], ["Oats", "$(12)", "$40%"]]


def test_a_typewritten_table_is_cut_at_its_spaces(found):
    with pymupdf.open() as pdf:
        text = "Grain       Tons   Price\n" + "-" * 24 + "\nRye          120    4.50\n"
        pdf.new_page().insert_text((72, 200), text + "Oats          75    3.25", fontname="cour")
        (table,) = found(pdf.tobytes())
    assert table.rows == [
        ["Grain", "Tons", "Price"],
        ["Rye", "120", "4.50"],
        ["Oats", "75", "3.25"],
    ]


@pytest.mark.parametrize("rules", [[], across(188, x0=295, x1=485)], ids=["centred", "underlined"])
def test_a_header_over_several_columns_names_each(read, rules):
    page = [Text("Year ended June 30,", 345, 184, bold=True), *typed(SALES)]
    (element,) = read(drawn(page, rules))
    assert render.column_names(element.table)[1:] == [
        f"Year ended June 30, {year}" for year in SALES[0][1:]
    ]


def test_the_lines_of_a_column_name_are_one_cell(found):
    names = typed([["", "Tons", "Price", "Share"], ["Grain", "milled", "paid", "sold"]], pitch=11)
    (table,) = found(names + typed(SALES[1:], y=230))
    assert table.rows[0] == ["Grain", "Tons milled", "Price paid", "Share sold"]


def test_a_two_row_header_with_merged_cells(found):
    rows = [["Grain", "Harvest", "", "Price"], ["", "Spring", "Autumn"], *SALES[1:3]]
    rules = across(188, 220, 236, 252) + across(204, x0=290, x1=450)
    (table,) = found(drawn(typed(rows), rules + down(68, 290, 450, 520) + down(370, y0=204)))
    assert table.spans == [ir.Span(0, 0, 2, 1), ir.Span(0, 1, 1, 2), ir.Span(0, 3, 2, 1)]
    assert render.column_names(table) == ["Grain", "Harvest Spring", "Harvest Autumn", "Price"]


def test_a_wrapped_label_is_one_cell_and_a_section_label_a_row(found):
    rows = [SALES[0], ["Products:"], ["Flour sold to bakers and"], ["to shops", "1", "2", "3"]]
    (table,) = found(typed(rows + SALES[2:], pitch=12))
    labels = ["Product", "Products:", "Flour sold to bakers and to shops", "Bran", "Total"]
    assert [row[0] for row in table.rows] == labels


def test_a_label_centred_beside_two_rows_spans_them(found):
    rows = [["Mill", "Grain", "Tons", "Price"]]
    rows += [["", grain, "12", "4.5"] for grain in ("Rye", "Oats") * 2]
    (table,) = found(typed(rows, pitch=12) + lines("North", "South", y=218, pitch=24))
    assert table.spans == [ir.Span(1, 0, 2, 1), ir.Span(3, 0, 2, 1)]


@pytest.mark.parametrize("rules", [[], across(188, 206, 302) + down(68, 190, 350, 520, y1=302)])
def test_empty_lines_part_the_rows_of_a_table_of_text(found, rules):
    page = typed([["Grain", "Use", "Season"]], xs=(72, 200, 360), bold=True)
    for index, name in enumerate(("Rye", "Oats", "Wheat")):
        rows = [[name, "Ground for bread", "Sown in the"], ["", "and for feed", "autumn"]]
        page += typed(rows, xs=(72, 200, 360), y=218 + 32 * index, pitch=11)
    (table,) = found(drawn(page, rules))
    assert table.rows[2] == ["Oats", "Ground for bread and for feed", "Sown in the autumn"]


def test_blank_ruled_rows_are_kept(found):
    (table,) = found(drawn(typed([["Grain", "Tons", "Price", "Buyer"], ["Rye"]]), GRID))
    assert table.rows[1:] == [["Rye", "", "", ""], [""] * 4, [""] * 4]


def test_sideways_names_belong_to_their_cells(read):
    names = [Text(name, x + 10, 200, rotate=90) for x, name in zip(XS, SALES[0], strict=True)]
    rules = across(150, 204, 220, 236, 252) + down(68, 290, 370, 450, 520, y0=150)
    (element,) = read(drawn(names + typed(SALES[1:], y=216), rules))
    assert element.table.rows == SALES


def test_a_title_and_notes_inside_the_frame_stay_outside_the_table(read):
    page = [Text("Table 2. Sales", 72, 182), *typed(SALES), Text("Source: the ledger", 72, 264)]
    rules = GRID + across(170, 270) + down(68, 520, y0=170, y1=270)
    (table,) = read(drawn(page, rules), kind="table")
    assert (table.text, table.table.rows) == ("Table 2. Sales", SALES)


def test_a_caption_and_two_rules_vouch_for_a_small_table(found):
    rows = [["Rye", "Secale cereale"], ["Oats", "Avena sativa"]]
    assert not found(drawn(typed(rows), across(188, 222)))
    page = [Text("Table 1. Grains", 72, 180), *typed(rows)]
    assert found(drawn(page, across(188, 222)))[0].rows == rows


def test_new_years_begin_a_new_table(found):
    assert [table.rows for table in found(typed(SALES) + typed(SALES, y=275))] == [SALES, SALES]


def test_prose_beside_a_table_is_not_one_of_its_columns(found):
    page = paragraph(characters=42, y=200, pitch=16) + typed(SALES, xs=(330, 400, 450, 500))
    assert [table.rows for table in found(page)] == [SALES]


CONTENTS = [["The old mill", "3"], ["The new wheel", "9"], ["The flood year", "14"]]
AXIS = [["40", "37"], ["30", "", "28"], ["20", "", "", "22"], ["10", "12"]]
BARS = [["North", "37"], ["South", "28"], ["East", "22"]]


@pytest.mark.parametrize(
    "page",
    [
        {"texts": typed(CONTENTS)},
        {"texts": typed([[f"({n})", "See the ledger."] for n in range(1, 5)], xs=(72, 200))},
        {"texts": paragraph(characters=42) + paragraph(characters=42, x=320)},
        {"texts": paragraph(y=200), "rules": across(188, 252) + down(68, 520)},
        {"texts": typed(AXIS), "rules": GRID},
        {"texts": typed(SALES), "curves": [[(100, 240), (250, 195), (400, 230)]]},
        {
            "texts": typed(BARS),
            "fills": [(120, 192 + 16 * i, 280 - 40 * i, 202 + 16 * i) for i in range(3)],
        },
    ],
    ids=["contents", "notes", "columns", "framed prose", "axis", "graph", "bars"],
)
def test_lookalikes_are_not_tables(found, page):
    assert not found(drawn(**page))


@pytest.mark.parametrize("repeated", [True, False])
def test_a_table_goes_on_over_the_page(found, repeated):
    more = [["Meal", "7", "8", "9"], ["Husks", "4", "5", "6"]]
    (table,) = found(typed(SALES, y=640), typed(SALES[:repeated] + more, y=110))
    assert (table.rows, table.header_rows) == (SALES + more, 1)
    assert [box.page for box in table.row_boxes] == [1] * 4 + [2] * 2


def test_another_header_or_text_between_keeps_tables_apart(found):
    other = [["Buyer", "2020", "2019", "2018"], ["Baker", "7", "8", "9"], ["Inn", "4", "5", "6"]]
    assert len(found(typed(SALES, y=640), typed(other, y=110))) == 2
    assert len(found(typed(SALES, y=640), paragraph(y=110) + typed(other[1:]))) == 2


def content(placed, **shapes):
    runs = [Run(x, y - 8, x + 5 * len(t), y + 2, t, y, Style(10)) for t, x, y in placed]
    return PageContent(1, 612, 792, runs, **shapes)


def test_a_hint_from_the_layout_model_is_honoured():
    placed = [("Rye", 72, 200), ("Bread", 200, 200), ("Oats", 72, 216), ("Feed", 200, 216)]
    page = content(placed, table_hints=[(60, 180, 300, 230)])
    (block,), rest = tables.claim(page, line_maker.assemble(page.runs))
    assert (block.table.rows, rest) == ([["Rye", "Bread"], ["Oats", "Feed"]], [])


WORDS = [
    "$",
    "%",
    "12",
    "(3.5)",
    "2021",
    "Rye",
    "and oats",
    "7 8",
    "Table 1",
    "a....b",
    "....",
    "—",
]
PLACES = st.tuples(st.sampled_from(WORDS), st.integers(1, 12), st.integers(1, 16))


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(PLACES, min_size=8, max_size=50), st.sets(st.integers(0, 8)), st.booleans())
def test_no_text_is_lost_or_doubled(places, ruled, hinted):
    rules = [(20, 20 * i, 500, 20 * i) for i in ruled] + [(60 * i, 0, 60 * i, 160) for i in ruled]
    placed = [(text, 35 * x, 7 * y) for text, x, y in places]
    page = content(placed, rules=rules, table_hints=[(0, 0, 600, 90)] * hinted)
    before = line_maker.assemble(page.runs)
    blocks, rest = tables.claim(page, before)
    cells = [cell for block in blocks for row in block.table.rows for cell in row]

    def letters(texts):
        return Counter(re.sub(r"[ .]", "", "".join(texts)))

    assert letters(cells + [line.text for line in rest]) == letters(line.text for line in before)
    for table in (block.table for block in blocks):
        for top, left, rows, columns in table.spans:
            covered = [cell for row in table.rows[top:][:rows] for cell in row[left:][:columns]]
            assert len(covered) == rows * columns
            assert not any(covered[1:])


def test_tables_side_by_side_are_two(found):
    rows = SALES + SALES[1:] * 2
    page = typed(rows, xs=(72, 150, 200, 250)) + typed(rows, xs=(330, 410, 460, 510))
    assert [table.rows for table in found(page)] == [rows, rows]


def test_the_sentence_that_introduces_a_table_is_not_its_header(read):
    lead = Text("The mill sold these amounts, in tons, in the last three years:", 120, 184)
    sentence, table = read([lead, *typed(SALES)])
    assert (sentence.text, table.table.rows) == (lead.text, SALES)


def test_a_diagonal_in_a_cell_does_not_make_a_chart(found):
    rules = across(160, 204, 220, 236, 252) + down(68, 290, 370, 450, 520, y0=160)
    assert found(drawn(typed(SALES), rules, curves=[[(68, 160), (290, 204)]]))[0].rows == SALES


def test_rows_of_text_are_found_between_column_rules(found):
    rows = [["Grain", "Use", "Season"]]
    for name in ("Rye", "Oats", "Wheat"):
        rows += [[name, "Ground for bread", "Sown in the"], ["", "and for feed", "autumn"]]
    rules = across(188, 203, 280) + down(68, 190, 350, 520, y1=280)
    (table,) = found(drawn(typed(rows, xs=(72, 200, 360), pitch=12), rules))
    assert [row[0] for row in table.rows] == ["Grain", "Rye", "Oats", "Wheat"]


@pytest.mark.parametrize(("caption", "count"), [("Table 1 (continued)", 1), ("Table 2. Costs", 2)])
def test_the_caption_on_the_next_page_tells_whether_a_table_goes_on(found, caption, count):
    first = [Text("Table 1. Sales", 72, 620), *typed(SALES, y=640)]
    assert len(found(first, [Text(caption, 72, 110), *typed(SALES, y=130)])) == count
