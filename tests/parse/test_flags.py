import pytest

from tests.support import pdfs
from tests.support.office import docx, paragraph, parsed, rewritten, xlsx
from tests.support.pictures import deck, picture

TITLES = "PAYMENT", "DELIVERY", "WARRANTY"
PRICES = [["Item", "Net", "Gross"], ["Pump", 10, 12], ["Seal", 30, 36], ["Hose", 50, 60]]


def kinds(data, suffix):
    return [flag.kind for flag in parsed(data, suffix, layout_model="never").flags]


@pytest.mark.parametrize("bold", [False, True])
def test_pdf_headings_are_a_guess_only_where_their_type_does_not_mark_them(bold):
    page = [
        text
        for at, title in enumerate(TITLES)
        for text in pdfs.lines(title, y=150 + 150 * at, bold=bold)
        + pdfs.paragraph(y=180 + 150 * at)
    ]
    assert kinds(pdfs.make_pdf(page), ".pdf") == ([] if bold else ["guessed_headings"])


@pytest.mark.parametrize(
    ("form", "flags"), [("{}", ["guessed_headings"]), ("{}\n--------", []), ("Article 1 {}", [])]
)
def test_text_headings_are_a_guess_where_only_capitals_mark_them(form, flags):
    text = "".join(f"{form.format(title)}\n\n{pdfs.PROSE}\n\n" for title in TITLES)
    assert kinds(text, ".txt") == flags


def test_a_merged_number_or_text_under_a_merge_is_doubtful_and_a_merged_label_is_not():
    assert kinds(xlsx(PRICES, ["A2:A3"]), ".xlsx") == []
    [shared] = parsed(xlsx(PRICES, ["B2:B3"]), ".xlsx").flags
    assert shared.kind == "doubtful_merged_cells" and shared.detail.endswith("table 1 (at A1)")
    merge = '</sheetData><mergeCells><mergeCell ref="A2:A3"/></mergeCells>'
    [hidden] = parsed(rewritten(xlsx(PRICES), ("</sheetData>", merge)), ".xlsx").flags
    assert "cover other text" in hidden.detail


@pytest.mark.parametrize(
    ("under", "flags"), [("", []), ("Pump", []), ("Seal", ["doubtful_merged_cells"])]
)
def test_word_text_under_a_merge_is_doubtful(under, flags):
    rows = "".join(
        f'<w:tr><w:tc><w:tcPr><w:vMerge w:val="{merge}"/></w:tcPr>{paragraph(text)}</w:tc>'
        f"<w:tc>{paragraph('In stock')}</w:tc></w:tr>"
        for text, merge in (("Pump", "restart"), (under, "continue"))
    )
    assert kinds(docx(f"<w:tbl>{rows}</w:tbl>"), ".docx") == flags


def test_a_slide_that_is_a_picture_is_flagged():
    [flag] = parsed(deck(("Logo", picture(1), 100), ("Plan", picture(2), 640)), ".pptx").flags
    assert flag.kind == "image_section" and flag.detail.endswith(": 2")
