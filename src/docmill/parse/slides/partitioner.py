"""A deck's text, read by unstructured one shape at a time so that each keeps its box."""

from functools import cache
from typing import IO

import spacy
from pptx.package import Package
from pptx.presentation import Presentation
from pptx.shapes.autoshape import Shape
from pptx.shapes.base import BaseShape
from pptx.slide import Slide
from unstructured.documents.elements import ListItem, Title
from unstructured.nlp import tokenize
from unstructured.partition.pptx import PptxPartitionerOptions, _PptxPartitioner

from docmill.ir import Element
from docmill.parse.slides.shapes import TITLES, role_of

_FURNITURE = {"dt", "ftr", "hdr", "sldNum"}
_BULLETED = {"obj", "body"}


@cache
def _blank_english() -> spacy.language.Language:
    language = spacy.blank("en")
    language.add_pipe("sentencizer")
    return language


# Left alone, unstructured downloads a spaCy model the first time it classifies a line.
tokenize._get_nlp = _blank_english


class Partitioner(_PptxPartitioner):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(
            PptxPartitionerOptions(
                file=file,
                file_path=None,
                include_page_breaks=False,
                include_slide_notes=True,
                infer_table_structure=False,
                strategy="fast",
            )
        )
        # The library's usual entrance refuses slide shows and templates, which are the same inside.
        part = Package.open(file).main_document_part
        self.deck: Presentation = part.presentation

    def text(self, shape: BaseShape, opens_slide: bool) -> list[Element]:
        if not isinstance(shape, Shape):
            return []
        role = role_of(shape)
        found = list(self._iter_shape_elements(shape))
        whole = " ".join(word for piece in found for word in piece.text.split())
        if not whole:
            return []
        if role in _FURNITURE:
            return [Element(kind="furniture", text=whole)]
        if role in TITLES or (opens_slide and len(found) == 1 and isinstance(found[0], Title)):
            return [Element(kind="heading", text=whole, level=1)]
        elements = []
        paragraphs = (p for p in shape.text_frame.paragraphs if p.text.strip())
        for piece, paragraph in zip(found, paragraphs, strict=True):
            inherits_bullet = role in _BULLETED and not paragraph._p.xpath("a:pPr/a:buNone")
            numbered = paragraph._p.xpath("a:pPr/a:buAutoNum")
            if isinstance(piece, ListItem) or numbered or (inherits_bullet and len(found) > 1):
                elements.append(Element(kind="list_item", text=piece.text, level=paragraph.level))
            else:
                elements.append(Element(kind="paragraph", text=piece.text))
        return elements

    def notes(self, slide: Slide) -> list[str]:
        return [note.text for note in self._iter_maybe_slide_notes(slide)]

    def _shape_is_off_slide(self, shape: Shape) -> bool:
        """The library's rule drops a shape that overhangs the edge by a hair."""
        return False
