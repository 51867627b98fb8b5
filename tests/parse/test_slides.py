import re
from io import BytesIO
from zipfile import ZipFile

import pytest
from pptx import Presentation
from pptx.util import Pt

from tests.support.letters import deck
from tests.support.office import parsed, zipped

DECK = deck()
EQUATION = (
    '<x:m xmlns:x="http://schemas.microsoft.com/office/drawing/2010/main"'
    ' xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math">'
    "<m:oMath><m:r><m:t>x=1</m:t></m:r></m:oMath></x:m>"
)


def edited(pattern, replacement):
    with ZipFile(BytesIO(DECK)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    changed = {name: re.sub(pattern, replacement, data) for name, data in parts.items()}
    assert changed != parts
    return parsed(zipped(changed), ".pptx")


def test_strict_decks_and_fractional_places_read_like_others():
    usual = rb"schemas.openxmlformats.org/(officeDocument|drawingml|presentationml)/2006"
    assert edited(usual, rb"purl.oclc.org/ooxml/\1") == parsed(DECK, ".pptx")
    assert edited(rb'y="1270000"', rb'y="1270000.0"') == parsed(DECK, ".pptx")


@pytest.mark.parametrize(
    ("after", "shown"),
    [
        (EQUATION, "10x=1"),
        ('<a:r><a:rPr baseline="30000"/><a:t>3</a:t></a:r>', "10³"),
        ('<a:r><a:rPr><a:sym typeface="Wingdings"/></a:rPr><a:t>\uf0e0 b</a:t></a:r>', "10→ b"),
    ],
)
def test_equations_exponents_and_symbols(after, shown):
    assert edited(b"Oil</a:t></a:r>", f"10</a:t></a:r>{after}".encode()).elements[1].text == shown


def test_columns_follow_their_headings_and_rows_need_not_line_up_exactly():
    slides = Presentation()
    comparison, blank = (slides.slides.add_slide(slides.slide_layouts[n]) for n in (4, 6))
    for shape, text in zip(comparison.placeholders, "ABCDE", strict=True):
        shape.text = text
    for left, top, text in [(300, 98, "G"), (10, 100, "F"), (10, 130, "H")]:
        blank.shapes.add_textbox(Pt(left), Pt(top), Pt(99), Pt(20)).text = text
    file = BytesIO()
    slides.save(file)
    assert "".join(e.text for e in parsed(file.getvalue(), ".pptx").elements) == "ABCDEFGH"
