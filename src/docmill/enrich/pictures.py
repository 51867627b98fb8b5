"""A document's pictures, taken from its file. For a worker: MuPDF may hang, and is not
thread-safe."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO

import pymupdf
from PIL import Image, ImageOps

from docmill.enrich.figures import Place, Taken
from docmill.enrich.flowcharts import flowcharts
from docmill.ir import SMALLEST_PICTURE, Box, Document, Element
from docmill.parse.ooxml import Package
from docmill.pulse import beat

LONGEST_SIDE = 1_536
"""In pixels. Models shrink what is larger."""
FEWEST_PIXELS = 32
"""An image with a shorter side is a fill or a rule, however far it is stretched."""
MOST_PIXELS = 80_000_000
PIXELS_A_POINT = 2.5
FLAT = 8
"""A picture whose greys all lie within this many levels shows nothing."""
SCAN_CHARACTERS = 1_000
"""An image with this much text is a scanned page, which OCR has read already."""
FORMATS = ["PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP"]


def _places(document: Document) -> list[Place]:
    found = _whole_pages(document) if document.format in ("pdf", "image") else []
    for at, element in enumerate(document.elements):
        drawn = document.format == "pdf" and element.kind == "figure" and element.boxes
        if (element.picture or drawn) and not _is_tiny(element):
            found.append(Place(at, element.boxes, element.picture, element.text))
    return found


def take(document: Document, read: Callable[[], bytes], most: int) -> Taken:
    """Up to `most` different pictures. One that recurs under the same caption is given once."""
    if not (wanted := _places(document)) and document.format != "pdf":
        return Taken([], 0, False)
    pictures: dict[tuple[bytes, str], Place] = {}
    different: set[bytes] = set()
    unreadable, over_limit = 0, False
    with _opened(document, read()) as (image_at, more):
        for place in sorted(wanted + more):
            beat()
            try:
                picture = _as_sent(image_at(place))
            except Exception:  # decoders raise every kind of error, and one picture is at stake
                unreadable += 1
                continue
            if picture:
                different.add(picture)
                if over_limit := len(different) > most:
                    break
                pictures.setdefault((picture, place.printed), place)
    return Taken([(place, jpeg) for (jpeg, _), place in pictures.items()], unreadable, over_limit)


def _is_tiny(element: Element) -> bool:
    return any(min(box.x1 - box.x0, box.y1 - box.y0) < SMALLEST_PICTURE for box in element.boxes)


def _next_element(document: Document, box: Box) -> int:
    def follows(at: int) -> bool:
        element = document.elements[at]
        below = ((other.page, other.y0) >= (box.page, box.y1) for other in element.boxes[:1])
        return element.kind != "furniture" and any(below)

    return next(filter(follows, range(len(document.elements))), len(document.elements))


def _whole_pages(document: Document) -> list[Place]:
    """An image file's pages, and those of a PDF on which the parser found nothing."""
    characters: Counter[int] = Counter()
    first: dict[int, int] = {}
    for at, element in enumerate(document.elements):
        cells = (cell for row in element.table.rows for cell in row) if element.table else ()
        size = len(element.text) + sum(map(len, cells))
        for box in element.boxes if element.kind != "furniture" else ():
            characters[box.page] += size
            first.setdefault(box.page, at)
    found, at = [], len(document.elements)
    for page in reversed(document.pages):
        at = first.get(page.number, at)
        is_picture = document.format == "image" and characters[page.number] < SCAN_CHARACTERS
        if is_picture or page.number not in first:
            found.append(Place(at, [Box(page.number, 0, 0, page.width, page.height)]))
    return found


@contextmanager
def _opened(
    document: Document, data: bytes
) -> Iterator[tuple[Callable[[Place], Image.Image], list[Place]]]:
    """What gives a place's image, and the places that the IR does not know."""
    if document.format == "pdf":
        try:
            with pymupdf.open(stream=data, filetype="pdf") as pdf:
                more = [Place(_next_element(document, b), [b]) for b in flowcharts(pdf, document)]
                yield lambda place: _from_pdf(pdf, place.boxes[0]), more
        finally:
            pymupdf.TOOLS.store_shrink(100)
    elif document.format == "image":
        yield lambda place: _decoded(data, place.boxes[0].page - 1), []
    else:
        package = Package(data)
        yield lambda place: _decoded(package.read(place.part)), []


def _from_pdf(pdf: pymupdf.Document, box: Box) -> Image.Image:
    page, clip = pdf[box.page - 1], pymupdf.Rect(box[1:])
    if xref := _lone_image(page, clip):
        stored = pdf.extract_image(xref)
        if stored["width"] * stored["height"] <= MOST_PIXELS:
            image = _from_pixmap(pymupdf.Pixmap(pdf, xref))
            if stored["smask"]:
                mask = _from_pixmap(pymupdf.Pixmap(pdf, stored["smask"]))
                image.putalpha(mask.convert("L").resize(image.size))
            return image
    scale = min(PIXELS_A_POINT, LONGEST_SIDE / max(clip.width, clip.height))
    matrix = pymupdf.Matrix(scale, 0, 0, scale, -clip.x0 * scale, -clip.y0 * scale)
    return _from_pixmap(page.get_pixmap(matrix=matrix, clip=clip))


def _lone_image(page: pymupdf.Page, clip: pymupdf.Rect) -> int:
    """An upright image that fills the box with nothing drawn on it, or 0.

    Its own pixels are the same wherever and at whatever size a logo is placed; a rendering's are
    not."""
    inner = clip + (1, 1, -1, -1)  # noqa: RUF005
    shown = [i for i in page.get_image_info(xrefs=True) if inner.intersects(i["bbox"])]
    if page.rotation or len(shown) != 1 or not shown[0]["colorspace"]:
        return 0
    across, lean, tilt, down, *_ = shown[0]["transform"]
    sides = zip(shown[0]["bbox"], (clip.x0, clip.y0, clip.x1, clip.y1), strict=True)
    fills = all(abs(own - wanted) < 1 for own, wanted in sides)
    marks = (pymupdf.Rect(area) for kind, area in page.get_bboxlog() if "image" not in kind)
    drawn_on = any(inner.intersects(mark) and not mark.contains(inner) for mark in marks)
    upright = across > 0 and down > 0 and not (lean or tilt)
    return shown[0]["xref"] if fills and upright and not drawn_on else 0


def _from_pixmap(pixmap: pymupdf.Pixmap) -> Image.Image:
    rgb = pymupdf.Pixmap(pymupdf.csRGB, pixmap)
    return Image.frombytes("RGBA" if rgb.alpha else "RGB", (rgb.width, rgb.height), rgb.samples)


def _decoded(data: bytes, frame: int = 0) -> Image.Image:
    image = Image.open(BytesIO(data), formats=FORMATS)
    image.seek(frame)
    if image.width * image.height > MOST_PIXELS:
        raise ValueError("too many pixels")
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):
        return image.convert("I").point(lambda value: value * (1 / 256))
    return image


def _as_sent(image: Image.Image) -> bytes | None:
    """None for a decoration. No metadata of the image, such as where it was taken, is kept."""
    if min(image.size) < FEWEST_PIXELS:
        return None
    image = image.convert("RGBA")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    shown = Image.new("RGB", image.size, "white")
    shown.paste(image, mask=image)
    greys = [level for level, count in enumerate(shown.convert("L").histogram()) if count]
    if greys[-1] - greys[0] < FLAT:
        return None
    file = BytesIO()
    shown.save(file, "JPEG", quality=90, subsampling=0)
    return file.getvalue()
