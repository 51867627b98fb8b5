from hypothesis import given, settings
from hypothesis import strategies as st

from docmill.ir import Document, Element, SheetOrigin, Span, Table
from docmill.render import column_names, row_texts, to_markdown, to_text
from tests.support.office import outline, parsed

ORIGIN = SheetOrigin(sheet="S", first_column="A", last_column="B", row_numbers=[])
WORDS = st.text("ab1*_`[]()<>&;#|\\-+=.!:/", min_size=1, max_size=6)


def document(*elements):
    return Document(format="text", elements=list(elements))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(["paragraph", "heading", "table"]), st.lists(WORDS, min_size=1, max_size=4))
def test_text_stays_text_in_markdown(kind, words):
    text = " ".join(words)
    table = Table(rows=[["a", "b"], [text, "c"]], header_rows=1) if kind == "table" else None
    element = Element(kind=kind, text=text, level=int(kind == "heading"), table=table)
    prose = Element(kind="paragraph", text="Enough words to tell the encoding by. " * 5)
    read = parsed(to_markdown(document(prose, element)), ".md").elements[1:]
    assert read[0].text == text
    assert read[-1].table == table


def test_harmless_signs_are_not_escaped():
    text = "snake_case costs 2 * 3 < 7 [sic] at R&D, #1 | ____"
    assert to_markdown(document(Element(kind="paragraph", text=text))) == f"{text}\n"


def test_nested_lists_survive():
    source = parsed("3. a\n   - b\n\n     7. c\n4. d", ".md")
    assert outline(parsed(to_markdown(source), ".md")) == outline(source)


def test_spans_are_html_and_repeat_downwards():
    rows = [["Site", "Part"], ["Oslo", "<pump>"], ["", "seal"]]
    table = Table(rows=rows, header_rows=1, spans=[Span(1, 0, 2, 1)])
    markdown = to_markdown(document(Element(kind="table", table=table)))
    assert parsed(markdown, ".md").elements[0].table == table
    assert column_names(table) == ["Site", "Part"]
    assert row_texts(table) == ["Oslo | <pump>", "Oslo | seal"]


def test_a_sheets_text_keeps_every_column_name():
    def text(*body):
        table = Table(rows=[["a", "b"], *body], header_rows=1, origin=ORIGIN)
        return to_text(document(Element(kind="table", table=table)))

    assert text(["1", "2"], ["", "3"]) == "a: 1 | b: 2\nb: 3\n"
    assert text() == "a | b\n"


def test_furniture_is_shown_on_request():
    page = document(Element(kind="furniture", text="Page 1"), Element(kind="heading", text="Oil"))
    assert (to_text(page), to_text(page, furniture=True)) == ("Oil\n", "Page 1\n\nOil\n")
