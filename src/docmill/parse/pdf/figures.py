"""Finds pictures and drawings, and gives them and the tables their captions."""

from collections import Counter
from itertools import pairwise

from docmill.ir import SMALLEST_PICTURE
from docmill.parse.pdf import marks
from docmill.parse.pdf.model import Area, Block, PageContent, PageLayout, Rect, Style

BACKGROUND = 0.8
"""A shape that covers this share of the page lies behind it."""
TOUCHING = 8.0
"""In points: shapes this close belong to one drawing."""
DRAWING_CURVES = 6
"""Without a caption, fewer curves are the corners of a frame."""
MOST_PARTS = 200
"""A page with more separate shapes is patterned, and joining them would be quadratic."""
CAPTION_REACH = 5.0
"""In font sizes: axis labels and legends may stand between a drawing and its caption."""
TABLE_REACH = 3.0
LABEL_CHARACTERS = 50
PROSE_CHARACTERS = 150
"""A shape with this much text, in longer pieces than labels, on it is the ground of a sidebar."""
LOGO_PAGES = 3


def find(page: PageLayout, content: PageContent) -> None:
    """Label the captions of figures, mark the text on them, and note the uncaptioned ones."""
    captions = [
        block
        for block in page.blocks
        if marks.FIGURE_CAPTION.match(block.text) and not (block.is_region or block.sideways)
    ]
    shapes = list(content.images)
    if captions:
        shapes += content.curves + content.fills + content.rules
    elif len(content.curves) >= DRAWING_CURVES:
        shapes += content.curves
    shapes += [region.rect for region in content.regions or () if region.label == "picture"]
    pictures = [area for area in _joined(shapes, page) if _is_picture(area, page)]
    for picture in pictures:
        for block in page.blocks:
            block.on_picture = block.on_picture or picture.holds(block)
    for caption in captions:
        near = min(pictures, key=lambda picture: _distance(caption, picture), default=None)
        if near and _distance(caption, near) < CAPTION_REACH * caption.style.size:
            pictures.remove(near)
            caption.kind, caption.picture = "figure", near
    page.pictures = pictures


def _joined(shapes: list[Rect], page: PageLayout) -> list[Area]:
    areas: list[Area] = []
    largest = BACKGROUND * page.width * page.height
    for x0, y0, x1, y1 in shapes:
        if (x1 - x0) * (y1 - y0) > largest:
            continue
        last = areas[-1] if areas else None
        if last and last.x0 <= x0 and last.y0 <= y0 and x1 <= last.x1 and y1 <= last.y1:
            continue
        area, apart = Area(x0, y0, x1, y1), []
        for other in reversed(areas):
            if _touches(area, other):
                area.cover(other)
            else:
                apart.append(other)
        areas = [*reversed(apart), area]
        if len(areas) > MOST_PARTS:
            return []
    return areas


def _touches(a: Area, b: Area) -> bool:
    return max(a.x0 - b.x1, b.x0 - a.x1, a.y0 - b.y1, b.y0 - a.y1) < TOUCHING


def _is_picture(area: Area, page: PageLayout) -> bool:
    if min(area.x1 - area.x0, area.y1 - area.y0) < SMALLEST_PICTURE:
        return False
    held = [b for b in page.blocks if area.holds(b) and not marks.CAPTION.match(b.text)]
    prose = sum(len(b.text) for b in held if len(b.text) > LABEL_CHARACTERS and not b.rows)
    return prose < PROSE_CHARACTERS and not any(block.table for block in held)


def _distance(caption: Block, area: Area) -> float:
    return max(
        caption.y0 - area.y1, area.y0 - caption.y1, caption.x0 - area.x1, area.x0 - caption.x1
    )


def caption_tables(page: PageLayout) -> None:
    """A caption next to a table becomes its text. One above a table is preferred."""
    pairs = list(pairwise(page.blocks))
    taken = set()
    for caption, table in pairs + [(below, above) for above, below in pairs]:
        if (
            table.table is not None
            and not (table.text or caption.is_region or id(caption) in taken)
            and caption.kind == "paragraph"
            and marks.TABLE_CAPTION.match(caption.text)
            and _distance(caption, table) < TABLE_REACH * caption.style.size
        ):
            table.text = caption.text
            table.cover(caption)
            taken.add(id(caption))
    if taken:
        page.blocks = [block for block in page.blocks if id(block) not in taken]


def place_uncaptioned(pages: list[PageLayout]) -> None:
    """Each goes before the first text below its top. What recurs in one place is a logo."""
    places = Counter(_place(picture) for page in pages for picture in page.pictures)
    for page in pages:
        for picture in page.pictures:
            if places[_place(picture)] >= LOGO_PAGES and _in_margin(picture, page):
                continue
            below = (
                index
                for index, block in enumerate(page.blocks)
                if block.y0 >= picture.y0 and block.shares_column(picture)
            )
            figure = Block(
                picture.x0, picture.y0, picture.x1, picture.y1, "", Style(0), 0, "figure"
            )
            page.blocks.insert(next(below, len(page.blocks)), figure)


def _place(area: Area) -> tuple[int, ...]:
    return round(area.x0), round(area.y0), round(area.x1), round(area.y1)


def _in_margin(area: Area, page: PageLayout) -> bool:
    return min(area.y1, page.height - area.y0) < page.height / 5
