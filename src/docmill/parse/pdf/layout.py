"""The steps that take one page from runs to blocks in reading order."""

from docmill.parse.pdf import lines, order, paragraphs, rows, tables
from docmill.parse.pdf.model import PageContent, PageLayout, block_of


def arrange(page: PageContent) -> PageLayout:
    text = order.untangle_columns(lines.assemble(page.runs))
    # A finder takes the page and its unclaimed lines, and returns regions and the lines it left.
    # A region is a block with `table` or `rows` set, and the `order` of its first line.
    found, text = tables.claim(page, text)
    regions, rest = rows.claim(page, text)
    blocks = paragraphs.group(rest, found + regions)
    if page.width > page.height and order.is_scrambled(blocks):
        # On a slide, lines that stand side by side head columns rather than form a row.
        blocks = order.by_position(paragraphs.group(text, found))
    else:
        blocks = order.repair(blocks)
    for aside in page.asides:
        blocks.append(block_of(aside, len(blocks)))
        blocks[-1].sideways = True
    return PageLayout(page.number, page.width, page.height, page.turns, blocks)
