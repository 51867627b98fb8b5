from datetime import date, datetime, timedelta

import pytest

from docmill.render import column_names, row_texts
from tests.support.office import outline, parsed, rewritten, xlsx


def tables(data):
    return [element.table for element in parsed(data, ".xlsx").elements if element.table]


@pytest.mark.parametrize("gap", [[], [[]]])
def test_real_headers_under_a_title_and_across_an_empty_column(gap):
    data = xlsx([["Stock"], *gap, ["Part", None, "Count"], ["Pump", None, 2]], name="Depot")
    assert outline(parsed(data, ".xlsx")) == [("heading", 1, "Depot"), ("table", 0, "Stock")]
    (table,) = tables(data)
    assert row_texts(table) == ["Part: Pump | Count: 2"]
    assert (table.origin.last_column, table.origin.row_numbers[-1]) == ("C", 3 + len(gap))


def test_a_merged_header_gives_joined_names():
    rows = [["Report"], ["Region", "Sales"], [None, 2023, 2024], ["North", 5, 6]]
    (table,) = tables(xlsx(rows, merges=["A1:C1", "A2:A3", "B2:C2"]))
    assert column_names(table) == ["Region", "Sales 2023", "Sales 2024"]


@pytest.mark.parametrize("value", [7, "text"])
def test_empty_rows_do_not_end_a_table(value):
    rows = [[f"part {n}", value] for n in range(400)]
    (table,) = tables(xlsx([["Part", "Note"], *rows[:200], *[[]] * 600, *rows[200:]]))
    assert row_texts(table) == [f"Part: part {n} | Note: {value}" for n in range(400)]


def test_a_new_header_starts_a_new_table():
    stacked = [["Part", "Count"], ["Pump", 2], [], ["Town", "Staff"], ["Oslo", 9]]
    beside = [["Part", "Count"], ["Pump", 2, None, "Town", "Staff"], [None] * 3 + ["Oslo", 9]]
    for rows in (stacked, beside):
        found = [row_texts(table) for table in tables(xlsx(rows))]
        assert found == [["Part: Pump | Count: 2"], ["Town: Oslo | Staff: 9"]]


@pytest.mark.parametrize("declared", ["A1:XFD1048576", "A1:A1"])
def test_the_declared_range_is_ignored(declared):
    far = '<row r="1048576"><c r="XFD1048576" s="0"/></row></sheetData>'
    data = rewritten(xlsx([["a", "b"], [1, 2]]), ("A1:B2", declared), ("</sheetData>", far))
    assert tables(data)[0].rows == [["a", "b"], ["1", "2"]]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (0.125, "0%", "13%"),
        (-1234.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "($1,234.50)"),
        (-9.5, "#,##0.00\\ [$€-407]", "-9.50 €"),
        (0, '#,##0;-#,##0;"-"??', "-"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (501, "00000", "00501"),
        (0.00001, "General", "0.00001"),
        (7.25, "# ?/8", "7.25"),
        (7.25, "?/8", "7.25"),
        (-0.001, "0.00", "0.00"),
        (-12, "0;@", "-12"),
        (-12, "0;[Red]0", "-12"),
        (-12, "0;0", "12"),
        (0.13, "[<0]-0%;[>0]+0%;0%", "+13%"),
        (-5, '[>=1000]0.0,"K";0', "-5"),
        (5551234, "[<=9999999]###-####;(###) ###-####", "555-1234"),
        (1234.5, "#\\ ##0.00", "1 234.50"),
        (83.45 / 86400, "mm:ss.00", "00:01:23.45"),
        (0.3749999, "h:mm", "09:00"),
        ("_xD83D__xDE00_", "General", "😀"),
        (12345678, "000-00-0000", "012-34-5678"),
        (12345, "0.00E+00", "1.23E+04"),
        (True, "General", "TRUE"),
        (date(2024, 1, 2), "dd/mm/yy", "2024-01-02"),
        (datetime(2024, 1, 2, 9, 30), "m/d/yy h:mm", "2024-01-02 09:30"),
        (timedelta(hours=26), "[h]:mm", "26:00"),
    ],
)
def test_values_read_as_shown(value, number_format, shown):
    (table,) = tables(xlsx([["a", "b"], ["x", value]], formats={"B2": number_format}))
    assert table.rows[1][1] == shown


def test_a_formula_gives_its_stored_result_or_a_flag():
    data = xlsx([["a", "b"], [2, "=A2*2"]])
    assert [flag.kind for flag in parsed(data, ".xlsx").flags] == ["uncalculated_formulas"]
    assert tables(rewritten(data, ("</f><v>", "</f><v>4")))[0].rows[1] == ["2", "4"]


def test_a_huge_cell_is_kept_whole():
    words = " ".join(f"w{n}" for n in range(200_000))
    assert tables(rewritten(xlsx([["a", "b"], [1, "BIG"]]), ("BIG", words)))[0].rows[1][1] == words
