"""Cells that stand close together, wrap, or carry signs."""

import pymupdf
import pytest

from docmill.parse.pdf.tables.values import are_values
from tests.support.pdfs import PROSE, SIZE, Text, lines, paragraph

EDGES = (330, 390, 450)
YEARS = ["", "2023", "2022", "2021"]


def ending_at(edge, text, y, **style):
    return Text(text, edge - pymupdf.get_text_length(text, fontsize=SIZE), y, **style)


def aligned(rows, y=200):
    texts = []
    for index, (label, *cells) in enumerate(rows):
        texts.append(Text(label, 72, y + 16 * index))
        texts += [ending_at(*pair, y + 16 * index) for pair in zip(EDGES, cells, strict=False)]
    return [text for text in texts if text.text]


@pytest.fixture
def rows(read):
    return lambda page: [element.table.rows for element in read(page, kind="table")]


@pytest.mark.parametrize(
    ("drawn", "cells"),
    [
        (["41  $", "7  $", "93"], ["$41", "$7", "$93"]),
        (["(4)$", "(7)$", "93"], ["$(4)", "$(7)", "$93"]),
        (["-  $", "-  $", "93"], ["$-", "$-", "$93"]),
    ],
)
def test_a_sign_set_against_the_figure_before_goes_with_its_own(rows, drawn, cells):
    body = [["Bran", "310", "25", "280"], ["Meal", "12", "14", "16"]]
    shifted = [ending_at(e + 10 * ("$" in t), t, 248) for e, t in zip(EDGES, drawn, strict=True)]
    page = [*aligned([YEARS, *body]), Text("Total", 72, 248), Text("$", 280, 248), *shifted]
    assert rows(page) == [[YEARS, *body, ["Total", *cells]]]


@pytest.mark.parametrize("cell", ["10 - 19", "5% - 7%", "100 $"])
def test_a_range_or_a_trailing_sign_stays_in_its_cell(rows, cell):
    table = [YEARS, *([label, cell, cell, cell] for label in ("Flour", "Bran", "Meal"))]
    assert rows(aligned(table)) == [table]


def test_names_with_little_padding_are_the_header(rows):
    names, x, page = ["Kind of grain", "Tons milled", "Tons sold"], 72, []
    body = [["Rye", "12", "9"], ["Oats", "31", "30"], ["Spelt", "4", "2"]]
    xs = []
    for name in names:
        xs.append(x)
        x += pymupdf.get_text_length(name, fontsize=SIZE) + 0.9 * SIZE
    for index, row in enumerate([names, *body]):
        page += [Text(cell, x, 200 + 14 * index) for cell, x in zip(row, xs, strict=True)]
    assert rows(page) == [[names, *body]]


def test_a_table_right_under_another_keeps_its_own_names(rows):
    body = [["Flour", "1,200", "1,100", "950"], ["Bran", "310", "25", "280"]]
    names = ["", "North", "South"]
    second = [Text("Exports", 330, 248), *aligned([names, *(r[:3] for r in body)], y=262)]
    first, other = rows(aligned([YEARS, *body]) + second)
    assert first == [YEARS, *body]
    assert other[-3:] == [names, *(row[:3] for row in body)]


@pytest.mark.parametrize("centred", [False, True])
def test_tall_cells_drawn_one_by_one_stay_whole(rows, centred):
    names = ["Clause", "Requirement", "Reply"]
    page = [Text(name, x, 120, bold=True) for name, x in zip(names, (72, 130, 330), strict=True)]
    for index in range(3):
        top = 140 + 104 * index
        page += lines(f"R-{index}", y=top + 36 * centred)
        page += paragraph(PROSE, 34, x=130, y=top) + paragraph(PROSE, 30, x=330, y=top)
    assert rows(page) == [[names, *([f"R-{index}", PROSE, PROSE] for index in range(3))]]


@pytest.mark.parametrize("figure", ["$ 1", "100"])
def test_a_long_row_of_ambiguous_figures_is_judged_at_once(figure):
    assert not are_values(f"{figure} " * 200 + "tons")
