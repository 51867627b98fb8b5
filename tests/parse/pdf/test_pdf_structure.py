import pytest

from tests.support.pdfs import PROSE, Text, lines, paragraph, row


def sections(*headings):
    """Each heading with a paragraph below it. A plain string is set in bold."""
    page = []
    for index, heading in enumerate(headings):
        text = Text(heading, bold=True) if isinstance(heading, str) else heading
        page += [text._replace(y=130 + 90 * index), *paragraph(y=152 + 90 * index)]
    return page


@pytest.fixture
def outline(read):
    return lambda *pages, **options: [
        (e.level, e.text) for e in read(*pages, kind="heading", **options)
    ]


def test_a_paragraph_crosses_a_page_with_a_running_header(read):
    def page(number, texts):
        return [Text("Mill report", y=40), *texts, Text(str(number), 300, 760)]

    first, second, third = (text.text for text in paragraph())
    elements = read(page(1, lines(first, second, y=690)), page(2, lines(third, y=90)))
    (text,) = [e for e in elements if e.kind != "furniture"]
    assert text.text == PROSE
    assert [box.page for box in text.boxes] == [1, 2]
    assert text.text[text.box_starts[0] :] == third
    assert len(elements) == 5


def test_a_finished_paragraph_ends_with_its_page(texts):
    assert texts(paragraph(y=600), paragraph()) == [PROSE, PROSE]


@pytest.mark.parametrize(
    "titles", [["Grain", "Flour", "Bread"], ["Chapter 1", "Chapter 2", "Chapter 3"]]
)
@pytest.mark.parametrize("size", [10, 16])
def test_pages_that_open_with_different_headings_keep_them(outline, titles, size):
    pages = [[Text(title, y=50, size=size, bold=True), *paragraph()] for title in titles]
    assert outline(*pages) == [(1, title) for title in titles]


@pytest.mark.parametrize("bold", [False, True])
def test_a_footer_that_counts_the_pages_is_furniture(texts, bold):
    footers = [f"Sheet {number} of the mill report" for number in (7, 8, 9)]
    pages = [[Text(footer, y=720, bold=bold), *paragraph()] for footer in footers]
    assert texts(*pages, kind="furniture") == footers


def test_a_numbered_line_in_the_margin_is_furniture_on_a_single_page(texts):
    assert texts([*paragraph(), Text("14 | Mills", y=765)], kind="furniture") == ["14 | Mills"]


def test_the_only_text_of_its_pages_is_never_furniture(read):
    assert len(read(*[[Text("Sign here", y=72)]] * 3, kind="paragraph")) == 3


def test_a_repeated_title_is_a_heading_once(read):
    elements = read(*[[Text("Mills", y=60, size=16), *paragraph()]] * 3)
    assert [e.kind for e in elements if e.text == "Mills"] == ["heading", "furniture", "furniture"]


def test_parts_and_numbers_make_two_levels(outline):
    titles = ["PART I", "1. Definitions", "PART II", "1. Obligations"]
    assert outline(sections(*titles)) == list(zip([1, 2, 1, 2], titles, strict=True))


@pytest.mark.parametrize(
    ("headings", "levels"),
    [
        (["1 Grain", "1.1 Wheat", "1.1.1 Spelt", "2 Flour", "References"], [1, 2, 3, 1, 1]),
        (["Item 1. Business", "General", Text("Item 2. Properties.")], [1, 2, 1]),
        (
            [Text("Mills", size=20), Text("Wind", size=14), "Sails", Text("Tide", size=14)],
            [1, 2, 3, 2],
        ),
        (["GRAIN", "Wheat", Text("Spelt", italic=True), "Rye"], [1, 2, 3, 2]),
    ],
)
def test_levels_follow_numbering_size_and_emphasis(outline, headings, levels):
    assert [level for level, _ in outline(sections(*headings))] == levels


def test_bookmarks_find_plain_headings_and_set_their_levels(outline):
    page = sections(Text("Grain"), Text("Wheat", size=16))
    bookmarks = [(1, "1. GRAIN", 1), (2, "Wheat", 1)]
    assert outline(page, bookmarks=bookmarks) == [(1, "Grain"), (2, "Wheat")]


def test_a_subtitle_does_not_close_its_title(outline):
    page = [Text("Balance Sheets", y=105, bold=True), *sections("Unaudited")]
    assert outline(page) == [(1, "Balance Sheets"), (2, "Unaudited")]


def test_a_heading_that_touches_its_text_is_parted_from_it(texts):
    assert texts([Text("Grain", y=138, bold=True), *paragraph()]) == ["Grain", PROSE]


def test_a_space_drawn_inside_a_word_of_a_heading_is_closed(outline):
    assert outline(sections("Farmer s and a river")) == [(1, "Farmers and a river")]


@pytest.mark.parametrize(
    "text",
    [
        "Figure 2: The wheel",
        "(in millions)",
        "Years ended December 31, 2020",
        "Nobody may enter the mill while the great wheel is still turning.",
    ],
)
def test_not_every_bold_line_is_a_heading(outline, text):
    assert outline(sections(text)) == []


def test_a_list_of_bold_names_holds_no_headings(outline):
    names = lines("Wheat", "Rye", "Oats", "Barley", "Millet", y=300, pitch=24, bold=True)
    assert outline(paragraph() + names) == []


def test_a_statement_has_a_heading_but_its_labels_and_headers_are_none(outline):
    title = "Consolidated Statements of Cash Flows"
    page = [
        *paragraph(),
        Text(title, 210, 230, bold=True),
        Text("Fiscal Year", 400, 252, bold=True),
        *row("(Millions)", "2020", "2019", y=264, bold=True),
        Text("Operating Activities", y=276, bold=True),
        *row("Net income", "12", "10", y=288),
        Text("Investing Activities", y=312, bold=True),
        *row("Total", "(4)", "(3)", y=324, bold=True),
    ]
    assert outline(page) == [(1, title)]


def test_a_heading_between_two_tables_is_found(outline):
    def table(y):
        return row("Sacks", "2020", "2019", y=y) + row("Wheat", "12", "10", y=y + 12)

    page = [*paragraph(), *table(230), Text("Exports", y=264, bold=True), *table(280)]
    assert outline(page) == [(1, "Exports")]


def test_headers_drawn_cell_by_cell_are_no_headings(outline):
    cells = [lines("Gross", "Carrying", "Amount", x=x, y=242, bold=True) for x in (380, 450)]
    years = [Text("2020", 380, 230), Text("2019", 450, 230)]
    assert (
        outline([*paragraph(), *years, *cells[0], *cells[1], *row("Mill", "9", "8", y=278)]) == []
    )


def test_a_title_with_a_byline_on_its_right_is_a_heading(outline):
    title, byline = "Consolidated Statements of Cash Flows", "The Mill and its Subsidiaries"
    page = [*row(title, byline, y=120, bold=True), *paragraph()]
    assert outline(page) == [(1, title), (2, byline)]


def test_flat_bookmarks_leave_levels_to_the_numbering(outline):
    titles = ["PART I", "Item 1. Business"]
    bookmarks = [(1, title, 1) for title in titles]
    assert [level for level, _ in outline(sections(*titles), bookmarks=bookmarks)] == [1, 2]


def test_a_bare_number_holds_the_larger_title_below_it(outline):
    page = [Text("NOTE 1", y=100, bold=True), *sections(Text("Leases", size=16))]
    assert outline(page) == [(1, "NOTE 1"), (2, "Leases")]


def test_the_path_through_a_filing(outline):
    first = ["PART II", "Item 8. Financial Statements", "REPORT OF INDEPENDENT ACCOUNTANTS"]
    first += ["Consolidated Balance Sheets", "Notes to Consolidated Financial Statements"]
    second = ["Note 1. Leases", "Lease Costs", "Item 9. Other Matters", "SIGNATURES"]
    levels = [
        level for level, _ in outline(sections(*first), sections(*second), sections("Exhibit 21"))
    ]
    assert levels == [1, 2, 3, 3, 3, 4, 5, 2, 1, 1]


def test_a_plain_item_is_parted_from_its_short_answer(outline):
    page = [*paragraph(), *lines("Item 4. Mine Safety Disclosures.", "Not applicable.", y=220)]
    assert outline(page) == [(1, "Item 4. Mine Safety Disclosures.")]


def test_a_chapter_number_joins_its_title(outline):
    page = [Text("4", y=95, size=20), Text("The Wheel", y=125, size=16, bold=True), *paragraph()]
    assert outline(page) == [(1, "4 The Wheel")]


def test_a_small_line_over_a_title_is_no_heading(outline):
    page = [Text("Field Notes", y=100, size=12), Text("The Wheel", y=128, size=24), *paragraph()]
    assert outline(page) == [(1, "The Wheel")]


def test_the_lines_of_a_table_of_contents_are_no_headings(outline):
    page = [Text("Contents", y=120), Text("Part I. Mills", bold=True), *row("Wheels", "3", y=170)]
    assert outline(page) == [(1, "Contents")]


@pytest.mark.parametrize("drawn_first", [True, False])
def test_line_numbers_are_furniture(read, drawn_first):
    text = paragraph(" ".join([PROSE] * 9), x=100, y=100, pitch=24)
    numbers = lines(*(str(n + 1) for n in range(len(text))), x=60, y=100, pitch=24)
    page = (
        numbers + text
        if drawn_first
        else [t for pair in zip(numbers, text, strict=True) for t in pair]
    )
    assert [e.text for e in read(page) if e.kind != "furniture"] == [" ".join([PROSE] * 9)]


def test_a_small_marked_line_under_a_table_is_a_footnote(read):
    table = [*row("Wheat", "12", "3", y=150), *row("Rye", "7", "14", y=162)]
    page = [*table, Text("(a) Restated.", y=180, size=7), *paragraph(y=220)]
    assert [e.text for e in read(page, kind="footnote")] == ["(a) Restated."]


@pytest.mark.parametrize(("last", "is_footer"), [("Mill report {}", True), ("Invoice 10{}", False)])
def test_a_footer_may_stand_right_under_a_short_page(texts, last, is_footer):
    ends = [last.format(number) for number in (1, 2, 3)]
    pages = [
        [*paragraph(), *paragraph(y=250), Text(end, y=320 + 90 * index)]
        for index, end in enumerate(ends)
    ]
    assert texts(*pages, kind="furniture") == (ends if is_footer else [])


def test_an_attachment_in_larger_type_is_not_all_headings(outline):
    clause = Text("The miller agrees to the following:", y=260, size=12)
    attachment = [*paragraph(characters=70, size=12, pitch=14), clause]
    attachment.append(Text("Storage", y=300, size=12, bold=True))
    assert [text for _, text in outline(sections("Grain", "Flour"), attachment)] == [
        "Grain",
        "Flour",
        "Storage",
    ]


def test_an_abbreviation_at_the_foot_of_a_page_ends_no_paragraph(texts):
    start, end = f"{PROSE} It is sold in the U.S.", "and in Canada."
    assert texts(paragraph(start, y=690), lines(end, y=90)) == [f"{start} {end}"]
