"""What is placed in a Word document from other parts: charts, diagrams, pictures and files."""

import re
from io import BytesIO

from olefile import OleFileIO

from docmill.errors import DocumentFault, Empty
from docmill.ir import SMALLEST_PICTURE, Element, Flag
from docmill.parse import parse_embedded
from docmill.parse.docx.source import Source
from docmill.parse.docx.tags import W
from docmill.parse.ooxml import DRAWING, OLE_SIGNATURE, RELATIONSHIP, Node, drawn_text
from docmill.parse.sheets.charts import C, chart_elements
from docmill.pulse import beat

MIN_PICTURE_WIDTH = 250
MIN_PICTURE_HEIGHT = 70
"""In points, as placed. Smaller pictures are logos, icons and signatures."""

ALT_CHUNK = W + "altChunk"
_FILE = "{urn:schemas-microsoft-com:office:office}OLEObject"
_STRICT_FILE = W + "objectEmbed"
_DIAGRAM = "{http://schemas.openxmlformats.org/drawingml/2006/diagram}relIds"
_CHARTS = (C + "chart", "{http://schemas.microsoft.com/office/drawing/2014/chartex}chart")
_PICTURE, _OLD_PICTURE = DRAWING + "blip", "{urn:schemas-microsoft-com:vml}imagedata"
OBJECTS = {_FILE, _STRICT_FILE, _DIAGRAM, *_CHARTS, _PICTURE, _OLD_PICTURE}

_PACKAGED = re.compile(rb".{6}([^\0]*)\0[^\0]*\0.{8}[^\0]*\0(.{4})", re.S)
_LENGTH = re.compile(r"(?<![\w-])(width|height):([\d.]+)(pt|in)")
_EMU_PER_POINT = 12_700
_NO_DESCRIPTION = re.compile(r"automatically generated|AI-generated|://|\.\w{3,4}$", re.I)


def read_object(node: Node, source: Source, part: str) -> list[Element]:
    keys = (node.get(RELATIONSHIP + name) for name in ("id", "embed", "dm"))
    link = source.package.links(part).get(next(filter(None, keys), ""))
    if node.tag in (_PICTURE, _OLD_PICTURE):
        return _picture(node, source, link.part if link and part == source.main else "")
    if link is None:
        if node.tag in (_FILE, _STRICT_FILE, ALT_CHUNK):
            _flag_unread(source, "It is a link to a file that is kept elsewhere.")
        return []
    if not source.is_first_use(link.part):
        return []
    if node.tag in _CHARTS:
        return chart_elements(source.package.xml(link.part))
    if node.tag == _DIAGRAM:
        return [Element(kind="figure", text=drawn_text(source.package.xml(link.part)))]
    return _embedded(source, link.part, keep_headings=node.tag == ALT_CHUNK)


def _embedded(source: Source, part: str, keep_headings: bool) -> list[Element]:
    beat()
    try:
        inner = parse_embedded(*_unwrapped(source.package.read(part), part), source.options)
    except Empty:
        return []
    except DocumentFault as fault:
        _flag_unread(source, str(fault))
        return []
    for flag in inner.flags:
        source.flag(flag)
    # An object's pages are not the document's, and its headings would claim the text after it.
    for element in inner.elements:
        if element.kind == "heading" and not keep_headings:
            element.kind, element.level = "paragraph", 0
        element.boxes, element.box_starts = [], []
        if element.table:
            element.table.row_boxes = []
    return inner.elements


def _flag_unread(source: Source, cause: str) -> None:
    source.flag(Flag(kind="unread_content", detail=f"An embedded file was not read. {cause}"))


def _unwrapped(data: bytes, name: str) -> tuple[bytes, str]:
    """Files from outside Office are kept in a stream of an OLE container."""
    if not data.startswith(OLE_SIGNATURE):
        return data, name
    try:
        with OleFileIO(BytesIO(data)) as container:
            for stream in filter(container.exists, ("Package", "package_stream", "CONTENTS")):
                return container.openstream(stream).read(), name
            native = container.openstream("\x01Ole10Native").read()
    except (OSError, ValueError):  # no such stream, or damage, which the parser will name
        return data, name
    if found := _PACKAGED.match(native):
        end = found.end() + int.from_bytes(found[2], "little")
        return native[found.end() : end], found[1].decode("latin-1")
    return data, name


def _picture(node: Node, source: Source, part: str) -> list[Element]:
    frame = next(node.iterancestors("{*}inline", "{*}anchor", "{*}shape"), node)
    description = next(iter(frame.xpath("*[local-name()='docPr']/@descr | @alt")), "").strip()
    is_useful = description and not _NO_DESCRIPTION.search(description)
    width, height = _size(frame)
    picture = part if min(width, height) >= SMALLEST_PICTURE else ""
    figure = Element(kind="figure", text=description if is_useful else "", picture=picture)
    elements = [figure] if is_useful or picture else []
    is_large = width >= MIN_PICTURE_WIDTH and height >= MIN_PICTURE_HEIGHT
    is_preview = next(node.iterancestors(W + "object"), None) is not None
    if part and is_large and not is_preview and source.is_first_use(part):
        elements += _picture_text(source, part)
    return elements


def _size(frame: Node) -> tuple[float, float]:
    if (extent := frame.find("{*}extent")) is not None:
        width, height = (float(extent.get(side, 0)) / _EMU_PER_POINT for side in ("cx", "cy"))
        return width, height
    lengths = _LENGTH.findall(frame.get("style", ""))
    sides = {side: float(amount) * (72 if unit == "in" else 1) for side, amount, unit in lengths}
    return sides.get("width", 0), sides.get("height", 0)


def _picture_text(source: Source, part: str) -> list[Element]:
    from docmill.parse.ocr import read_picture

    elements = read_picture(source.package.read(part), source.options)
    beat()
    if elements:
        source.flag(Flag(kind="image_section", detail="Text in a picture was read by OCR."))
    return elements
