"""Makers of small PDFs. A page is a list of texts, drawn in that order."""

import textwrap
from typing import NamedTuple

import pymupdf

WIDTH, HEIGHT = 612, 792
SIZE, PITCH = 10, 12
PROSE = (
    "The mill stands where the river bends, and its wheel has turned for two hundred years "
    "without a rest. Farmers bring their grain in the autumn and take the flour home before "
    "the first snow closes the road over the hills."
)


class Text(NamedTuple):
    text: str
    x: float = 72
    y: float = 150
    size: float = SIZE
    bold: bool = False
    italic: bool = False
    rotate: int = 0


def lines(*texts, x=72, y=150, pitch=PITCH, **style):
    return [Text(text, x, y + index * pitch, **style) for index, text in enumerate(texts)]


def paragraph(text=PROSE, characters=90, **place):
    return lines(*textwrap.wrap(text, characters, break_on_hyphens=False), **place)


def row(label, *cells, y, **style):
    figures = [Text(cell, 380 + 70 * index, y, **style) for index, cell in enumerate(cells)]
    return [Text(label, 72, y, **style), *figures]


def make_pdf(*pages, rotation=0, bookmarks=(), title="", password=None):
    """A bookmark is (level, title, page). A page given as "picture" shows only an image."""
    with pymupdf.open() as pdf:
        for texts in pages:
            page = pdf.new_page(width=WIDTH, height=HEIGHT)
            if texts == "picture":
                put_picture(page, page.rect)
                continue
            shape = page.new_shape()
            for text in texts:
                shape.insert_text(
                    (text.x, text.y),
                    text.text,
                    fontsize=text.size,
                    fontname=_font(text),
                    rotate=text.rotate,
                )
            shape.commit()
            page.set_rotation(rotation)
        pdf.set_toc([list(bookmark) for bookmark in bookmarks])
        pdf.set_metadata({"title": title})
        if password is None:
            return pdf.tobytes()
        return pdf.tobytes(
            encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw=password, owner_pw="owner"
        )


def drawn_on(data, draw):
    """The PDF after `draw` has been called with each of its PyMuPDF pages."""
    with pymupdf.open(stream=data) as pdf:
        for page in pdf:
            draw(page)
        return pdf.tobytes()


def put_picture(page, rect):
    picture = pymupdf.Pixmap(pymupdf.csGRAY, 2, 2, b"\x00\xff\xff\x00", False)
    page.insert_image(rect, pixmap=picture, keep_proportion=rect == page.rect)


def html_pdf(html):
    """One page, in fonts that have ligatures, bullets and every script."""
    with pymupdf.open() as pdf:
        pdf.new_page(width=WIDTH, height=HEIGHT).insert_htmlbox((72, 150, 300, 700), html)
        pdf.subset_fonts()
        return pdf.tobytes(garbage=3)


def _font(text):
    return ("helv", "hebo", "heit", "hebi")[text.bold + 2 * text.italic]
