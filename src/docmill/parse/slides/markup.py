"""Rewrites what the library would pass over or misread in a slide as plain shapes and runs."""

from lxml.etree import SubElement
from pptx.slide import Slide

from docmill.parse.docx.equations import equation_text
from docmill.parse.inline import shifted
from docmill.parse.ooxml import DRAWING, Node
from docmill.parse.symbols import PRIVATE, in_font

_MEMBERS = "(.//p:spTree | .//p:grpSp)/*"
_EQUATION = "{http://schemas.microsoft.com/office/drawing/2010/main}m"
_PLACES = [DRAWING + name for name in ("off", "ext", "chOff", "chExt")]


def simplify(slide: Slide) -> None:
    root = slide.element
    for wrapper in root.xpath(f"{_MEMBERS}[local-name()='AlternateContent']"):
        for shape in wrapper.findall("{*}Choice[1]/*"):
            wrapper.addprevious(shape)
    for strokes in root.xpath(f"{_MEMBERS}[self::p:contentPart]"):  # a pen's, which have no place
        strokes.getparent().remove(strokes)
    for place in root.iter(*_PLACES):  # programs that write decks leave fractions here
        for name in {"x", "y", "cx", "cy"}.intersection(place.attrib):
            place.set(name, place.get(name).partition(".")[0])
    for equation in list(root.iter(_EQUATION)):
        run = root.makeelement(DRAWING + "r")
        SubElement(run, DRAWING + "t").text = equation_text(equation)
        equation.getparent().replace(equation, run)
    for paragraph in root.iter(DRAWING + "p"):
        on_line = ""
        for text in paragraph.iterfind(f"{DRAWING}r/{DRAWING}t"):
            properties = text.getprevious()
            text.text = _with_symbols(text.text or "", properties)
            shift = "" if properties is None else properties.get("baseline", "").strip("0%")
            if shift:
                text.text = shifted(on_line, text.text, "sub" if shift[0] == "-" else "sup")
            else:
                on_line = text.text


def _with_symbols(text: str, properties: Node | None) -> str:
    font = None if properties is None else properties.find(DRAWING + "sym")
    if font is None:
        return text
    return "".join(in_font(c, font.get("typeface")) if ord(c) >= PRIVATE else c for c in text)
