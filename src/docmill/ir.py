"""The intermediate representation: what every parser writes and every later stage reads."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

ElementKind = Literal[
    "heading", "paragraph", "list_item", "table", "figure", "code", "footnote", "furniture"
]

SMALLEST_PICTURE = 40.0
"""In points: a picture with a shorter side is an icon or an ornament."""


class Box(NamedTuple):
    """A rectangle in points from the top left of the page as it is shown. Pages count from 1."""

    page: int
    x0: float
    y0: float
    x1: float
    y1: float


class Span(NamedTuple):
    """A merged cell. Its text is in the top left cell; the cells it covers are empty."""

    row: int
    column: int
    rows: int
    columns: int


class Flag(BaseModel):
    """Something a person should look at. It never keeps a document out of search."""

    kind: str
    detail: str


class Page(BaseModel):
    number: int
    width: float
    height: float
    ocr_confidence: float | None = None
    """From 0 to 1; None where the page was not read by OCR."""
    layout_model: bool = False
    """Whether the layout model was asked about it."""


class SheetOrigin(BaseModel):
    """Where a table lies in a spreadsheet, so that any run of its rows can be cited."""

    sheet: str
    first_column: str
    last_column: str
    row_numbers: list[int]
    """The sheet's own number for each row of the table."""


class Table(BaseModel):
    """A rectangular grid of plain strings, which keeps a very long sheet small in memory."""

    rows: list[list[str]]
    header_rows: int = 0
    spans: list[Span] = Field(default_factory=list)
    row_boxes: list[Box] = Field(default_factory=list)
    """One for each row, or none where the format has no pages."""
    origin: SheetOrigin | None = None
    """Set for spreadsheets, whose rows read as "Column: value | Column: value"."""
    hides_text: bool = False
    """Whether the file holds other text under a merged cell, which is left out."""


class Element(BaseModel):
    kind: ElementKind
    text: str = ""
    """Plain text. A table's or figure's is its caption; a list item's includes its number."""
    level: int = 0
    """A heading's level from 1, or a list item's depth from 0."""
    boxes: list[Box] = Field(default_factory=list)
    """One for each page or column that the element runs over, in reading order."""
    box_starts: list[int] = Field(default_factory=list)
    """Where in `text` each box after the first begins; empty if that is not known."""
    table: Table | None = None
    picture: str = ""
    """The part of a Word or PowerPoint file that holds a figure's image."""


class Document(BaseModel):
    """Depends on the file's bytes and format alone, never on its name, so copies share one."""

    ir_version: Literal[1] = 1
    format: str
    title: str = ""
    pages: list[Page] = Field(default_factory=list)
    elements: list[Element] = Field(default_factory=list)
    """In reading order."""
    flags: list[Flag] = Field(default_factory=list)
