"""A slide's shapes in reading order, each with its box."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pptx.shapes.base import BaseShape
from pptx.shapes.group import GroupShape
from pptx.slide import Slide

from docmill.ir import Box
from docmill.parse.limits import check_nesting
from docmill.settings import ParseOptions

POINT = 12_700
TITLES = {"title", "ctrTitle"}
_MEMBERS = "(.//p:spTree | .//p:grpSp)/*"


class _Axis(NamedTuple):
    """From a group's own coordinates to points on the slide."""

    offset: float = 0
    scale: float = 1 / POINT

    def extent(self, start: int, length: int, limit: float) -> list[float]:
        ends = (self.offset + self.scale * at for at in (start, start + length))
        return sorted(min(max(end, 0), limit) for end in ends)

    def within(self, group: GroupShape, axis: str) -> "_Axis":
        names = f"off/@{axis}", f"ext/@c{axis}", f"chOff/@{axis}", f"chExt/@c{axis}"
        start, length, inner_start, inner_length = (
            int(group.element.xpath(f"string(p:grpSpPr/a:xfrm/a:{name})") or 0) for name in names
        )
        if not (length and inner_length):
            return self
        scale = self.scale * length / inner_length
        return _Axis(self.offset + self.scale * start - scale * inner_start, scale)


def role_of(shape: BaseShape) -> str:
    """The type of placeholder that the shape fills; "" if it fills none."""
    found = shape.element.xpath("*/p:nvPr/p:ph")
    return str(found[0].get("type", "obj")) if found else ""


def placed_shapes(slide: Slide, page: Box, options: ParseOptions) -> list[tuple[BaseShape, Box]]:
    def walk(
        shapes: Iterable[BaseShape], x: _Axis, y: _Axis, depth: int
    ) -> Iterator[tuple[BaseShape, Box]]:
        check_nesting(depth, options)
        for shape in shapes:
            if isinstance(shape, GroupShape):
                yield from walk(shape.shapes, x.within(shape, "x"), y.within(shape, "y"), depth + 1)
            elif shape.width and shape.height:
                x0, x1 = x.extent(shape.left or 0, shape.width, page.x1)
                y0, y1 = y.extent(shape.top or 0, shape.height, page.y1)
                yield shape, Box(page.page, x0, y0, x1, y1)
            else:
                yield shape, page

    _unwrap(slide)
    placed = walk(slide.shapes, _Axis(), _Axis(), 0)
    return sorted(placed, key=lambda p: (role_of(p[0]) not in TITLES, round(p[1].y0), p[1].x0))


def _unwrap(slide: Slide) -> None:
    """The library passes over the wrapper around newer shapes, and cannot place pen strokes."""
    for wrapper in slide.element.xpath(f"{_MEMBERS}[local-name()='AlternateContent']"):
        for shape in wrapper.findall("{*}Choice[1]/*"):
            wrapper.addprevious(shape)
    for strokes in slide.element.xpath(f"{_MEMBERS}[self::p:contentPart]"):
        strokes.getparent().remove(strokes)
