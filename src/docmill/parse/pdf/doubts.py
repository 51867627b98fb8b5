"""Tells the rare page that shows signs of a table where the rules found none."""

from collections import Counter

from docmill.parse.pdf import marks
from docmill.parse.pdf.model import Block, PageContent, PageLayout

MOST_CAPTIONS = 2
"""More captions than this on a page without tables are a list of tables."""
GRID_COLUMNS = 3
"""Rows of so many short paragraphs, in line with each other, may be the cells of a table."""
CELL_CHARACTERS = 400


def is_doubtful(page: PageLayout, content: PageContent) -> bool:
    plain = not (content.rules or content.fills or content.curves)
    if plain or any(block.table for block in page.blocks):
        return False
    captions = sum(bool(marks.TABLE_CAPTION.match(block.text)) for block in page.blocks)
    return 0 < captions <= MOST_CAPTIONS or _is_grid(page.blocks)


def _is_grid(blocks: list[Block]) -> bool:
    cells = [b for b in blocks if b.line_count > 1 and len(b.text) < CELL_CHARACTERS and not b.rows]
    columns = Counter(round(cell.x0) for cell in cells)
    rows = Counter(round(cell.y0) for cell in cells if columns[round(cell.x0)] > 1)
    return sum(count >= GRID_COLUMNS for count in rows.values()) > 1
