"""Applies what the layout model saw on a page to the blocks that the rules made of it."""

from docmill.parse.pdf.model import Area, PageLayout, Region

HEADINGS = ("title", "section-header")
FURNITURE = ("page-header", "page-footer")


def apply(page: PageLayout, regions: list[Region]) -> None:
    areas = [Area(*region.rect) for region in regions]
    places, place = {}, 0
    for block in page.blocks:
        holders = [index for index, area in enumerate(areas) if area.holds(block)]
        if holders:
            place = holders[0]
            block.hint = regions[place].label
        # A block that the model passed over stays behind the one before it.
        places[id(block)] = place
        if block.hint in FURNITURE and block.table is None:
            block.kind = "furniture"
        elif block.hint == "footnote" and not block.is_region:
            block.kind = "footnote"
    page.blocks.sort(key=lambda block: places[id(block)])
