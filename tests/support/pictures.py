"""Pictures that differ from one another, and files that hold them."""

import io
import random

from PIL import Image, ImageDraw
from pptx import Presentation
from pptx.util import Pt

from tests.support.office import docx, paragraph, with_parts

_OPENXML = "http://schemas.openxmlformats.org"


def picture(seed, size=(240, 160), form="PNG", mode="RGB"):
    chance, image = random.Random(seed), Image.new("RGB", size, "white")
    for _ in range(3):
        centre = chance.randrange(size[0]), chance.randrange(size[1])
        ImageDraw.Draw(image).circle(centre, 50, tuple(chance.choices(range(160), k=3)))
    file = io.BytesIO()
    image.convert(mode).save(file, form)
    return file.getvalue()


def drawing(link, points=120):
    size = points * 12_700
    return paragraph(
        f'<w:r><w:drawing><wp:inline xmlns:wp="{_OPENXML}/drawingml/2006/wordprocessingDrawing">'
        f'<wp:extent cx="{size}" cy="{size}"/><a:blip xmlns:a="{_OPENXML}/drawingml/2006/main" '
        f'xmlns:r="{_OPENXML}/officeDocument/2006/relationships" r:embed="{link}"/>'
        "</wp:inline></w:drawing></w:r>"
    )


def word(*body, **pictures):
    parts = {link: (f"media/{link}.png", data) for link, data in pictures.items()}
    return with_parts(docx(*body), "word/document.xml", **parts)


def deck(*slides):
    """Each is a title, a picture and its width in points."""
    made, file = Presentation(), io.BytesIO()
    for title, data, width in slides:
        slide = made.slides.add_slide(made.slide_layouts[5])
        slide.shapes.title.text = title
        slide.shapes.add_picture(io.BytesIO(data), Pt(10), Pt(100), Pt(width))
    made.save(file)
    return file.getvalue()
