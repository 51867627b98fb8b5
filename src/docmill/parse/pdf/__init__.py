"""PDF to IR: `source` reads pages, `layout` arranges each one, `document` relates them."""

from docmill import ir
from docmill.settings import ParseOptions


def parse(data: bytes, options: ParseOptions) -> ir.Document:
    from docmill.parse.pdf import document, source

    with source.open_pdf(data, options.max_pages) as pdf:
        return document.build(source.pages(pdf), source.bookmarks(pdf), source.title(pdf))
