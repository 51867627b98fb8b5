"""Applies what the layout model saw on a page to the blocks that the rules made of it."""

from docmill.parse.pdf.model import Area, PageLayout, Region

HEADINGS = ("title", "section-header")
NO_HEADINGS = ("picture", "table", "caption", "formula")
FURNITURE = ("page-header", "page-footer")


def apply(page: PageLayout, regions: list[Region]) -> None:
    areas = [Area(*region.rect) for region in regions]
    places: dict[int, int] = {}
    first_in_region: dict[int, int] = {}
    for place, block in enumerate(page.blocks):
        holder = next((index for index, area in enumerate(areas) if area.holds(block)), None)
        # The model's own order is worse than the order of drawing, so it only keeps regions whole.
        places[id(block)] = place if holder is None else first_in_region.setdefault(holder, place)
        block.hint = "" if holder is None else regions[holder].label
        if block.hint in FURNITURE and block.table is None:
            block.kind = "furniture"
        elif block.hint == "footnote" and not block.is_region:
            block.kind = "footnote"
    page.blocks.sort(key=lambda block: places[id(block)])
