"""What holds for every kind of spreadsheet, and what is particular to XLS, ODS and CSV."""

import csv
import struct
from contextlib import suppress
from datetime import date
from io import BytesIO, StringIO
from random import Random

import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from olefile import OleFileIO
from openpyxl import Workbook
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font

from docmill import pulse
from docmill.errors import DocumentFault, Empty, Locked, TooLarge
from docmill.render import column_names, row_texts
from tests.support.letters import compound
from tests.support.office import (
    ods,
    ods_cell,
    ods_row,
    outline,
    parsed,
    rewritten,
    with_parts,
    xls,
    xlsx,
)


def delimited(rows, **dialect):
    file = StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def plain_ods(rows):
    return ods(*(ods_row(*(ods_cell(str(cell or "")) for cell in row)) for row in rows))


MAKERS = {".xlsx": xlsx, ".xls": xls, ".ods": plain_ods, ".csv": delimited}
STOCK = [["Part", "Note", "Count"], ["Pump", 'a, b; "c"\nd', 2], ["Düse", "größer", 1.5]]


def tables(data, suffix=".csv"):
    return [element.table for element in parsed(data, suffix).elements if element.table]


def lines(data, suffix=".csv"):
    return [row_texts(table) for table in tables(data, suffix)]


def saved(book):
    file = BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("suffix", MAKERS)
def test_every_format_finds_the_header_and_bridges_empty_rows(suffix):
    body = [[f"part {n}", None, n + 1] for n in range(400)]
    rows = [["Stock"], [], ["Part", None, "Count"], *body[:200], *[[]] * 600, *body[200:]]
    (table,) = tables(MAKERS[suffix](rows), suffix)
    assert row_texts(table) == [f"Part: part {n} | Count: {n + 1}" for n in range(400)]
    assert table.origin.row_numbers[-1] == 1003


@pytest.mark.parametrize("suffix", MAKERS)
def test_a_long_sheet_shows_progress(suffix, monkeypatch):
    beats = []
    monkeypatch.setattr(pulse, "listeners", [lambda: beats.append(1)])
    parsed(MAKERS[suffix]([["a", 1]]), suffix)
    short = len(beats)
    parsed(MAKERS[suffix]([["a", 1]] * 2_000), suffix)
    assert len(beats) > 2 * short


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
def test_a_csv_reads_as_the_workbook_of_the_same_data(delimiter, encoding, ending):
    text = delimited(STOCK, delimiter=delimiter, lineterminator=ending)
    assert lines(text.encode(encoding)) == lines(xlsx(STOCK), ".xlsx")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.lists(st.text('ab1 ,;|"\n', max_size=5), min_size=3, max_size=3), max_size=5),
    st.sampled_from(",;\t|"),
)
def test_quoted_values_survive_any_delimiter(rows, delimiter):
    rows = [["Part", "Note", "Town"], *([f"x{cell}x" for cell in row] for row in rows)]
    (table,) = tables(delimited(rows, delimiter=delimiter, quoting=csv.QUOTE_ALL))
    assert table.rows == rows


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sep=^\nPart^Count\na,b^2\n", ["Part: a,b | Count: 2"]),
        (
            "Stock, May\nPart;Cost\nPump;1,5\nFan;2,5",
            ["Part: Pump | Cost: 1,5", "Part: Fan | Cost: 2,5"],
        ),
        ("Part, Count\nPump, 2, spare\nFan\n", ["Part: Pump | Count: 2 | spare", "Part: Fan"]),
        ("Part,Mass\n,kg\nPump,2\n", ["Part: Pump | Mass kg: 2"]),
        ("Part,Mass\nFan,lost\nPump,2\n", ["Part: Fan | Mass: lost", "Part: Pump | Mass: 2"]),
        (
            ",Old,,New,\nId,A,B,A,B\nx,1,2,3,4",
            ["Id: x | Old A: 1 | Old B: 2 | New A: 3 | New B: 4"],
        ),
        ('Zip,Town\n="00501",Oslo\n', ["Zip: 00501 | Town: Oslo"]),
    ],
)
def test_csv_as_people_write_it(text, expected):
    assert lines(text) == [expected]


@pytest.mark.parametrize("text", ["Doe, Ann\nBob\nCy; Di\nEd", "Cost\n1,5\n2,5"])
def test_a_single_column_is_not_split(text):
    assert [element.text for element in parsed(text, ".csv").elements] == text.split("\n")


def test_an_unclosed_quote_swallows_no_rows():
    document = parsed('Part,Count\n"Pump,2\nFan,3\n', ".csv")
    assert document.elements[0].table.rows[2] == ["Fan", "3"]
    assert [flag.kind for flag in document.flags] == ["stray_quotes"]


def test_delimiters_alone_are_empty():
    with pytest.raises(Empty):
        parsed(",,\n,,\n", ".csv")


@pytest.mark.parametrize(
    ("text", "header_rows"),
    [
        ("Size,10,20,30\nBolt,4,9,2\n", 1),
        (",5.5,9\nBolt,4,9\nNut,1,2\n", 1),
        ("Part,Count,100\nBolt,4,9\n", 1),
        ("Part,31/01/2024\nBolt,4\n", 1),
        ("Nut,7,3\nBolt,4,9\n", 0),
        ("Nut,n/a,3\nBolt,4,9\n", 0),
    ],
)
def test_a_header_may_hold_numbers(text, header_rows):
    assert tables(text)[0].header_rows == header_rows


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Name,Role\nAnn,Cook\n\nName,Town\nBob,Oslo\n", 2),
        ("Name,Role,Team\nAnn,Cook,Red\n\nTown,Land\nOslo,Norway\n", 2),
        ("Staff\nName,Role\nAnn,Cook\n\nSites\nTown,Land\nOslo,Norway\n", 2),
        ("Staff\nName,Role\nDay\nAnn,Cook\n\nNight\nBob,Guard\nCy,Nurse\n", 1),
        ("Name,Role\nAnn,Cook\n\nBob,Guard\nCy,Nurse\n", 1),
        ("Name,Age\nAnn,30\n\nBob,n/a\nCy,41\n", 1),
    ],
)
def test_stacked_tables_of_words(text, count):
    assert len(tables(text)) == count


def test_a_bold_row_is_a_header():
    book = Workbook()
    for row in [["Part", 7.5], ["Pump", 2], ["Fan", "none"], [], ["Town", "Land"], ["Oslo", "NO"]]:
        book.active.append(row)
    for cell in (*book.active[1], *book.active[5]):
        cell.font = Font(bold=True)
    assert list(map(column_names, tables(saved(book), ".xlsx"))) == [
        ["Part", "7.5"],
        ["Town", "Land"],
    ]


def test_comments_and_chart_sheets():
    book = Workbook()
    book.active.append(["Pump", 2])
    book.active["B1"].comment = Comment("Counted twice", "")
    chart = BarChart()
    chart.title = "Stock"
    chart.add_data(Reference(book.active, 2, 1, 2, 1))
    book.create_chartsheet("Plot").add_chart(chart)
    assert outline(parsed(saved(book), ".xlsx"))[2:] == [
        ("footnote", 0, "B1: Counted twice"),
        ("heading", 1, "Plot"),
        ("figure", 0, "Stock"),
    ]


def test_a_thread_of_comments():
    notes = "".join(f'<threadedComment ref="A1"><text>{t}</text></threadedComment>' for t in "QA")
    part = ("thread.xml", f"<ThreadedComments>{notes}</ThreadedComments>")
    data = with_parts(xlsx([["Pump"]]), "xl/worksheets/sheet1.xml", threadedComment=part)
    assert parsed(data, ".xlsx").elements[-1].text == "A1: Q\nA"


def test_a_strict_workbook_with_its_iso_dates():
    names = ("schemas.openxmlformats.org/{}/2006", "purl.oclc.org/ooxml/{}")
    pairs = [[n.format(part) for n in names] for part in ("spreadsheetml", "officeDocument")]
    iso = ('t="n"><v>45293', 't="d"><v>2024-01-02')
    data = rewritten(xlsx([["Part", "Due"], ["Pump", date(2024, 1, 2)]]), *pairs, iso)
    assert lines(data, ".xlsx") == [["Part: Pump | Due: 2024-01-02"]]


def test_xls_formats_and_merges():
    rows = [["Due", "Sales"], [None, "Share", "Paid"], [date(2024, 1, 2), 0.125, True]]
    data = xls(rows, merges=[(0, 0, 1, 2)], formats={(2, 0): "dd/mm/yy", (2, 1): "0.0%"})
    assert lines(data, ".xls") == [["Due: 2024-01-02 | Sales Share: 12.5% | Sales Paid: TRUE"]]


def test_a_locked_xls_or_ods():
    code_page, file_pass = b"\x42\x00\x02\x00\xb0\x04", b"\x2f\x00\x02\x00\x00\x00"
    with pytest.raises(Locked):
        parsed(xls(STOCK).replace(code_page, file_pass), ".xls")
    with pytest.raises(Locked):
        parsed(ods(**{"META-INF/manifest.xml": "<m><encryption-data/></m>"}), ".ods")


def test_ods_dates_repeats_merges_and_comments():
    note = "<office:annotation><text:p>Late</text:p></office:annotation>"
    data = ods(
        ods_row(ods_cell("Due"), ods_cell("Sales", 'table:number-columns-spanned="2"')),
        ods_row(ods_cell(), ods_cell("Old"), ods_cell("New")),
        ods_row(
            ods_cell("02/01/24", 'office:date-value="2024-01-02"', note),
            ods_cell("13%", 'office:value="0.125" table:number-columns-repeated="2"'),
            repeats=2,
        ),
        ods_row(ods_cell("", 'table:number-columns-repeated="16384"'), repeats=10**9),
    )
    assert lines(data, ".ods") == [["Due: 2024-01-02 | Sales Old: 13% | Sales New: 13%"] * 2]
    assert parsed(data, ".ods").elements[-1].text == "A3: Late"


def test_a_vast_merge_covers_only_the_cells_in_use():
    data = rewritten(xlsx([["a", "b"], [1, 2]], merges=["B2:C2"]), ("B2:C2", "B2:XFD1048576"))
    assert tables(data, ".xlsx")[0].rows == [["a", "b"], ["1", "2"]]


def test_an_xls_of_vast_empty_sheets_is_refused():
    book = xlwt.Workbook()
    for number in range(30):
        book.add_sheet(str(number)).write(65_535, 0, "x")
    with pytest.raises(TooLarge, match="scattered"):
        parsed(saved(book), ".xls")


def test_vast_repeats_and_scattered_cells_are_refused():
    filled = ods_row(ods_cell("x", 'table:number-columns-repeated="1024"'), repeats=10**6)
    with pytest.raises(TooLarge, match="repeats"):
        parsed(ods(filled), ".ods")
    with pytest.raises(TooLarge, match="scattered"):
        parsed("h," * 3_000 + "\n" + "a,1\n" * 3_000, ".csv")


@pytest.mark.parametrize("suffix", MAKERS)
def test_a_damaged_file_gives_a_result_or_a_named_error(suffix):
    data, chance = MAKERS[suffix](STOCK), Random(1)
    for _ in range(40):
        damaged = bytearray(data.encode() if isinstance(data, str) else data)
        damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        with suppress(DocumentFault):
            assert parsed(bytes(damaged), suffix).elements


def csv_rows(text):
    document = parsed(text, ".csv")
    assert not document.flags
    return row_texts(document.elements[-1].table)


@pytest.mark.parametrize("value", ['"say ""hi"",\nok"  ', '"say \\"hi\\",\nok"'])
def test_padded_and_backslashed_quotes(value):
    assert csv_rows(f"Note,Count\n{value},2\n") == ['Note: say "hi", ok | Count: 2']


def test_a_header_straight_below_a_preamble():
    assert csv_rows("Account,123\nPeriod,May\nDay,Text,Sum\nMon,Rent,5\n") == [
        "Day: Mon | Text: Rent | Sum: 5"
    ]


@pytest.mark.parametrize("day", ["2024-01-02", "02.01.24", "2024.01.02"])
def test_dates_head_columns_however_they_are_spelled(day):
    assert csv_rows(f"Part,{day},{day}\nPump,5,6\n") == [f"Part: Pump | {day}: 5 | {day}: 6"]


def test_an_old_workbook_whose_streams_overlap():
    with OleFileIO(xls([["Part", "Count"], ["Pump", 2]])) as container:
        data = bytearray(compound({"Workbook": container.openstream("Workbook").read()}))
    extent = data.index("Root Entry".encode("utf-16-le")) + 116
    data[extent : extent + 8] = struct.pack("<ii", 0, 512)
    assert row_texts(parsed(bytes(data), ".xls").elements[-1].table) == ["Part: Pump | Count: 2"]
