"""What the layout code works on.

A source (the text layer, or OCR) gives a `PageContent` of runs. Runs become lines, and lines become
blocks. Only blocks are kept to the end, which keeps memory flat over a long document.

Coordinates are points from the top left of the page, turned so that its text is upright.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from threading import Lock
from typing import NamedTuple
from weakref import WeakValueDictionary

from msgspec import Struct

from docmill import ir

Rect = tuple[float, float, float, float]

SAME_SIZE = 0.06
"""Font sizes that differ by less than this share look alike."""


class Style:
    """Equal styles are one object, so that they are compared and hashed by identity."""

    __slots__ = ("__weakref__", "bold", "color", "face", "italic", "look", "size")
    size: float
    bold: bool
    italic: bool
    color: int
    face: str
    """The font's name, where it is known."""
    look: tuple[bool, bool, int]
    """Size and face are left out: small capitals, marks and symbols change them in a line."""

    def __new__(
        cls, size: float, bold: bool = False, italic: bool = False, color: int = 0, face: str = ""
    ) -> "Style":
        style = super().__new__(cls)
        style.size, style.face = size, face
        style.look = style.bold, style.italic, style.color = bold, italic, color
        with _styling:  # OCR reads pages in threads
            return _styles.setdefault((size, style.look, face), style)

    def resized(self, size: float) -> "Style":
        return Style(size, *self.look, self.face)


_styles: WeakValueDictionary[object, Style] = WeakValueDictionary()
_styling = Lock()
_style_of: Callable[["Run | Block"], Style] = attrgetter("style")


class Region(NamedTuple):
    """A part of a page, as the layout model labels it."""

    label: str
    rect: Rect


class Bookmark(NamedTuple):
    level: int
    title: str
    page: int


class Area(Struct, gc=False):
    """A struct is made several times as fast as a dataclass, and a page needs hundreds."""

    x0: float
    y0: float
    x1: float
    y1: float

    def cover(self, other: "Area") -> None:
        # Comparisons, not min and max: this runs for every run and line of a document.
        if other.x0 < self.x0:
            self.x0 = other.x0
        if other.y0 < self.y0:
            self.y0 = other.y0
        if other.x1 > self.x1:
            self.x1 = other.x1
        if other.y1 > self.y1:
            self.y1 = other.y1

    def shares_column(self, other: "Area") -> bool:
        return self.x0 < other.x1 and other.x0 < self.x1

    def holds(self, other: "Area") -> bool:
        """Whether the middle of the other lies in this one."""
        return (
            2 * self.y0 <= other.y0 + other.y1 <= 2 * self.y1
            and 2 * self.x0 <= other.x0 + other.x1 <= 2 * self.x1
        )


class Run(Area):
    """Text in one style on one baseline: a span or an OCR word. A final space ends a word."""

    text: str
    baseline: float
    style: Style


@dataclass(slots=True)
class PageContent:
    number: int
    width: float
    height: float
    runs: list[Run]
    """In the order of drawing, which is usually the order of reading."""
    asides: list[Run] = field(default_factory=list)
    """Lines that go in another direction than the rest, such as stamps and axis titles."""
    rules: list[Rect] = field(default_factory=list)
    fills: list[Rect] = field(default_factory=list)
    curves: list[Rect] = field(default_factory=list)
    images: list[Rect] = field(default_factory=list)
    table_hints: list[Rect] = field(default_factory=list)
    """Where the layout model sees tables, on the pages that it was asked about."""
    turns: int = 0
    """Clockwise quarter turns from these coordinates to the page as it is shown."""
    ocr_confidence: float | None = None
    regions: list[Region] | None = None
    """None unless the layout model was asked."""
    second_opinion: Callable[["PageContent"], None] | None = None
    """Asks the layout model and fills in `regions` and `table_hints`. For use only in doubt."""


class Line(Run):
    """Neighbouring runs with no wide gap between them: a line of prose, or of one table cell."""

    runs: list[Run]
    order: int
    """Its place in the order of drawing."""
    uniform: bool = True
    """Whether nearly all of it is in `style`."""


class Block(Area):
    """A future element, or the part of one that lies in one column."""

    text: str
    """With a line feed between lines."""
    style: Style
    order: int
    kind: ir.ElementKind = "paragraph"
    level: int = 0
    uniform: bool = True
    indented: bool = False
    """Its first line starts to the right of its second."""
    ends_short: bool = False
    """Its last line stops before the right edge."""
    sideways: bool = False
    """It stands outside the flow of the text."""
    underlined: bool = False
    on_picture: bool = False
    picture: Area | None = None
    """What it is the caption of."""
    hint: str = ""
    """The layout model's label."""
    rows: Sequence["Block"] = ()
    """Set on a tabular region whose grid is not known: each row becomes a paragraph."""
    table: ir.Table | None = None
    """Set on a region of kind "table", whose `text` is its caption. See `shown_box` for rows."""

    @property
    def line_count(self) -> int:
        return self.text.count("\n") + 1

    @property
    def is_region(self) -> bool:
        return bool(self.rows) or self.table is not None


@dataclass(slots=True)
class PageLayout:
    number: int
    width: float
    height: float
    turns: int
    blocks: list[Block]
    pictures: list[Area] = field(default_factory=list)
    """Those without a caption."""


def turned(rect: Rect, turns: int, width: float, height: float) -> Rect:
    """Where a rectangle lies after its page, of this size, is turned clockwise."""
    x0, y0, x1, y1 = rect
    for _ in range(turns % 4):
        x0, y0, x1, y1 = height - y1, x0, height - y0, x1
        width, height = height, width
    return x0, y0, x1, y1


def upright(rect: Rect, page: PageContent, rotation: int) -> Rect:
    """From PyMuPDF's coordinates, for a page with this /Rotate, to those of the content."""
    turns = rotation // 90 - page.turns
    width, height = (page.height, page.width) if turns % 2 else (page.width, page.height)
    return turned(rect, turns, width, height)


def shown_box(area: Area, page: PageContent | PageLayout) -> ir.Box:
    width, height = page.width, page.height
    x0, y0, x1, y1 = area.x0, area.y0, area.x1, area.y1
    if x0 < 0 or y0 < 0 or x1 > width or y1 > height:
        x0, y0, x1, y1 = max(x0, 0), max(y0, 0), min(x1, width), min(y1, height)
    if page.turns:
        x0, y0, x1, y1 = turned((x0, y0, x1, y1), page.turns, width, height)
    # Rounding to a whole number is several times as fast as rounding to a decimal place.
    return ir.Box(
        page.number,
        round(x0 * 10) / 10,
        round(y0 * 10) / 10,
        round(x1 * 10) / 10,
        round(y1 * 10) / 10,
    )


def same_size(a: Style, b: Style) -> bool:
    return a is b or abs(a.size - b.size) <= SAME_SIZE * a.size


def main_style(texts: Sequence[Run | Block]) -> Style:
    """The style that most characters have."""
    counts = dict.fromkeys(map(_style_of, texts), 0)
    if len(counts) < 2:
        return counts.popitem()[0] if counts else Style(0)
    for item in texts:
        counts[item.style] += len(item.text)
    return max(counts, key=counts.__getitem__)


def block_of(item: Run, order: int) -> Block:
    return Block(item.x0, item.y0, item.x1, item.y1, item.text, item.style, order)
