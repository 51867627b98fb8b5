import pymupdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docmill.parse.pdf.decorations import spell_signs
from docmill.parse.pdf.model import PageContent, Run, Style
from tests.support.pdfs import PROSE, Text, html_pdf, lines, make_pdf, paragraph, row

OPENING = "The miller keeps a careful record of every sack that comes through the"
FULL = "The miller keeps a careful record of every sack that comes through the door."


def after(text, x=72):
    return x + pymupdf.get_text_length(text, fontsize=10)


def test_ligatures_become_letters(texts):
    assert texts(html_pdf("<p>The ﬁrst ﬂoor oﬃce</p>")) == ["The first floor office"]


def test_a_line_drawn_twice_is_read_once(texts):
    page = lines("Fresh flour", "sold here daily")
    assert texts(page + [text._replace(x=72.4) for text in page]) == ["Fresh flour sold here daily"]


def test_glyphs_drawn_twice_are_read_once_and_double_letters_stay(texts):
    word = "Millennial"
    page = [Text(c, after(word[:i]) + shift) for i, c in enumerate(word) for shift in (0, 0.3)]
    assert texts(page) == [word]


@pytest.mark.parametrize(("text", "expected"), [("5.2", "5.2¹"), ("Revenue", "Revenue ¹")])
@pytest.mark.parametrize("y", [146, 143])
def test_a_note_mark_changes_neither_number_nor_word(texts, text, expected, y):
    assert texts([Text(text), Text("1", after(text), y, size=6)]) == [expected]


@pytest.mark.parametrize(
    ("end", "start", "elsewhere", "expected"),
    [
        ("ware-", "house", "Nothing.", "warehouse"),
        ("well-", "known", "A well-known mill.", "well-known"),
        ("long-", "term", "A long wait for the term.", "long-term"),
        ("ware-", "house", "The house sells ware from its warehouse.", "warehouse"),
        ("non-", "European", "Nothing.", "non-European"),
        ("short-", "and long", "Nothing.", "short- and long"),
    ],
)
def test_a_hyphen_at_a_line_end_stays_only_in_a_compound(texts, end, start, elsewhere, expected):
    page = [*lines(f"{OPENING} {end}", f"{start} door."), Text(elsewhere, y=300)]
    assert texts(page)[0] == f"{OPENING} {expected} door."


@pytest.mark.parametrize("spacing", [1.2, 1.9])
def test_chinese_lines_join_without_a_space(texts, spacing):
    text = "磨坊坐落在河流转弯的地方水轮已经转了两百年农民秋天送来粮食下雪之前把面粉带回家"
    assert texts(html_pdf(f"<p style='line-height: {spacing}'>{text}</p>")) == [text]


@pytest.mark.parametrize("pitch", [12, 24])
def test_extra_space_parts_paragraphs_at_any_line_spacing(texts, pitch):
    second = paragraph(y=150 + 3.6 * pitch, pitch=pitch)
    assert texts(paragraph(pitch=pitch) + second) == [PROSE, PROSE]


def test_an_indent_starts_a_paragraph(texts):
    assert texts([*lines(FULL, FULL), Text(FULL, 90, 174)]) == [f"{FULL} {FULL}", FULL]


def test_a_short_line_ends_a_paragraph(texts):
    assert texts(lines(FULL, "So it is.", FULL)) == [f"{FULL} So it is.", FULL]


def test_a_stretched_line_stays_in_its_paragraph(texts):
    words = ["narrow", "and", "wide"]
    stretched = [Text(w, after("".join(words[:i])) + 14 * i, 162) for i, w in enumerate(words)]
    page = [Text(OPENING), *stretched, Text("doors.", y=174)]
    assert texts(page) == [f"{OPENING} narrow and wide doors."]


def test_list_items_keep_numbers_lose_bullets_and_nest(read):
    page = [Text("1."), Text("Grain", 100), Text("·", 100, 162), Text("Wheat", 120, 162)]
    found = read([*page, Text("2. Flour", y=174)], kind="list_item")
    assert [(e.text, e.level) for e in found] == [("1. Grain", 0), ("Wheat", 1), ("2. Flour", 0)]


def test_a_sentence_that_wraps_before_a_number_is_no_list(read):
    assert [e.kind for e in read(lines(OPENING, "(a) door or the window."))] == ["paragraph"]


def test_a_paragraph_crosses_columns_past_a_footnote(read):
    column = paragraph(characters=42)
    right = lines(*(text.text for text in column[3:]), x=320)
    text, note = read([*column[:3], Text("1 Built in 1820.", y=650, size=8), *right])
    assert (text.text, note.kind) == (PROSE, "footnote")
    assert [box.x0 for box in text.boxes] == [72, 320]
    assert text.text[text.box_starts[0] :].startswith(right[0].text)


def test_columns_drawn_across_are_read_down(texts):
    pairs = zip(paragraph(characters=42), paragraph(characters=42, x=320), strict=True)
    assert texts([text for pair in pairs for text in pair]) == [PROSE, PROSE]


def test_the_left_column_comes_first_and_a_title_before_it(read):
    page = [*paragraph(characters=42, x=320), *paragraph(characters=42), Text("Mill", 80, 120, 18)]
    assert [e.boxes[0].x0 for e in read(page)] == [80, 72, 320]


@pytest.mark.parametrize("by_column", [False, True])
def test_rows_stay_whole_in_any_order_of_drawing(read, by_column):
    page = row("Wheat", "12", "(3)", y=150) + row("Rye", "7", "1,400", y=162)
    page.sort(key=lambda text: text.x if by_column else 0)
    assert read(page)[0].table.rows == [["Wheat", "12", "(3)"], ["Rye", "7", "1,400"]]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_boxes_are_on_the_page_as_shown(read, rotation, rotate):
    data = make_pdf([Text("Fresh flour", 200, 300, rotate=rotate)], rotation=rotation)
    (element,) = read(data)
    page = pymupdf.open(stream=data)[0]
    shown = page.search_for("Fresh flour")[0] * page.rotation_matrix
    assert element.boxes[0][1:] == pytest.approx(tuple(shown), abs=0.2)


def test_a_sideways_paragraph_is_whole(texts):
    page = [t._replace(x=t.y, y=700, rotate=90) for t in paragraph()]
    assert texts(page, rotation=90) == [PROSE]


def test_a_stamp_in_the_margin_stays_out_of_the_text(texts):
    first, *rest = paragraph()
    assert texts([first, Text("Draft", 40, 170, rotate=90), *rest]) == ["Draft", PROSE]


PLACES = st.tuples(
    st.integers(1, 9), st.integers(2, 60), st.sampled_from([7, 10, 16]), st.booleans()
)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.lists(PLACES, max_size=25), min_size=1, max_size=3))
def test_no_word_is_lost_or_repeated(read, layouts):
    pages = [
        [
            Text(f"w{page}x{index}z", 50 * x, 12 * y, size, bold)
            for index, (x, y, size, bold) in enumerate(places)
        ]
        for page, places in enumerate(layouts)
    ]
    elements = read(*pages)
    found = " ".join(element.text for element in elements)
    assert all(found.count(text.text) == 1 for page in pages for text in page)
    assert all(len(e.box_starts) == len(e.boxes) - 1 for e in elements)


@pytest.mark.parametrize("text", ["- 5% on last year", "o governo decidiu"])
def test_a_sign_or_a_word_is_not_dropped_as_a_bullet(texts, text):
    assert texts([Text(text)]) == [text]


def test_letter_spacing_is_closed_up(texts):
    letters = [Text(c, 72 + 10 * at + 4 * (at > 3)) for at, c in enumerate("BAKEBEAK")]
    assert texts(letters) == ["BAKE BEAK"]


def test_hebrew_with_a_number_and_a_latin_word_is_in_reading_order(texts):
    line = "שלום עולם PDF טוב 2024 מאוד"
    assert texts(html_pdf(f"<p dir=rtl>{line}</p>")) == [line]


def test_a_lam_alef_ligature_keeps_its_order(texts):
    """Drawn from the left, as word processors do, with one glyph that stands for two letters."""
    with pymupdf.open(stream=make_pdf([Text("ABC")])) as pdf:
        cmap = pdf.get_new_xref()
        pdf.update_object(cmap, "<<>>")
        pdf.update_stream(
            cmap,
            b"begincmap 1 begincodespacerange <00> <ff> endcodespacerange 3 beginbfchar "
            b"<41> <0645> <42> <06440627> <43> <0633> endbfchar endcmap",
        )
        pdf.xref_set_key(pdf[0].get_fonts()[0][0], "ToUnicode", f"{cmap} 0 R")
        assert texts(pdf.tobytes()) == ["سلام"]


def test_a_slide_drawn_in_no_order_is_read_by_column(texts):
    boxes = [("Sifts it", 400, 260), ("Grinds it", 72, 260), ("Sieve", 400, 200)]
    boxes += [("Stone", 72, 200), ("How the mill works", 72, 100)]
    with pymupdf.open() as pdf:
        page = pdf.new_page(width=720, height=405)
        for text, x, y in boxes:
            page.insert_text((x, y), text)
        expected = ["How the mill works", "Stone", "Grinds it", "Sieve", "Sifts it"]
        assert texts(pdf.tobytes()) == expected


@pytest.mark.parametrize(
    ("font", "code", "sign"),
    [
        ("ABCDEF+Wingdings-Regular", "þ", "☑"),
        ("Wingdings 2", "\uf0a3", "☐"),
        ("SymbolMT", "\uf0b3", "≥"),
        ("CourierNewPSMT", "o", "◦"),
        ("", "o", "o"),
    ],
)
def test_a_sign_font_reads_as_what_it_shows(font, code, sign):
    runs = [Run(0, 0, 9, 9, code, 9, Style(9, face=font)), Run(18, 0, 40, 9, "Yes", 9, Style(9))]
    spell_signs(PageContent(1, 612, 792, runs))
    assert runs[0].text == sign


def test_an_o_that_no_tab_follows_stays_a_letter():
    runs = [Run(0, 0, 9, 9, "o", 9, Style(9, face="Arial")), Run(12, 0, 40, 9, "Yes", 9, Style(9))]
    spell_signs(PageContent(1, 612, 792, runs))
    assert runs[0].text == "o"


def test_a_title_in_italics_stays_in_its_sentence(texts):
    first, *rest = paragraph()
    assert texts([first, *(line._replace(italic=True) for line in rest)]) == [PROSE]


@pytest.mark.parametrize(("end", "count"), [("old front door.", 2), ("door of Section", 1)])
def test_a_clause_number_starts_a_paragraph_unless_it_is_cited(texts, end, count):
    assert len(texts(lines(f"{OPENING} {end}", f"2.3. {OPENING} door."))) == count


def test_a_short_item_among_others_is_no_heading(read):
    items = ["(a) Grind the grain that came in first;", "(b) Weigh the flour"]
    page = [Text(text, y=150 + 24 * at, italic=True) for at, text in enumerate(items)]
    page += lines(FULL, FULL, y=198)
    assert [element.kind for element in read(page)] == ["list_item", "list_item", "paragraph"]
